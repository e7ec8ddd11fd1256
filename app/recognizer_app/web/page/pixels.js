// Reads a bitmap's pixels. A video frame copies them into the same bytes each time, at half the cost of a canvas.
/** @import {Colour} from "../runtime/arrays.js" */

const canvas = new OffscreenCanvas(1, 1);
const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
let bytes = new Uint8Array();
// Video frames that cannot convert their pixels, as WebKit's, lack the later `rotation` too. None is made there.
let canCopy = "rotation" in (globalThis.VideoFrame?.prototype ?? {});

/**
 * Returns pixels that are valid until the next call, and closes the bitmap.
 * @param {ImageBitmap} bitmap
 * @returns {Promise<Colour>}
 */
export async function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  try {
    const data = canCopy && (await copied(bitmap).catch(() => null));
    if (data) return { data, width, height };
    canCopy = false;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.drawImage(bitmap, 0, 0);
    return pen.getImageData(0, 0, width, height);
  } finally {
    bitmap.close();
  }
}

/**
 * Returns null in a browser that ignores the format.
 * @param {ImageBitmap} bitmap
 */
async function copied(bitmap) {
  const [frame, size] = [new VideoFrame(bitmap, { timestamp: 0, alpha: "discard" }), 4 * bitmap.width * bitmap.height];
  const data = bytes.length === size ? bytes : (bytes = new Uint8Array(size));
  let isHeeded = false;
  try {
    await frame.copyTo(data, {
      get format() {
        isHeeded = true;
        return /** @type {const} */ ("RGBX");
      },
    });
  } finally {
    frame.close();
  }
  return isHeeded ? data : null;
}

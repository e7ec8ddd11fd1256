// Decoding a model's picture. The browser does that, once the header has shown that it is safe to ask.

const MAX_PIXELS = 4_000_000;
const MAX_SCANS = 32; // A scan can be a few bytes long, and still takes a pass over the whole picture.
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2]; // Baseline, extended and progressive.

/**
 * Returns the pixels of a JPEG, or raises a RangeError.
 * @param {Uint8Array} jpeg
 */
export async function decodeJpeg(jpeg) {
  if (pixelsOf(jpeg) > MAX_PIXELS) throw new RangeError(`its picture has more than ${MAX_PIXELS / 1e6} megapixels`);
  if (scansOf(jpeg) > MAX_SCANS) throw new RangeError(`its picture has more than ${MAX_SCANS} scans`);
  const bitmap = await createImageBitmap(new Blob([jpeg.slice()], { type: "image/jpeg" })).catch((cause) => {
    throw new RangeError("its picture cannot be decoded", { cause });
  });
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  pen.drawImage(bitmap, 0, 0);
  bitmap.close();
  return pen.getImageData(0, 0, width, height);
}

/** @param {Uint8Array} jpeg */
function pixelsOf(jpeg) {
  const short = (/** @type {number} */ at) => (jpeg[at] << 8) | jpeg[at + 1];
  for (let at = 2; short(0) === 0xffd8 && jpeg[at] === 0xff; at += 2 + short(at + 2)) {
    const marker = jpeg[at + 1];
    if (FRAME_MARKERS.includes(marker)) return short(at + 5) * short(at + 7);
    if (marker < 0xc4 || marker === 0xff || (marker >= 0xd0 && marker <= 0xda)) break; // No length follows these.
  }
  throw new RangeError("its picture is not a JPEG");
}

/** @param {Uint8Array} jpeg */
function scansOf(jpeg) {
  let scans = 0;
  for (let i = 1; i < jpeg.length; i++) if (jpeg[i - 1] === 0xff && jpeg[i] === 0xda) scans++;
  return scans;
}

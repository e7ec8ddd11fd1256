// Checking frames: RGBA bytes, as in ImageData.
/** @import {Colour} from "../arrays.js" */
import { InputError } from "../errors.js";
import { MAX_FRAME_SIDE } from "../kernels.js";

const MAX_FRAME_PIXELS = 40_000_000;

/**
 * Returns a frame with plain bytes, or raises an InputError.
 * @param {Colour} frame
 * @returns {Colour}
 */
export function checkedFrame(frame) {
  const { data, width, height } = frame ?? {};
  const sized = [width, height].every((side) => Number.isInteger(side) && side > 0);
  if (!sized || !ArrayBuffer.isView(data) || data.BYTES_PER_ELEMENT !== 1 || data.length !== 4 * width * height) {
    throw new InputError("a frame must be an ImageData, or have its width, height and RGBA data");
  }
  if (width * height > MAX_FRAME_PIXELS || Math.max(width, height) > MAX_FRAME_SIDE) {
    throw new InputError(`a frame of ${width} x ${height} is past the limit of 40 megapixels or 32,000 px a side`);
  }
  return { data: new Uint8Array(data.buffer, data.byteOffset, data.length), width, height };
}

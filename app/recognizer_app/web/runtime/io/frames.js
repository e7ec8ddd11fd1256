// Checking and converting frames: RGBA bytes, as in ImageData.
/** @import {Colour, Grey} from "../arrays.js" */
import { InputError } from "../errors.js";

export const MAX_FRAME_SIDE = 32_000;
const MAX_FRAME_PIXELS = 40_000_000;

/**
 * Returns a frame whose bytes can be read four at a time, or raises an InputError.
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
  const aligned = data.byteOffset % 4 ? data.slice() : data;
  return { data: new Uint8Array(aligned.buffer, aligned.byteOffset, aligned.length), width, height };
}

/**
 * Returns a checked frame's pixels as numbers, with red in the lowest byte.
 * @param {Colour} frame
 */
export function pixelsOf({ data, width, height }) {
  return new Int32Array(data.buffer, data.byteOffset, width * height);
}

/**
 * Returns a pixel's grey, with OpenCV's weights and rounding.
 * @param {number} pixel
 */
export function greyOf(pixel) {
  return (9798 * (pixel & 255) + 19235 * ((pixel >> 8) & 255) + 3735 * ((pixel >> 16) & 255) + 16384) >> 15;
}

/**
 * Fills `out` with the part of a frame that starts at (left, top).
 * @param {Colour} frame
 * @param {number} left
 * @param {number} top
 * @param {Grey} out
 */
export function toGrey(frame, left, top, out) {
  const [pixels, { data, width, height }] = [pixelsOf(frame), out];
  for (let y = 0; y < height; y++) convertRow(pixels, (top + y) * frame.width + left, data, y * width, width);
  return out;
}

/** @type {(pixels: Int32Array, from: number, grey: Uint8Array, to: number, length: number) => void} */
const convertRow = (pixels, from, grey, to, length) => {
  for (let x = 0; x < length; x++) grey[(to + x) | 0] = greyOf(pixels[(from + x) | 0]);
};

// A frame, as the kernels take it.
/** @import {Colour} from "../arrays.js" */
/** @import {Pyramid} from "../kernels.js" */
import { range, sum } from "../arrays.js";
import { MAX_LEVELS } from "../kernels.js";
import { buffer } from "../wasm.js";

/** @type {(width: number, height: number) => number} */
export const pyramidBytes = (width, height) =>
  sum(range(MAX_LEVELS).map((k) => Math.ceil(width / 2 ** k) * Math.ceil(height / 2 ** k)));

/**
 * Returns the pyramid of a checked frame, which is valid until the next.
 * @param {Colour} frame
 * @returns {Pyramid}
 */
export function pyramidOf({ data, width, height }) {
  const colour = buffer("frame", Uint8Array, height, width, 4);
  const [pixels, made] = [buffer("pyramid", Uint8Array, pyramidBytes(width, height)), buffer("made", Int32Array, 1)];
  colour.data.set(data);
  made.data[0] = 0;
  return { colour, red: 0, width, height, pixels, made };
}

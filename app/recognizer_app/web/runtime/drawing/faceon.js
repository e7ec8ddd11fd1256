// A panel face on, as the kernels compare it with a frame.
/** @import {Size} from "../arrays.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Panel} from "./panels.js" */
import { isPosed, meshOf, turned } from "../tracking/warp.js";
import { zeros } from "../wasm.js";

const SHEET_QUADS = { rows: 12, columns: 12 };
const LABEL_QUADS = { rows: 6, columns: 64 };

/**
 * A comparison has two ends, which must not be seen to meet. So a label's halves are swapped while its seam shows.
 * @type {(panel: Panel) => boolean}
 */
export const showsSeam = ({ turn, warp: { data } }) =>
  turn === 1 && data[2] * data[3] + data[6] * data[7] + data[10] * data[11] < 0;

/**
 * Returns where a panel's picture lies in the frame.
 * @type {(panel: Panel, isSwapped: boolean) => Tensor}
 */
export const latticeOf = ({ warp }, isSwapped) =>
  meshOf(isSwapped ? turned(warp, 2) : warp, isPosed(warp) ? LABEL_QUADS : SHEET_QUADS);

/** @param {Tensor} image Its left and right halves change places. */
export function swap({ data, shape: [rows, columns, channels = 1] }) {
  const [length, half] = [columns * channels, (columns >> 1) * channels];
  for (let start = 0; start < rows * length; start += length) {
    const left = data.slice(start, start + half);
    data.copyWithin(start, start + half, start + length).set(left, start + length - half);
  }
}

/** @type {(data: Tensor["data"] | Uint8ClampedArray, size: Size, region: number[]) => Tensor} */
export function cutOut(data, { width, height }, [u, v, across, down]) {
  const [left, top, channels] = [Math.round(u * width), Math.round(v * height), data.length / (width * height)];
  const columns = Math.max(Math.round((u + across) * width) - left, 1);
  const rows = Math.max(Math.round((v + down) * height) - top, 1);
  const part = zeros(Uint8Array, rows, columns, channels);
  for (let y = 0; y < rows; y++) {
    const from = ((top + y) * width + left) * channels;
    part.data.set(data.subarray(from, from + columns * channels), y * columns * channels);
  }
  return part;
}

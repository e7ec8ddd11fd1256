// A warp: the map from a picture, as the unit square, to where its print lies in one frame.
/** @import {Tensor} from "../wasm.js" */
import { BENT, fillMesh, FLAT, POSED, turnPicture } from "../kernels.js";
import { vector, zeros } from "../wasm.js";

/** @type {(warp: Tensor) => boolean} */
export const isFlat = (warp) => warp.data.length === FLAT;
/** @type {(warp: Tensor) => boolean} */
export const isBent = (warp) => warp.data.length === BENT;
/** @type {(warp: Tensor) => boolean} */
export const isPosed = (warp) => warp.data.length === POSED;

/**
 * Returns a flat warp as one that may bend.
 * @param {Tensor} flat
 */
export function loosened(flat) {
  const warp = zeros(Float64Array, BENT);
  warp.data.set(flat.data);
  return warp;
}

/** @type {(warp: Tensor, grid: {rows: number, columns: number}, margin?: number) => Tensor} */
export function meshOf(warp, { rows, columns }, margin = 0) {
  const mesh = zeros(Float64Array, rows + 1, columns + 1, 2);
  fillMesh(warp, margin, margin, mesh);
  return mesh;
}

/** @type {(warp: Tensor, quarters: number) => Tensor} */
export function turned(warp, quarters) {
  const copy = vector(warp.data);
  turnPicture(copy, quarters);
  return copy;
}

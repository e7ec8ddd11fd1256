// A warp: the map from a picture, as the unit square, to where its print lies in one frame.
/** @import {Tensor} from "../wasm.js" */
import { BENT, fillMesh, FIRMNESS, FIRMNESSES, FLAT, POSED, turnPicture } from "../kernels.js";
import { vector, zeros } from "../wasm.js";

/** @type {(warp: Tensor) => boolean} */
export const isFlat = (warp) => warp.data.length === FLAT;
/** @type {(warp: Tensor) => boolean} */
export const isBent = (warp) => warp.data.length === BENT;
/** @type {(warp: Tensor) => boolean} */
export const isPosed = (warp) => warp.data.length === POSED;

/**
 * Returns a flat warp as one that may bend, or a posed one with a guessed pinhole that gives way more.
 * @param {Tensor} given
 */
export function loosened(given) {
  const warp = zeros(Float64Array, isPosed(given) ? POSED : BENT);
  warp.data.set(given.data);
  if (isPosed(warp) && warp.data[FIRMNESS] !== FIRMNESSES[0]) warp.data[FIRMNESS] = FIRMNESSES[2];
  return warp;
}

/** @type {(warp: Tensor, grid: {rows: number, columns: number}, marginU?: number, marginV?: number) => Tensor} */
export function meshOf(warp, { rows, columns }, marginU = 0, marginV = 0) {
  const mesh = zeros(Float64Array, rows + 1, columns + 1, 2);
  fillMesh(warp, marginU, marginV, mesh);
  return mesh;
}

/** @type {(warp: Tensor, quarters: number) => Tensor} */
export function turned(warp, quarters) {
  const copy = vector(warp.data);
  turnPicture(copy, quarters);
  return copy;
}

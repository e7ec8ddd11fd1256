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

/** @type {(flat: Tensor) => Tensor} */
export function bendable(flat) {
  const warp = zeros(Float64Array, BENT);
  warp.data.set(flat.data);
  return warp;
}

/**
 * Returns a posed warp whose pinhole, if that is a guess, gives way more.
 * @param {Tensor} posed
 */
export function loosened(posed) {
  const warp = vector(posed.data);
  if (warp.data[FIRMNESS] !== FIRMNESSES[0]) warp.data[FIRMNESS] = FIRMNESSES[2];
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

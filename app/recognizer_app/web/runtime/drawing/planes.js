// Small pictures of one channel, in floats.
/** @import {Size} from "../arrays.js" */
import { clamp } from "../arrays.js";

/** @typedef {Float32Array} Plane Row by row. */

/**
 * Returns the means over squares that reach so far from each pixel. Beyond the edge, the edge is repeated.
 * @param {ArrayLike<number>} plane
 * @param {Size} size
 * @param {number} reach
 * @returns {Plane}
 */
export function blurred(plane, { width, height }, reach) {
  const [across, out] = [new Float32Array(plane.length), Float32Array.from(plane)];
  for (let y = 0; y < height; y++) slideMean(out, across, y * width, 1, width, reach);
  for (let x = 0; x < width; x++) slideMean(across, out, x, width, height, reach);
  return out;
}

/**
 * Returns the means over square cells, of which the size is a whole number.
 * @param {ArrayLike<number>} plane
 * @param {Size} size
 * @param {number} cell
 */
export function cellsOf(plane, { width, height }, cell) {
  const means = new Float32Array(plane.length / (cell * cell));
  for (let y = 0, n = 0; y < height; y++) {
    const row = (((y / cell) | 0) * width) / cell;
    for (let x = 0; x < width; x++) means[(row + x / cell) | 0] += plane[n++] / (cell * cell);
  }
  return means;
}

/**
 * Returns a plane of this size in which each pixel has the value of its cell.
 * @param {Plane} cells
 * @param {Size} size
 * @param {number} cell
 */
export function spread(cells, { width, height }, cell) {
  const plane = new Float32Array(width * height);
  for (let y = 0, n = 0; y < height; y++) {
    const row = (((y / cell) | 0) * width) / cell;
    for (let x = 0; x < width; x++) plane[n++] = cells[(row + x / cell) | 0];
  }
  return plane;
}

/** @type {(a: Plane, b: Plane) => Plane} */
export const times = (a, b) => {
  const out = new Float32Array(a.length);
  for (let n = 0; n < a.length; n++) out[n] = a[n] * b[n];
  return out;
};

/**
 * Returns the weighted median, or zero of nothing.
 * @param {ArrayLike<number>} values
 * @param {ArrayLike<number>} weights
 */
export function weightedMedian(values, weights) {
  const order = Array.from(values, (_, n) => n).sort((a, b) => values[a] - values[b]);
  let left = order.reduce((total, n) => total + weights[n], 0) / 2;
  return left > 0 ? values[order.find((n) => (left -= weights[n]) <= 0) ?? 0] : 0;
}

/** @type {(from: Plane, to: Plane, first: number, step: number, length: number, reach: number) => void} */
const slideMean = (from, to, first, step, length, reach) => {
  const share = 1 / (2 * reach + 1);
  let total = 0;
  for (let i = -reach; i <= reach; i++) total += from[first + clamp(i, 0, length - 1) * step];
  for (let i = 0; i < length; i++) {
    to[first + i * step] = total * share;
    total += from[first + Math.min(i + reach + 1, length - 1) * step] - from[first + Math.max(i - reach, 0) * step];
  }
};

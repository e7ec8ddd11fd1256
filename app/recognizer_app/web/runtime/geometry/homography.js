// Refining a homography against matches of which many may be wrong.
/** @import {Matrix, Points} from "../arrays.js" */
import { product, scaling, solve } from "./matrices.js";

// How firmly each entry of the start is held, against a match's weight of 1. It settles only what they leave open.
const STIFFNESS = [2, 2, 2, 2, 2, 2, 10, 10];

const NORMAL = new Float64Array(64);
const PULL = new Float64Array(8);
const BY_X = new Float64Array(8);
const BY_Y = new Float64Array(8);

/**
 * @typedef {object} Matches
 * @property {Points} sourceXy
 * @property {Points} imageXy
 * @property {Points} information For each match xx, xy and yy. A miss e is an error of sqrt(e' I e).
 * @property {Points} weights
 */

/**
 * Returns the refined image-from-source homography, and each match's error under it.
 * There is one Gauss-Newton step for each cutoff, with Tukey's weights, so a match counts for nothing beyond it.
 * @param {Matrix} start
 * @param {Matches} matches
 * @param {number} side The size of the source picture.
 * @param {number[]} cutoffs
 */
export function refineHomography(start, matches, side, cutoffs) {
  // A step is H <- H (I + D), with D written about the picture's centre and in units of half its side.
  const unit = side / 2;
  const [fromCentred, toCentred] = [scaling(unit, unit, unit, unit), scaling(1 / unit, 1 / unit, -1, -1)];
  const errors = new Float64Array(matches.weights.length);
  const moved = new Float64Array(8);
  let h = product(start, fromCentred);
  for (const cutoff of cutoffs) {
    NORMAL.fill(0);
    for (let i = 0; i < 8; i++) {
      NORMAL[9 * i] = STIFFNESS[i];
      PULL[i] = -STIFFNESS[i] * moved[i];
    }
    accumulate(h, matches, unit, cutoff, errors);
    const d = solve(NORMAL, PULL);
    for (let i = 0; i < 8; i++) moved[i] += d[i];
    h = product(h, [1 + d[0], d[1], d[2], d[3], 1 + d[4], d[5], d[6], d[7], 1]);
  }
  accumulate(h, matches, unit, 0, errors);
  return { homography: product(h, toCentred), errors };
}

/**
 * Returns points mapped by a homography. Points behind the camera land far away on their own side.
 * @param {Matrix} h
 * @param {Points} xy
 */
export function transform(h, xy) {
  let leastDepth = 1e-12;
  for (let i = 0; i < xy.length; i += 2) {
    leastDepth = Math.max(leastDepth, 1e-4 * (h[6] * xy[i] + h[7] * xy[i + 1] + h[8]));
  }
  const mapped = [];
  for (let i = 0; i < xy.length; i += 2) {
    const depth = Math.max(h[6] * xy[i] + h[7] * xy[i + 1] + h[8], leastDepth);
    mapped.push((h[0] * xy[i] + h[1] * xy[i + 1] + h[2]) / depth, (h[3] * xy[i] + h[4] * xy[i + 1] + h[5]) / depth);
  }
  return mapped;
}

/**
 * Fills in the errors, and adds the matches within the cutoff to the normal equations.
 * @param {Matrix} h From centred points.
 * @param {Matches} matches
 * @param {number} unit
 * @param {number} cutoff
 * @param {Float64Array} errors
 */
function accumulate(h, { sourceXy, imageXy, information, weights }, unit, cutoff, errors) {
  for (let n = 0; n < errors.length; n++) {
    const s = sourceXy[2 * n] / unit - 1;
    const t = sourceXy[2 * n + 1] / unit - 1;
    const w = h[6] * s + h[7] * t + h[8];
    const x = (h[0] * s + h[1] * t + h[2]) / w;
    const y = (h[3] * s + h[4] * t + h[5]) / w;
    const missX = imageXy[2 * n] - x;
    const missY = imageXy[2 * n + 1] - y;
    const xx = information[3 * n];
    const xy = information[3 * n + 1];
    const yy = information[3 * n + 2];
    const squared = xx * missX * missX + 2 * xy * missX * missY + yy * missY * missY;
    errors[n] = w > 0 ? Math.sqrt(Math.max(squared, 0)) : Infinity;
    if (!(errors[n] < cutoff) || weights[n] === 0) continue;
    const nearness = 1 - squared / (cutoff * cutoff);
    const weight = weights[n] * nearness * nearness;
    jacobian((h[0] - x * h[6]) / w, (h[1] - x * h[7]) / w, s, t, BY_X);
    jacobian((h[3] - y * h[6]) / w, (h[4] - y * h[7]) / w, s, t, BY_Y);
    for (let i = 0; i < 8; i++) {
      const alongX = weight * (xx * BY_X[i] + xy * BY_Y[i]);
      const alongY = weight * (xy * BY_X[i] + yy * BY_Y[i]);
      PULL[i] += alongX * missX + alongY * missY;
      for (let j = 0; j <= i; j++) NORMAL[8 * i + j] += alongX * BY_X[j] + alongY * BY_Y[j];
    }
  }
}

/**
 * Fills in how one image coordinate changes with the eight entries of D, from how it changes with (s, t).
 * @type {(byS: number, byT: number, s: number, t: number, out: Float64Array) => void}
 */
const jacobian = (byS, byT, s, t, out) => {
  out[0] = byS * s;
  out[1] = byS * t;
  out[2] = byS;
  out[3] = byT * s;
  out[4] = byT * t;
  out[5] = byT;
  out[6] = -(byS * s + byT * t) * s;
  out[7] = -(byS * s + byT * t) * t;
};

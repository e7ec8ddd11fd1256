// A glimpse: one coarse correlation, which tells in microseconds whether a weak hypothesis deserves an alignment.
/** @import {Grey, Matrix} from "../../arrays.js" */
/** @import {Pyramid} from "../../features/looks.js" */
/** @import {Reference} from "./reference.js" */
import { clamp } from "../../arrays.js";

const SAMPLES = 14; // Along each side. Further apart than an affine map is wrong, and enough that chance stays low.

/**
 * Returns how well a box of the reference correlates with where an affine map puts it.
 * It correlates the steps from each sample to the next, which light and shade disturb less than the samples.
 * @param {Reference} reference
 * @param {Pyramid} frame
 * @param {Matrix} affine
 * @param {number[]} box
 */
export function glimpse(reference, frame, [a, b, x, c, d, y], [left, top, right, bottom]) {
  const step = Math.sqrt(Math.max((right - left) * (bottom - top), 1)) / SAMPLES;
  const levelFor = (/** @type {number} */ pixels) => Math.log2(clamp(pixels, 1, 64)) | 0;
  const ownLevel = Math.min(levelFor(step), reference.levels.length - 1);
  const seenLevel = levelFor(step * Math.sqrt(Math.abs(a * d - b * c)));
  const [picture, grey] = [reference.levels[ownLevel], frame.level(seenLevel)];
  const [own, seen] = [new Float64Array(SAMPLES ** 2), new Float64Array(SAMPLES ** 2)];
  let [product, ownEnergy, seenEnergy] = [0, 1, 1];
  for (let j = 0, n = 0; j < SAMPLES; j++) {
    for (let i = 0; i < SAMPLES; i++, n++) {
      const u = left + ((right - left) * i) / (SAMPLES - 1);
      const v = top + ((bottom - top) * j) / (SAMPLES - 1);
      own[n] = read(picture, u / (1 << ownLevel), v / (1 << ownLevel));
      seen[n] = read(grey, (a * u + b * v + x) / (1 << seenLevel), (c * u + d * v + y) / (1 << seenLevel));
      for (const last of [i ? n - 1 : n, j ? n - SAMPLES : n]) {
        const ownStep = own[n] - own[last];
        const seenStep = seen[n] - seen[last];
        if (Number.isNaN(ownStep + seenStep)) continue;
        product += ownStep * seenStep;
        ownEnergy += ownStep * ownStep;
        seenEnergy += seenStep * seenStep;
      }
    }
  }
  return product / Math.sqrt(ownEnergy * seenEnergy);
}

/**
 * Returns the bilinear value at a point, or NaN outside the picture.
 * @param {Grey} picture
 * @param {number} x
 * @param {number} y
 */
function read({ data, width, height }, x, y) {
  if (!(x >= 0 && x < width - 1 && y >= 0 && y < height - 1)) return NaN;
  const at = (y | 0) * width + (x | 0);
  const top = data[at] + (x - (x | 0)) * (data[at + 1] - data[at]);
  const bottom = data[at + width] + (x - (x | 0)) * (data[at + width + 1] - data[at + width]);
  return top + (y - (y | 0)) * (bottom - top);
}

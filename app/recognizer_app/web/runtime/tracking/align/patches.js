// Measuring where small patches of the picture really lie in a frame, given roughly where to look.
//
// Each patch is drawn as the homography says it should appear, slid over the frame to its best normalised correlation,
// and refined to a fraction of a pixel by Lucas and Kanade's method, with gain and offset projected out.
// One patch is worked on at a time, in this module's arrays.
/** @import {Colour, Grey, Matrix} from "../../arrays.js" */
/** @import {Matches} from "../../geometry/homography.js" */
import { clamp } from "../../arrays.js";
import { reduce } from "../../features/filters.js";
import { greyOf, pixelsOf } from "../../io/frames.js";

const PATCH = 12; // Pixels a side. Larger patches are surer, but fewer fit beside a covering hand.
const HALF = PATCH / 2;
const RIMMED = PATCH + 2; // A patch is drawn with a rim for its gradients.
const STRIDE = 32; // Of the window, which has room for a radius of 9.
const MAX_TAPS = 4;
const MIN_KNOWN = 200; // Of 255: a reduced pixel counts if so much of it is inside the mask.
const MIN_CORRELATION_TO_REFINE = 0.4;
const MIN_CORRELATION = 0.7; // Below this, a patch counts as not found.

const DRAWN = new Float64Array(RIMMED * RIMMED);
const INSIDE = new Uint8Array(RIMMED * RIMMED);
const WINDOW = new Float64Array(STRIDE * STRIDE);
// The pixels of the patch that count: where each lies in the window, its grey without the mean, and its slopes.
const OFFSETS = new Int32Array(PATCH * PATCH);
const TEMPLATE = new Float64Array(PATCH * PATCH);
const SLOPE_X = new Float64Array(PATCH * PATCH);
const SLOPE_Y = new Float64Array(PATCH * PATCH);

/** @typedef {ReturnType<typeof prepare>} Patch */
/** @typedef {{correlation: number, x: number, y: number}} Spot With the patch's top-left corner in the window. */

/**
 * Sets each pixel's lowest bit to whether it counts, so that a mask costs no second fetch.
 * @param {Grey} picture
 * @param {Grey | null} mask
 */
export function markKnown({ data, width, height }, mask) {
  const reduced = mask && reduce(mask, { width, height }).data;
  for (let i = 0; i < data.length; i++) data[i] = reduced && reduced[i] < MIN_KNOWN ? data[i] & ~1 : data[i] | 1;
}

/**
 * Measures the first `patches` anchors in view, within `radius` pixels of where the homography puts them.
 * A weight is the patch's correlation, or zero if it was not found. Points are in pixels of level 0.
 * @param {{picture: Grey, level: number, anchors: number[]}} own
 * @param {{frame: Grey | Colour, level: number, reduced: boolean}} seen A frame that is not reduced is level 0.
 * @param {Matrix} h The frame from the reference.
 * @param {{patches: number, radius: number}} pass
 * @returns {Matches}
 */
export function measurePatches({ picture, level: pictureLevel, anchors }, { frame, level, reduced }, h, pass) {
  const [step, pictureStep, skip] = [1 << level, 1 << pictureLevel, reduced ? 1 : 1 << level];
  const [width, height] = [Math.ceil(frame.width / skip), Math.ceil(frame.height / skip)];
  const pixels = frame.data.length > frame.width * frame.height ? pixelsOf(frame) : null;
  const reach = pass.radius + 1; // The refinement may move one pixel past the search.
  /** @type {Record<keyof Matches, number[]>} */
  const found = { sourceXy: [], imageXy: [], information: [], weights: [] };
  for (let i = 0; i < anchors.length && found.weights.length < pass.patches; i += 2) {
    const w = h[6] * anchors[i] + h[7] * anchors[i + 1] + h[8];
    const x = (h[0] * anchors[i] + h[1] * anchors[i + 1] + h[2]) / (w * step);
    const y = (h[3] * anchors[i] + h[4] * anchors[i + 1] + h[5]) / (w * step);
    const xu = h[0] - x * step * h[6];
    const xv = h[1] - x * step * h[7];
    const yu = h[3] - y * step * h[6];
    const yv = h[4] - y * step * h[7];
    const k = (step * w) / (xu * yv - xv * yu);
    if (!(w > 0 && k > 0 && k < 1e30 && x >= HALF && x <= width - HALF && y >= HALF && y <= height - HALF)) continue;

    // Move the patch onto whole pixels of the frame, and draw it there.
    const column = (x + 0.5) | 0;
    const row = (y + 0.5) | 0;
    const u = anchors[i] + k * (yv * (column - x) - xv * (row - y));
    const v = anchors[i + 1] + k * (xu * (row - y) - yu * (column - x));
    const s = k / pictureStep;
    const patch = prepare(draw(picture, u / pictureStep, v / pictureStep, s * yv, -s * xv, -s * yu, s * xu));
    // Mostly off the picture, or flat at this scale.
    if (patch.area < 0.45 * PATCH * PATCH || !(patch.energy > 4 * patch.area)) continue;

    if (skip > 1) cutSparsely(frame, skip, column - HALF - reach, row - HALF - reach, PATCH + 2 * reach);
    else cut(frame, pixels, column - HALF - reach, row - HALF - reach, PATCH + 2 * reach);
    const spot = slide(patch, reach);
    if (spot.correlation > MIN_CORRELATION_TO_REFINE) refine(patch, reach, spot);

    const { xx, xy, yy } = patch;
    const strongest = ((xx + yy) / 2 + Math.sqrt(((xx - yy) * (xx - yy)) / 4 + xy * xy)) * step * step;
    found.sourceXy.push(u, v);
    found.imageXy.push((column + spot.x - reach) * step, (row + spot.y - reach) * step);
    found.information.push(xx / strongest, xy / strongest, yy / strongest);
    found.weights.push(spot.correlation > MIN_CORRELATION ? spot.correlation : 0);
  }
  return found;
}

/**
 * Draws the patch whose centre is (u, v) in the picture, given d(u, v) / d(x, y). Returns how many taps it has summed.
 * @type {(picture: Grey, u: number, v: number, ux: number, uy: number, vx: number, vy: number) => number}
 */
const draw = ({ data, width, height }, u, v, ux, uy, vx, vy) => {
  // Under a steep tilt one pixel of the frame covers a streak of the picture, which several taps average.
  const a = ux * ux + uy * uy;
  const b = ux * vx + uy * vy;
  const c = vx * vx + vy * vy;
  const longest = (a + c) / 2 + Math.sqrt(((a - c) * (a - c)) / 4 + b * b);
  const taps = clamp((Math.sqrt(longest) * 0.9) | 0, 1, MAX_TAPS);
  const streakU = a > c ? longest - c : b;
  const streakV = a > c ? b : longest - a;
  const spacing = (1.3 * Math.sqrt(longest / (streakU * streakU + streakV * streakV + 1e-12))) / taps;

  const lastU = width - 1.01;
  const lastV = height - 1.01;
  DRAWN.fill(0);
  INSIDE.fill(1);
  for (let tap = 0; tap < taps; tap++) {
    const along = (tap - (taps - 1) / 2) * spacing;
    for (let y = -HALF - 1, n = 0; y <= HALF; y++) {
      let atU = u + along * streakU + uy * y - ux * (HALF + 1);
      let atV = v + along * streakV + vy * y - vx * (HALF + 1);
      for (const end = n + RIMMED; n < end; n++, atU += ux, atV += vx) {
        let heldU = atU;
        let heldV = atV;
        if (!(atU >= 0 && atU <= lastU && atV >= 0 && atV <= lastV)) {
          heldU = atU > 0 ? Math.min(atU, lastU) : 0; // NaN becomes zero, too.
          heldV = atV > 0 ? Math.min(atV, lastV) : 0;
          INSIDE[n] = 0;
        }
        const at = (Math.imul(heldV | 0, width) + (heldU | 0)) | 0;
        const right = heldU - (heldU | 0);
        const above = data[at];
        const below = data[(at + width) | 0];
        const top = above + right * (data[(at + 1) | 0] - above);
        const bottom = below + right * (data[(at + width + 1) | 0] - below);
        DRAWN[n] += top + (heldV - (heldV | 0)) * (bottom - top);
        INSIDE[n] &= above;
      }
    }
  }
  return taps;
};

/**
 * Fills in the template without its mean, and its slopes without their parts along the mean and the template.
 * @param {number} taps
 */
function prepare(taps) {
  const share = 1 / taps;
  let area = 0;
  let total = 0;
  let squares = 0;
  let sumX = 0;
  let sumY = 0;
  let alongX = 0;
  let alongY = 0;
  for (let j = 0; j < PATCH; j++) {
    for (let i = 0, at = (j + 1) * RIMMED + 1; i < PATCH; i++, at++) {
      if (!INSIDE[at]) continue;
      const value = (TEMPLATE[area] = DRAWN[at] * share);
      const x = (SLOPE_X[area] = (DRAWN[at + 1] - DRAWN[at - 1]) * share * 0.5);
      const y = (SLOPE_Y[area] = (DRAWN[at + RIMMED] - DRAWN[at - RIMMED]) * share * 0.5);
      OFFSETS[area++] = j * STRIDE + i;
      total += value;
      squares += value * value;
      sumX += x;
      sumY += y;
      alongX += x * value;
      alongY += y * value;
    }
  }
  const mean = total / area;
  const meanX = sumX / area;
  const meanY = sumY / area;
  const energy = squares - total * mean + 1e-6;
  alongX = (alongX - mean * sumX) / energy;
  alongY = (alongY - mean * sumY) / energy;
  let xx = 0;
  let xy = 0;
  let yy = 0;
  for (let n = 0; n < area; n++) {
    const value = (TEMPLATE[n] -= mean);
    const x = (SLOPE_X[n] -= meanX + alongX * value);
    const y = (SLOPE_Y[n] -= meanY + alongY * value);
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  const floor = 0.02 * (xx + yy) + 1e-6; // Keeps a step along an edge finite.
  return { area, energy, xx: xx + floor, xy, yy: yy + floor };
}

/**
 * Fills the window with a square of the frame in grey. An RGBA frame comes with its `pixels`.
 * @type {(frame: Grey | Colour, pixels: Int32Array | null, left: number, top: number, side: number) => void}
 */
const cut = ({ data, width, height }, pixels, left, top, side) => {
  for (let j = 0; j < side; j++) {
    const row = clamp(top + j, 0, height - 1) * width;
    for (let i = 0; i < side; i++) {
      const at = row + clamp(left + i, 0, width - 1);
      WINDOW[j * STRIDE + i] = pixels === null ? data[at] : greyOf(pixels[at]);
    }
  }
};

/**
 * Likewise from a frame that is `step` times too large, which is sampled, roughly, in green.
 * @type {(frame: Grey | Colour, step: number, left: number, top: number, side: number) => void}
 */
const cutSparsely = ({ data, width, height }, step, left, top, side) => {
  const pitch = data.length > width * height ? 4 : 1;
  const green = pitch >> 2;
  for (let j = 0; j < side; j++) {
    const upper = clamp((top + j) * step - (step >> 1), 0, height - 1) * width * pitch + green;
    const lower = clamp((top + j) * step + (step >> 1), 0, height - 1) * width * pitch + green;
    for (let i = -1, before = 0; i < side; i++) {
      const x = clamp((left + i) * step + (step >> 1), 0, width - 1) * pitch;
      const after = data[upper + x] + data[lower + x];
      WINDOW[j * STRIDE + Math.max(i, 0)] = (before + after) * 0.25;
      before = after;
    }
  }
};

/**
 * Returns the best spot at whole pixels. It tries the black squares of a chessboard, then the white beside the best.
 * @param {Patch} patch
 * @param {number} reach
 * @returns {Spot}
 */
function slide(patch, reach) {
  const area = patch.area;
  let best = -1;
  let x = reach;
  let y = reach;
  for (let white = 0; white < (reach > 2 ? 2 : 1); white++) {
    const blackX = x;
    const blackY = y;
    for (let j = 1; j < 2 * reach; j++) {
      for (let i = 1 + ((j + 1 + white) & 1); i < 2 * reach; i += 2) {
        if (white && Math.abs(i - blackX) + Math.abs(j - blackY) > 1) continue;
        let total = 0;
        let squares = 0;
        let product = 0;
        for (let n = 0, corner = j * STRIDE + i; n < area; n++) {
          const seen = WINDOW[(corner + OFFSETS[n]) | 0];
          total += seen;
          squares += seen * seen;
          product += seen * TEMPLATE[n];
        }
        const straying = (i - reach) * (i - reach) + (j - reach) * (j - reach);
        // Along an edge, stay near the prediction.
        const found = correlationOf(patch, total, squares, product) - 0.002 * straying;
        if (found > best) {
          best = found;
          x = i;
          y = j;
        }
      }
    }
  }
  return { correlation: best, x, y };
}

/**
 * Moves a spot by fractions of a pixel. Its correlation becomes zero if the patch runs away.
 * @param {Patch} patch
 * @param {number} reach
 * @param {Spot} spot
 */
function refine(patch, reach, spot) {
  const { area, energy, xx, xy, yy } = patch;
  for (let iteration = 0; iteration < 5; iteration++) {
    const corner = (spot.y | 0) * STRIDE + (spot.x | 0);
    const right = spot.x - (spot.x | 0);
    const down = spot.y - (spot.y | 0);
    let total = 0;
    let squares = 0;
    let product = 0;
    let pullX = 0;
    let pullY = 0;
    for (let n = 0; n < area; n++) {
      const at = (corner + OFFSETS[n]) | 0;
      const top = WINDOW[at] + right * (WINDOW[(at + 1) | 0] - WINDOW[at]);
      const below = WINDOW[(at + STRIDE) | 0];
      const seen = top + down * (below + right * (WINDOW[(at + STRIDE + 1) | 0] - below) - top);
      total += seen;
      squares += seen * seen;
      product += seen * TEMPLATE[n];
      pullX += seen * SLOPE_X[n];
      pullY += seen * SLOPE_Y[n];
    }
    const scale = (product / energy) * (xx * yy - xy * xy); // The first factor is the frame's gain over the template.
    const stepX = (xy * pullY - yy * pullX) / scale;
    const stepY = (xy * pullX - xx * pullY) / scale;
    const x = spot.x + stepX;
    const y = spot.y + stepY;
    if (!(product > 0 && x >= 0 && x < 2 * reach && y >= 0 && y < 2 * reach)) {
      spot.correlation = 0;
      return;
    }
    spot.correlation = correlationOf(patch, total, squares, product);
    spot.x = x;
    spot.y = y;
    if (stepX * stepX + stepY * stepY < 0.04 * 0.04) return;
  }
}

/**
 * A flat window correlates with nothing.
 * @type {(patch: Patch, total: number, squares: number, product: number) => number}
 */
const correlationOf = ({ area, energy }, total, squares, product) =>
  product / Math.sqrt(energy * Math.max(squares - (total * total) / area, 0.1 * area));

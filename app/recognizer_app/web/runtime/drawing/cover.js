// Telling what lies in front of a print from the print's own noise, blur, shadows and glare.
//
// Each pixel gets the log odds that it is cover: from how unlikely its colour is for the print, how usual that colour
// is for what has covered it so far, and whether the picture's texture is there. Regions of good odds count if they
// come in from the edge, as a hand does, or are large.
/** @import {Flags, Size} from "../arrays.js" */
/** @import {Expectation} from "./appearance.js" */
/** @import {Plane} from "./planes.js" */
import { clamp, flags, range, sum } from "../arrays.js";
import { regionsOf } from "../features/regions.js";
import { blurred, weightedMedian } from "./planes.js";

const [LEAST_NOISE, LEAST_COLOUR_NOISE] = [2.5, 1.5]; // Grey levels.
const SHIFT_PX = 0.5; // The print may be off by this much, which at an edge of the picture is a large difference.
const TAILS = 8; // The degrees of freedom of Student's t. Fewer forgive more.
const [SHADOW, SHADOW_COST] = [0.5, 2.5]; // The most of the light that a shadow takes, and the log odds against one.
const [GLARE, GLARE_COST] = [0.35, 4]; // The same for a sheen, which mixes in white.
const BIN_BITS = 4; // A bin of the cover's colours spans 16 grey levels.
const STRANGE = 0.1; // The share of cover that has a colour not seen so far.
const FORGETTING = 0.7; // What is left of the cover's colours after each frame.
const MAX_ODDS = 3; // No pixel outweighs more than a few neighbours.
const TEXTURE_ODDS = 4;
const HOLD_ODDS = 0.5; // In favour of what a pixel was a frame ago, against flicker.
const RIM_PX = 2; // So near the print's edge, the background mixes in.
const [LEAST_AT_EDGE, LEAST_INSIDE] = [0.003, 0.01]; // Of the print's area, in pixels of the best odds.
const MAX_HOLE = 0.004;

/** What lies in front of one print. */
export class Cover {
  #colours = new Float32Array(1 << (3 * (8 - BIN_BITS))); // How many pixels of cover had each.
  #size;

  /** @param {Size} size */
  constructor(size) {
    this.#size = size;
    /** @type {Flags} */
    this.covered = new Uint8Array(size.width * size.height);
  }

  /** @param {Expectation} face */
  update(face) {
    const [size, before, { seen, texture }] = [this.#size, this.covered, face];
    const inner = eroded(face.known, size, RIM_PX);
    const core = eroded(inner, size, 2);
    const asPrint = printLikelihood(face, size);
    const bins = new Uint16Array(before.length);
    for (const plane of seen)
      for (let n = 0; n < bins.length; n++) bins[n] = (bins[n] << (8 - BIN_BITS)) | (plane[n] >> BIN_BITS);

    /** @param {Plane} asCover The log density of each bin's colour. */
    const regions = (asCover) => {
      const odds = new Float32Array(bins.length);
      for (let n = 0; n < odds.length; n++) {
        const others = TEXTURE_ODDS * Math.min(texture[n], 0.5) + HOLD_ODDS * (2 * before[n] - 1);
        odds[n] = inner[n] * (clamp(asCover[bins[n]] - asPrint[n], -MAX_ODDS, MAX_ODDS) + others);
      }
      return plausible(blurred(odds, size, RIM_PX), core, before, size);
    };
    // Only what stands out with no help from its colour teaches the colours, or a mistake would feed itself.
    const sure = eroded(regions(coverLikelihood(new Float32Array(this.#colours.length))), size, 1);
    for (let bin = 0; bin < this.#colours.length; bin++) this.#colours[bin] *= FORGETTING;
    for (let n = 0; n < sure.length; n++) this.#colours[bins[n]] += sure[n] & inner[n];
    this.covered = regions(coverLikelihood(this.#colours));
  }
}

/** @param {Plane} counts */
function coverLikelihood(counts) {
  const [scale, floor] = [(1 - STRANGE) / (sum(counts) + 20) / 8 ** BIN_BITS, STRANGE / 128 ** 3];
  const densities = new Float32Array(counts.length).fill(Math.log(floor));
  for (let bin = 0; bin < counts.length; bin++)
    if (counts[bin] > 0.01) densities[bin] = Math.log(scale * counts[bin] + floor);
  return densities;
}

/**
 * Returns the log density of each pixel's colour, were it the print's.
 * @param {Expectation} face
 * @param {Size} size
 */
function printLikelihood(face, { width }) {
  const [[r, g, b], [seenR, seenG, seenB], [noise, colourNoise]] = [face.expected, face.seen, noiseOf(face)];
  const densities = new Float32Array(r.length);
  for (let n = width; n < r.length - width; n++) {
    const step = (SHIFT_PX / 2) ** 2 * (squaredStep(r, n, width) + squaredStep(g, n, width) + squaredStep(b, n, width));
    const along = noise * noise + step;
    const across = colourNoise * colourNoise + 0.05 * step;
    const dr = seenR[n] - r[n];
    const dg = seenG[n] - g[n];
    const db = seenB[n] - b[n];
    let best = logDensity(dr, dg, db, along, across);
    if (best < -SHADOW_COST) {
      const end = dr + dg + db < 0 ? 0 : 255; // Towards black, or towards white.
      const tr = end - r[n];
      const tg = end - g[n];
      const tb = end - b[n];
      const share = clamp((dr * tr + dg * tg + db * tb) / (tr * tr + tg * tg + tb * tb + 1), 0, end ? GLARE : SHADOW);
      const explained = logDensity(dr - share * tr, dg - share * tg, db - share * tb, along, across);
      best = Math.max(best, explained - (end ? GLARE_COST : SHADOW_COST));
    }
    densities[n] = best - 0.5 * Math.log((2 * Math.PI) ** 3 * along * across * across);
  }
  return densities;
}

/**
 * Returns the noise of brightness and of colour, which the trusted pixels tell.
 * @param {Expectation} face
 */
function noiseOf({ seen, expected, trusted }) {
  const sparse = range(Math.floor(trusted.length / 37)).map((i) => 37 * i); // A prime, so that no column is favoured.
  const errors = sparse.map((n) => seen.map((plane, c) => plane[n] - expected[c][n]));
  const brightness = errors.map((error) => Math.abs(sum(error)) / Math.sqrt(3));
  const colour = errors.map(([r, g, b]) => Math.hypot(r - g, g - b, b - r) / Math.sqrt(6));
  const weights = sparse.map((n) => trusted[n]);
  const [noise, colourNoise] = [brightness, colour].map((values) => 1.2 * weightedMedian(values, weights));
  return [Math.hypot(noise, LEAST_NOISE), Math.hypot(colourNoise, LEAST_COLOUR_NOISE)];
}

/** @type {(plane: Plane, n: number, width: number) => number} */
const squaredStep = (plane, n, width) => {
  const step = Math.abs(plane[n + 1] - plane[n - 1]) + Math.abs(plane[n + width] - plane[n - width]);
  return step * step;
};

/**
 * Up to a constant, for an error of (r, g, b), given the variances along the grey axis and across it.
 * @type {(r: number, g: number, b: number, along: number, across: number) => number}
 */
const logDensity = (r, g, b, along, across) => {
  const grey = ((r + g + b) * (r + g + b)) / 3;
  return (-(TAILS + 3) / 2) * Math.log(1 + (grey / along + (r * r + g * g + b * b - grey) / across) / TAILS);
};

/**
 * Returns the regions of good odds that are large enough for where they lie, with their small holes filled.
 * @param {Plane} odds
 * @param {Flags} core What is not near the edge.
 * @param {Flags} before
 * @param {Size} size
 */
function plausible(odds, core, before, { width }) {
  const covered = new Uint8Array(odds.length);
  for (const region of regionsOf(
    flags(odds.length, (n) => odds[n] > 1e-3),
    width,
  )) {
    const least =
      (region.some((n) => !core[n]) ? LEAST_AT_EDGE : LEAST_INSIDE) * (region.some((n) => before[n]) ? 0.5 : 1);
    if (sum(region.map((n) => odds[n])) > MAX_ODDS * least * odds.length) for (const n of region) covered[n] = 1;
  }
  if (!covered.includes(1)) return covered;
  for (const gap of regionsOf(
    flags(odds.length, (n) => !covered[n]),
    width,
  )) {
    if (gap.length < MAX_HOLE * odds.length) for (const n of gap) covered[n] = 1;
  }
  return covered;
}

/**
 * Returns the pixels that have only set ones, and no edge, within reach.
 * @param {Flags} set
 * @param {Size} size
 * @param {number} reach
 */
function eroded(set, { width, height }, reach) {
  const [means, out] = [blurred(set, { width, height }, reach), new Uint8Array(set.length)];
  for (let y = reach; y < height - reach; y++) {
    for (let n = y * width + reach; n < (y + 1) * width - reach; n++) out[n] = means[n] > 0.999 ? 1 : 0;
  }
  return out;
}

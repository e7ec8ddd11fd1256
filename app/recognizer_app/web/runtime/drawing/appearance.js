// What a print would look like in this frame if nothing covered it.
//
// The frame is taken to be the picture, through a quadratic map of colours for the printer and the camera, under a
// smooth field of light. Both are fitted on coarse cells, starting from where the texture agrees.
/** @import {Colour, Flags, Matrix, Size} from "../arrays.js" */
/** @import {Model} from "../targets/model.js" */
/** @import {Plane} from "./planes.js" */
import { clamp, range, sum } from "../arrays.js";
import { reduce } from "../features/filters.js";
import { warp } from "../features/warp.js";
import { product, scaling, solve } from "../geometry/matrices.js";
import { blurred, cellsOf, spread, times, weightedMedian } from "./planes.js";

const FACE_PIXELS = 6400; // A print is compared at this size, a tenth of Python's, for a phone's sake.
const CELL = 4;
const DETAIL_REACH = 2; // Texture is what is finer than this,
const WINDOW_REACH = 2; // and is compared this far around each pixel.
const DARK = 24; // Grey levels. Added before a ratio is taken, because noise rules the dark.
const FAINT = 0.012 ** 2; // The variance of a log brightness that is mere noise.
const FITS = 3;
const OUTLIER = 4; // In medians of the error. A cell that is further off has no say in the fit.
const LEAST_ERROR = 3; // Grey levels.
const LIGHT_REACH = 0.07; // Of the print's side. Less follows shadows better, and lets a hand pass for one.
const RIDGE = [1e-6, 1e-4, 1e-4, 1e-4, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3]; // Keeps the map straight, term by term.

/** A model's picture, ready for comparing. */
export class Face {
  /** @param {Model} model */
  constructor({ picture, mask }) {
    const scale = Math.sqrt(FACE_PIXELS / (picture.width * picture.height));
    const [width, height] = [picture.width, picture.height].map((side) => CELL * Math.round((side * scale) / CELL));
    this.width = width;
    this.height = height;
    const toSize = { width: Math.min(2 * width, picture.width), height: Math.min(2 * height, picture.height) };
    const reduced = reduce(picture, toSize);
    const colours = this.rectify(reduced, scaling(reduced.width, reduced.height, -0.5, -0.5));
    const inMask = mask && warp(mask, this.#sampling(scaling(mask.width, mask.height, -0.5, -0.5), 1), this, 1);
    this.counts = inMask?.map((value) => value >> 7) ?? new Uint8Array(width * height).fill(1);
    this.detail = detailOf(colours, this);
    const [r, g, b] = colours.map((plane) => plane.map((value) => value / 128 - 1));
    const squares = [times(r, r), times(g, g), times(b, b), times(r, g), times(g, b), times(b, r)];
    this.terms = [r.map(() => 1), r, g, b, ...squares];
    this.cellTerms = this.terms.map((term) => cellsOf(term, this, CELL));
  }

  /**
   * Returns the red, green and blue of what lies where a homography puts the unit square, a little softened.
   * @param {Colour} picture
   * @param {Matrix} fromSquare
   */
  rectify(picture, fromSquare) {
    const fine = { width: 2 * this.width, height: 2 * this.height };
    const dots = warp(picture, this.#sampling(fromSquare, 2), fine, 3);
    return range(3).map((channel) => {
      const plane = new Float32Array(this.width * this.height);
      for (let y = 0, n = 0, down = 3 * fine.width; y < this.height; y++) {
        for (let at = 2 * y * down + channel, end = at + down; at < end; at += 6) {
          plane[n++] = (dots[at] + dots[at + 3] + dots[at + down] + dots[at + down + 3]) / 4;
        }
      }
      return blurred(plane, this, 1);
    });
  }

  /**
   * Returns which pixels are inside the model's mask, and inside the frame.
   * @param {Size} frame
   * @param {Matrix} fromSquare
   */
  knownIn({ width, height }, fromSquare) {
    const [h, known] = [this.#sampling(fromSquare, 1), this.counts.slice()];
    for (let j = 0, n = 0; j < this.height; j++) {
      for (let i = 0; i < this.width; i++, n++) {
        const w = h[6] * i + h[7] * j + h[8];
        const x = h[0] * i + h[1] * j + h[2];
        const y = h[3] * i + h[4] * j + h[5];
        if (!(x >= 0 && x < width * w && y >= 0 && y < height * w)) known[n] = 0;
      }
    }
    return known;
  }

  /**
   * @param {Matrix} fromSquare
   * @param {number} perPixel
   */
  #sampling(fromSquare, perPixel) {
    const [x, y] = [1 / (perPixel * this.width), 1 / (perPixel * this.height)];
    return product(fromSquare, scaling(x, y, x / 2, y / 2));
  }
}

/** @typedef {ReturnType<typeof expectation>} Expectation */

/**
 * Compares a rectified print with its picture.
 * @param {Face} face
 * @param {Plane[]} seen
 * @param {Flags} known
 * @param {Flags} covered Where something lay a frame ago.
 */
export function expectation(face, seen, known, covered) {
  const grid = { width: face.width / CELL, height: face.height / CELL };
  const texture = missingTexture(face, seen, known);
  const cells = seen.map((plane) => cellsOf(plane, face, CELL).map((value) => value + DARK));
  const whole = cellsOf(known, face, CELL).map(Math.floor);
  const agreeing = cellsOf(texture, face, CELL).map((missing) => clamp(-2 * missing, 0, 1));
  const prior = cellsOf(covered, face, CELL).map((share, n) => whole[n] * Math.max(agreeing[n], 0.3 * (1 - share)));
  let weights = agreeing.map((share, n) => whole[n] * (share + 0.01));
  /** @type {Plane[]} */
  let shades = cells.map((plane) => plane.map(() => 1));
  /** @type {number[][]} */
  let maps = [];
  for (let fit = 0; fit < FITS; fit++) {
    maps = fitColours(
      face.cellTerms,
      cells.map((plane, c) => plane.map((value, n) => value / shades[c][n])),
      weights,
    );
    const flats = maps.map((map) => mixed(face.cellTerms, map));
    shades = flats.map((flat, c) => smoothRatio(cells[c], flat, weights, grid));
    const [r, g, b] = flats.map((flat, c) => flat.map((value, n) => cells[c][n] - shades[c][n] * value));
    const errors = r.map((_, n) => Math.sqrt(r[n] * r[n] + g[n] * g[n] + b[n] * b[n]));
    const limit = OUTLIER * Math.max(weightedMedian(errors, weights), LEAST_ERROR);
    weights = errors.map((error, n) => prior[n] * Math.max(1 - (error / limit) ** 2, 0) ** 2);
  }
  const expected = maps.map((map, c) => {
    const plane = times(mixed(face.terms, map), spread(shades[c], face, CELL));
    for (let n = 0; n < plane.length; n++) plane[n] = clamp(plane[n] - DARK, 0, 255);
    return plane;
  });
  return { seen, expected, known, texture, trusted: spread(weights, face, CELL) };
}

/**
 * Returns from -1 where the picture's texture is seen to 1 where it is missing. A shadow changes nothing.
 * @param {Face} face
 * @param {Plane[]} seen
 * @param {Flags} known
 */
function missingTexture(face, seen, known) {
  const [actual, wanted] = [detailOf(seen, face), face.detail];
  const products = [times(actual, wanted), times(wanted, wanted), times(actual, actual)];
  const [both, due, there] = products.map((plane) => blurred(plane, face, WINDOW_REACH));
  const sparse = range(Math.floor(known.length / 37)).map((i) => 37 * i); // A prime, so that no column is favoured.
  const fits = sparse.map((n) => (known[n] * Math.max(both[n], 0) ** 2) / ((due[n] + FAINT) * (there[n] + FAINT)));
  const gains = sparse.map((n) => both[n] / (due[n] + FAINT));
  const contrast = Math.max(weightedMedian(gains, fits), 0.1); // What the blur has left.
  for (let n = 0; n < due.length; n++) {
    const left = due[n] * contrast * contrast;
    due[n] = (left - 2 * contrast * both[n]) / (Math.max(left, there[n]) + FAINT);
  }
  return due;
}

/**
 * @param {Plane[]} colours
 * @param {Size} size
 */
function detailOf([r, g, b], size) {
  const brightness = new Float32Array(r.length);
  for (let n = 0; n < r.length; n++) brightness[n] = Math.log(0.299 * r[n] + 0.587 * g[n] + 0.114 * b[n] + DARK);
  const mean = blurred(brightness, size, DETAIL_REACH);
  for (let n = 0; n < r.length; n++) brightness[n] -= mean[n];
  return brightness;
}

/**
 * Returns each channel's factors of the terms, by least squares.
 * @param {Plane[]} terms
 * @param {Plane[]} channels
 * @param {Plane} weights
 */
function fitColours(terms, channels, weights) {
  const [weighted, count] = [terms.map((term) => times(term, weights)), terms.length];
  const normal = new Float64Array(count * count);
  for (let i = 0; i < count; i++) {
    for (let j = 0; j <= i; j++) normal[i * count + j] = dot(weighted[i], terms[j]);
    normal[i * count + i] += (sum(weights) + 1) * RIDGE[i];
  }
  return channels.map((channel) =>
    solve(
      normal,
      Float64Array.from(weighted, (term) => dot(term, channel)),
    ),
  );
}

/**
 * @param {Plane[]} terms
 * @param {number[]} factors
 */
function mixed(terms, factors) {
  const plane = new Float32Array(terms[0].length);
  terms.forEach((term, i) => {
    for (let n = 0, factor = factors[i]; n < plane.length; n++) plane[n] += factor * term[n];
  });
  return plane;
}

/**
 * Returns the ratio of two pictures near each cell. Far from all weight, it tends to that of a wider region.
 * @param {Plane} seen
 * @param {Plane} flat
 * @param {Plane} weights
 * @param {Size} grid
 */
function smoothRatio(seen, flat, weights, grid) {
  const [above, below] = [seen, flat].map((plane) => times(times(plane, flat), weights));
  const ratio = new Float32Array(seen.length).fill((sum(above) + 1) / (sum(below) + 1));
  const slack = (0.02 * sum(below)) / below.length + 1e-3;
  for (const widening of [3, 1]) {
    const reach = Math.round(widening * LIGHT_REACH * Math.sqrt(seen.length));
    const [nearAbove, nearBelow] = [above, below].map((plane) => blurred(blurred(plane, grid, reach), grid, reach));
    for (let n = 0; n < ratio.length; n++)
      ratio[n] = Math.max((nearAbove[n] + slack * ratio[n]) / (nearBelow[n] + slack), 0.01);
  }
  return ratio;
}

/** @type {(a: Plane, b: Plane) => number} */
const dot = (a, b) => {
  let total = 0;
  for (let n = 0; n < a.length; n++) total += a[n] * b[n];
  return total;
};

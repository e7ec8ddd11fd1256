// A target as alignment needs it: its picture at every scale, and the places in it that are worth aligning.
/** @import {Grey, Matrix} from "../../arrays.js" */
/** @import {Model} from "../../targets/model.js" */
/** @import {Grid, Swatch} from "./swatch.js" */
import { cached, range, sum } from "../../arrays.js";
import { reduce } from "../../features/filters.js";
import { Pyramid } from "../../features/looks.js";
import { inverse, product, scaling } from "../../geometry/matrices.js";
import { anchorsOf } from "./anchors.js";
import { markKnown } from "./patches.js";
import { swatchOf } from "./swatch.js";

const MIN_LEVEL_SIDE = 8;
const TWO_TONES = 0.8; // The share of the variance that two greys explain. Photographs have about 0.7, and print 0.9.
const [PAPER_SHARE, PAPER_SPREAD] = [0.48, 20]; // One of the two is half of the picture, within so many grey levels.
const COLOUR_SIDE = 112; // Colour is only compared cell by cell, so a small copy will do.

export const HALF_TURN = scaling(-1, -1, 1, 1); // Of the unit square.

/** Its pixels are those of the model's stored picture, which are what tracking works in. */
export class Reference {
  /** @type {Map<number, number[]>} */
  #anchors = new Map();
  /** @type {Map<string, Swatch>} */
  #swatches = new Map();
  #colour;

  /** @param {Model} model */
  constructor(model) {
    const { width, height } = model.picture;
    this.model = model;
    this.width = width;
    this.height = height;
    this.side = Math.sqrt(width * height);
    const pyramid = new Pyramid(model.picture);
    const levels = Math.floor(Math.log2(Math.min(width, height) / MIN_LEVEL_SIDE)) + 1;
    this.levels = range(levels).map((level) => pyramid.level(level));
    for (const level of this.levels) markKnown(level, model.mask);
    /** Whether it is ink on paper, as codes and texts are. Each small part of those has twins in every other. */
    this.twoToned = isTwoToned(this.levels[0]);

    this.corners = [0, 0, width, 0, width, height, 0, height].map((edge) => edge - 0.5);
    this.fromSquare = scaling(width, height, -0.5, -0.5);
    this.toSquare = inverse(this.fromSquare);
    this.fromPicture = product(this.fromSquare, inverse(scaling(model.size[0], model.size[1], -0.5, -0.5)));
    const [printWidth, printHeight] = model.printSize;
    /** To the plane of the poses, with its origin at the target's centre. */
    this.toPlane = product(scaling(printWidth, printHeight, -printWidth / 2, -printHeight / 2), this.toSquare);
    const step = Math.max(Math.round(this.side / COLOUR_SIDE), 1);
    this.#colour = reduce(model.picture, { width: Math.round(width / step), height: Math.round(height / step) });
  }

  /**
   * Returns the anchors of a level, in pixels of level 0.
   * @param {number} level
   */
  anchors(level) {
    return cached(this.#anchors, level, () => anchorsOf(this.levels[level]).map((at) => at << level));
  }

  /**
   * Returns the whole picture on a grid, as it is or upside down.
   * @param {Grid} grid
   */
  swatch(grid, turned = false) {
    const make = () => this.swatchAt(turned ? product(this.fromSquare, HALF_TURN) : this.fromSquare, grid);
    return cached(this.#swatches, `${grid.columns} ${grid.rows} ${grid.cell} ${turned}`, make);
  }

  /**
   * @param {Matrix} fromSquare
   * @param {Grid} grid
   */
  swatchAt(fromSquare, grid) {
    return swatchOf((level) => this.levels[level], this.#colour, fromSquare, grid, this.model.mask);
  }
}

/** @param {Grey} grey */
function isTwoToned({ data, width, height }) {
  const shares = new Float64Array(256);
  const each = 1 / (Math.ceil(width / 3) * Math.ceil(height / 3));
  for (let y = 0; y < height; y += 3) for (let x = 0; x < width; x += 3) shares[data[y * width + x]] += each;
  const mean = sum(shares.map((share, grey) => share * grey));
  // Otsu's method: the most variance that a split into dark and light explains.
  let [dark, darkSum, explained, middle] = [0, 0, 0, 0];
  shares.forEach((share, grey) => {
    if (dark < 0.5) middle = grey;
    dark += share;
    darkSum += share * grey;
    explained = Math.max(explained, (mean * dark - darkSum) ** 2 / (dark * (1 - dark) + 1e-9));
  });
  const paper = sum(shares.filter((_, grey) => Math.abs(grey - middle) < PAPER_SPREAD));
  return paper >= PAPER_SHARE && explained > TWO_TONES * sum(shares.map((share, grey) => share * (grey - mean) ** 2));
}

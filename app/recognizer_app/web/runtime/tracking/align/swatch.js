// Swatches: a print as the frame shows it, or a picture, laid flat on a grid of cells.
// Patches tell where a print is. They skip what is plain, and are too few to notice a changed word. Cells cover it all.
/** @import {Colour, Flags, Grey, Matrix, Size} from "../../arrays.js" */
import { clamp, flags, sum } from "../../arrays.js";
import { warp } from "../../features/warp.js";
import { determinant, product, scaling } from "../../geometry/matrices.js";

const CELLS = 256; // A cell is then about as large as a letter of a badge's name, or a card's index.
const CELL_SIDES = [12, 8, 4]; // In pixels of a swatch. The largest that the frame has the detail for is taken.
const [FAR, NEAR, CENTRE] = [10, 61, 114]; // In 256ths, a Gaussian that makes a picture as soft as a camera's view.
const MARGIN = 2; // So many outer pixels are repeated from further in: in the frame they mix with the background.
const DOTS = 4; // Colour is sampled this many times along a cell's side.
const DARK = 25; // Grey levels that are added before colours are divided, so that noise in the shadows has no hue.
export const NOISE = 6; // The square of the slope that noise and compression give to a plain cell.
export const FAINT = 0.06; // Detail with less than this share of a picture's mean energy is not expected to show.

/** @typedef {{columns: number, rows: number, cell: number}} Grid With a cell's side in pixels. */
/** @typedef {[number, number]} Hue A colour without its brightness, as a point of a plane in which grey is zero. */

/**
 * @typedef {object} Swatch Its arrays run over the cells, row by row.
 * @property {Grid} grid
 * @property {Uint8Array} grey With a rim of one pixel, for the slopes.
 * @property {Float64Array} energy The mean squared slope along x, and along y.
 * @property {Flags} known In the frame, and not masked out.
 * @property {Flags} detailed
 * @property {Float64Array} colours The logarithms of the mean red, green and blue.
 * @property {Float64Array} rim Likewise, but a cell at the edge has those of a narrow line just inside the print.
 * @property {Hue[]} hues
 */

/**
 * Returns the grid for a picture whose print is `sidePx` across in the frame.
 * @param {Size} picture
 * @param {number} sidePx
 * @returns {Grid}
 */
export function gridFor({ width, height }, sidePx) {
  const columns = Math.round(Math.sqrt((CELLS * width) / height));
  const cell = CELL_SIDES.find((side) => side * Math.sqrt(CELLS) <= sidePx) ?? Math.min(...CELL_SIDES);
  return { columns, rows: Math.round(CELLS / columns), cell };
}

/**
 * Returns what lies where a homography puts the unit square, in pixels of a pyramid's level 0.
 * @param {(level: number) => Grey} levels
 * @param {Colour} colour It and the mask show the same as the pyramid, at any size.
 * @param {Matrix} fromSquare
 * @param {Grid} grid
 * @param {Grey | null} mask
 * @returns {Swatch}
 */
export function swatchOf(levels, colour, fromSquare, grid, mask) {
  const { columns, rows, cell } = grid;
  const { width, height } = levels(0);
  const depth = (fromSquare[6] + fromSquare[7]) / 2 + fromSquare[8];
  const step = Math.sqrt(Math.abs(determinant(fromSquare) / depth ** 3 / (rows * columns))) / cell;
  const halvings = Math.log2(Math.max(Math.min(step, width / 16, height / 16), 1)) | 0;

  /** @type {(perCell: number, inset: number) => Matrix} */
  const fromPixels = (perCell, inset) => {
    const [x, y] = [1 / (columns * perCell), 1 / (rows * perCell)];
    return product(fromSquare, scaling(x, y, (inset + 0.5) * x, (inset + 0.5) * y));
  };
  /** @type {(picture: Colour, channels: number) => Uint8Array} */
  const dotsOf = (picture, channels) => {
    const h = product(scaling(picture.width / width, picture.height / height), fromPixels(DOTS, 0));
    return warp(picture, h, { width: columns * DOTS, height: rows * DOTS }, channels);
  };
  const inner = { width: columns * cell - 2 * MARGIN, height: rows * cell - 2 * MARGIN };
  const toLevel = scaling(0.5 ** halvings, 0.5 ** halvings);
  const grey = softened(warp(levels(halvings), product(toLevel, fromPixels(cell, MARGIN)), inner, 1), inner);

  const h = fromPixels(1, 0);
  const known = flags(rows * columns, (n) => {
    const [i, j] = [n % columns, (n / columns) | 0];
    const w = h[6] * i + h[7] * j + h[8];
    const [x, y] = [(h[0] * i + h[1] * j + h[2]) / w, (h[3] * i + h[4] * j + h[5]) / w];
    return w > 0 && x >= 0 && x < width && y >= 0 && y < height;
  });
  if (mask) {
    dotsOf(mask, 1).forEach((value, n) => {
      if (value < 128) known[Math.floor(n / (columns * DOTS * DOTS)) * columns + (Math.floor(n / DOTS) % columns)] = 0;
    });
  }
  const energy = multiplySlopes(grey, grey, grid);
  const least = 4 * (NOISE + (FAINT * sum(energy)) / known.length);
  const detailed = flags(known.length, (n) => energy[2 * n] + energy[2 * n + 1] > least);
  return { grid, grey, energy, known, detailed, ...coloursOf(dotsOf(colour, 3), grid) };
}

/**
 * Returns each cell's mean product of two pictures' slopes, along x and along y.
 * @param {Uint8Array} a
 * @param {Uint8Array} b
 * @param {Grid} grid
 */
export function multiplySlopes(a, b, { columns, rows, cell }) {
  const [means, width] = [new Float64Array(2 * rows * columns), columns * cell + 2];
  for (let row = 0, to = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      let alongX = 0;
      let alongY = 0;
      for (let y = row * cell + 1; y <= (row + 1) * cell; y++) {
        for (let at = y * width + column * cell + 1, end = at + cell; at < end; at++) {
          alongX += Math.imul(a[at + 1] - a[at - 1], b[at + 1] - b[at - 1]);
          alongY += Math.imul(a[at + width] - a[at - width], b[at + width] - b[at - width]);
        }
      }
      means[to++] = alongX / (cell * cell);
      means[to++] = alongY / (cell * cell);
    }
  }
  return means;
}

/**
 * Returns the inner part of a swatch blurred, with its edge repeated over the margin and the rim.
 * @param {Uint8Array} inner
 * @param {Size} size
 */
function softened(inner, { width, height }) {
  const pad = MARGIN + 1;
  const out = new Uint8Array((width + 2 * pad) * (height + 2 * pad));
  const line = new Int32Array(width + 2 * pad + 4);
  for (let y = -pad, to = 0; y < height + pad; y++) {
    const [a, b, c, d, e] = [-2, -1, 0, 1, 2].map((dy) => clamp(y + dy, 0, height - 1) * width);
    for (let x = 0; x < width; x++) {
      line[x + pad + 2] =
        FAR * (inner[a + x] + inner[e + x]) + NEAR * (inner[b + x] + inner[d + x]) + CENTRE * inner[c + x];
    }
    line.fill(line[pad + 2], 0, pad + 2).fill(line[width + pad + 1], width + pad + 2);
    for (let x = 0; x < width + 2 * pad; x++) {
      out[to++] =
        (FAR * (line[x] + line[x + 4]) + NEAR * (line[x + 1] + line[x + 3]) + CENTRE * line[x + 2] + 32768) >> 16;
    }
  }
  return out;
}

/**
 * @param {Uint8Array} dots
 * @param {Grid} grid
 */
function coloursOf(dots, { columns, rows }) {
  /** @type {(left: number, top: number, across: number, down: number, channel: number) => number} */
  const logMean = (left, top, across, down, channel) => {
    let total = 0;
    for (let y = top; y < top + down; y++) {
      for (let x = left; x < left + across; x++) total += dots[3 * (y * columns * DOTS + x) + channel];
    }
    return Math.log(total / (across * down) + DARK);
  };
  const [colours, rim] = [new Float64Array(3 * rows * columns), new Float64Array(3 * rows * columns)];
  /** @type {Hue[]} */
  const hues = [];
  for (let j = 0, to = 0; j < rows; j++) {
    for (let i = 0; i < columns; i++) {
      for (let channel = 0; channel < 3; channel++, to++) {
        rim[to] = colours[to] = logMean(i * DOTS, j * DOTS, DOTS, DOTS, channel);
        if (i === 0 || i === columns - 1) rim[to] = logMean(i ? columns * DOTS - 2 : 1, j * DOTS, 1, DOTS, channel);
        else if (j === 0 || j === rows - 1) rim[to] = logMean(i * DOTS, j ? rows * DOTS - 2 : 1, DOTS, 1, channel);
      }
      const [red, green, blue] = [colours[to - 3], colours[to - 2], colours[to - 1]];
      hues.push([blue - (green + red) / 2, (Math.sqrt(3) / 2) * (green - red)]);
    }
  }
  return { colours, rim, hues };
}

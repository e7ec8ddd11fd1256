// The places of a picture that are worth aligning.
/** @import {Grey} from "../../arrays.js" */
import { sortedBy } from "../../arrays.js";
import { reflect } from "../../features/filters.js";

const CELL = 8; // Each cell of this many pixels a side has at most one anchor.
const REACH = 3; // Of the window that the structure tensor is summed over.
const SPAN = CELL - 2 + 2 * REACH; // What the windows in a cell cover. The cell's rim keeps neighbours apart.
// Below this smaller eigenvalue, sensor noise outweighs the picture. The factor is cv2.cornerMinEigenVal's unit.
const MIN_TEXTURE = 1.5e-4 * (4 * (2 * REACH + 1) * 255) ** 2;

// A cell's summed-area tables of the slopes' products.
const [XX, XY, YY] = [0, 1, 2].map(() => new Int32Array((SPAN + 1) ** 2));

/**
 * Returns textured places, in such an order that the first few within any region are spread over it.
 * @param {Grey} grey Through `markKnown`.
 */
export function anchorsOf(grey) {
  const [columns, rows] = [Math.floor(grey.width / CELL), Math.floor(grey.height / CELL)];
  const [left, top] = [(grey.width % CELL) >> 1, (grey.height % CELL) >> 1];
  const slopes = slopesOf(grey);
  const candidates = [];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const { strength, x, y } = strongestIn(grey, slopes, left + column * CELL + 1, top + row * CELL + 1);
      if (strength > MIN_TEXTURE) candidates.push({ strength, x, y, row, column, rank: 0 });
    }
  }
  // An anchor ranks by the largest block of cells in which it is the strongest. Equals come in a scattered order.
  const anchors = sortedBy(candidates, ({ strength }) => -strength);
  for (let halvings = 1; Math.max(rows, columns) >> (halvings - 1); halvings++) {
    const taken = new Uint8Array(rows * columns);
    for (const anchor of anchors) {
      const block = (anchor.row >> halvings) * columns + (anchor.column >> halvings);
      if (!taken[block]) anchor.rank = halvings;
      taken[block] = 1;
    }
  }
  const ordered = sortedBy(anchors, ({ row, column, rank }) => ((row * 0.7548777 + column * 0.5698403) % 1) - rank);
  return ordered.flatMap(({ x, y }) => [x, y]);
}

/**
 * Returns Sobel's slopes along x and y, for each pixel in turn.
 * @param {Grey} grey
 */
function slopesOf({ data, width, height }) {
  const slopes = new Int16Array(2 * width * height);
  for (let y = 0, to = 0; y < height; y++) {
    const [a, b, c] = [reflect(y - 1, height) * width, y * width, reflect(y + 1, height) * width];
    for (let x = 0; x < width; x++) {
      const l = x > 0 ? x - 1 : 1;
      const r = x < width - 1 ? x + 1 : x - 1;
      slopes[to++] = data[a + r] - data[a + l] + 2 * (data[b + r] - data[b + l]) + data[c + r] - data[c + l];
      slopes[to++] = data[c + l] - data[a + l] + 2 * (data[c + x] - data[a + x]) + data[c + r] - data[a + r];
    }
  }
  return slopes;
}

/**
 * Returns the known pixel of a cell at which the structure tensor's smaller eigenvalue is the largest.
 * @param {Grey} grey
 * @param {Int16Array} slopes
 * @param {number} left
 * @param {number} top
 */
function strongestIn(grey, slopes, left, top) {
  for (let j = 0; j < SPAN; j++) {
    const row = reflect(top - REACH + j, grey.height) * grey.width;
    for (let i = 0, to = (j + 1) * (SPAN + 1) + 1, xx = 0, xy = 0, yy = 0; i < SPAN; i++, to++) {
      const at = 2 * (row + reflect(left - REACH + i, grey.width));
      XX[to] = XX[to - SPAN - 1] + (xx += Math.imul(slopes[at], slopes[at]));
      XY[to] = XY[to - SPAN - 1] + (xy += Math.imul(slopes[at], slopes[at + 1]));
      YY[to] = YY[to - SPAN - 1] + (yy += Math.imul(slopes[at + 1], slopes[at + 1]));
    }
  }
  let best = { strength: 0, x: left, y: top };
  for (let j = 0; j < CELL - 2; j++) {
    for (let i = 0, at = j * (SPAN + 1); i < CELL - 2; i++, at++) {
      const a = windowOf(XX, at) / 2;
      const b = windowOf(XY, at);
      const c = windowOf(YY, at) / 2;
      const strength = a + c - Math.sqrt((a - c) * (a - c) + b * b);
      if (strength > best.strength && isKnown(grey, left + i, top + j)) best = { strength, x: left + i, y: top + j };
    }
  }
  return best;
}

/** @type {(table: Int32Array, at: number) => number} */
const windowOf = (table, at) => {
  const side = 2 * REACH + 1;
  return table[at] - table[at + side] - table[at + side * (SPAN + 1)] + table[at + side * (SPAN + 2)];
};

/** @type {(grey: Grey, x: number, y: number) => number} Whether a pixel and all around it count. */
const isKnown = ({ data, width }, x, y) => {
  let known = 1;
  for (let at = (y - 1) * width + x; at <= (y + 1) * width + x; at += width)
    known &= data[at - 1] & data[at] & data[at + 1];
  return known;
};

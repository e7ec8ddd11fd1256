// The little linear algebra that a page needs.
/** @import {Matrix} from "../arrays.js" */

/** @param {Matrix[]} factors */
export function product(...factors) {
  return factors.reduce((a, b) => {
    const entries = [];
    for (let row = 0; row < 9; row += 3) {
      for (let i = 0; i < 3; i++) entries.push(a[row] * b[i] + a[row + 1] * b[3 + i] + a[row + 2] * b[6 + i]);
    }
    return entries;
  });
}

/** @type {(x: number, y: number, shiftX?: number, shiftY?: number) => Matrix} */
export const scaling = (x, y, shiftX = 0, shiftY = 0) => [x, 0, shiftX, 0, y, shiftY, 0, 0, 1];

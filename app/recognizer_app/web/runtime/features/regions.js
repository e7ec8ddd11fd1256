// Connected regions of a grid.
/** @import {Flags} from "../arrays.js" */

/**
 * Returns the regions of set cells that touch at a side or a corner, each as a list of indices.
 * @param {Flags} cells
 * @param {number} columns
 */
export function regionsOf(cells, columns) {
  const [left, rows, regions] = [cells.slice(), cells.length / columns, /** @type {number[][]} */ ([])];
  for (let first = left.indexOf(1); first >= 0; first = left.indexOf(1, first)) {
    const region = [first];
    left[first] = 0;
    for (const cell of region) {
      const column = cell % columns;
      const row = (cell / columns) | 0;
      for (let j = Math.max(row - 1, 0); j <= Math.min(row + 1, rows - 1); j++) {
        for (let i = Math.max(column - 1, 0); i <= Math.min(column + 1, columns - 1); i++) {
          if (left[j * columns + i]) region.push(j * columns + i);
          left[j * columns + i] = 0;
        }
      }
    }
    regions.push(region);
  }
  return regions;
}

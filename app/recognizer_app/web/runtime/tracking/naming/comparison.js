// Rectified images, their comparison cell by cell, and the cells' votes between two pictures.
/** @import {Comparison, Pyramid, Rectified} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
import { Cell, CELL_SIDES, CELLS, compare, countVotes, rectify, Verdict } from "../../kernels.js";
import { zeros } from "../../wasm.js";

/** @typedef {{rows: number, columns: number, cell: number}} Grid */

/** @type {(width: number, height: number, sidePx: number, inView: number) => Grid} */
export function gridFor(width, height, sidePx, inView) {
  const columns = Math.round(Math.sqrt(((CELLS / inView) * width) / height));
  const cell = Math.max(CELL_SIDES[0], ...CELL_SIDES.filter((side) => side * Math.sqrt(CELLS) <= sidePx));
  return { rows: Math.round(CELLS / inView / columns), columns, cell };
}

/** @type {(source: Pyramid, mesh: Tensor, grid: Grid, masked: boolean) => Rectified} */
export function rectified(source, mesh, { rows, columns, cell }, masked) {
  const made = { grey: zeros(Uint8Array, rows * cell + 2, columns * cell + 2), cells: zeros(Cell, rows, columns) };
  rectify(source, mesh, masked, made);
  return made;
}

/** @type {(expected: Rectified, seen: Rectified) => Comparison} */
export function compared(expected, seen) {
  const verdicts = zeros(Verdict, ...seen.cells.shape);
  const [fit, overlap, misfit] = compare(expected, seen, verdicts);
  return { expected, seen, verdicts, fit, overlap, misfit };
}

/** @type {(comparison: Comparison) => number} */
export const cellCount = ({ verdicts: { shape } }) => shape[0] * shape[1];

/**
 * @param {Comparison} comparison
 * @param {Comparison} other Of the same print.
 */
export function vote(comparison, other) {
  const [differing, own, rival, winner] = countVotes(comparison, other);
  return { differing, own, rival, winner };
}

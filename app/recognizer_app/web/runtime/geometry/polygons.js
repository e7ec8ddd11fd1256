// Convex polygons.
/** @import {Points} from "../arrays.js" */
import { range, sum } from "../arrays.js";

/** @type {(xy: Points) => number[][]} */
export const pairsOf = (xy) => range(xy.length / 2).map((i) => [xy[2 * i], xy[2 * i + 1]]);

/** @param {Points} xy */
export function centreOf(xy) {
  const points = pairsOf(xy);
  return [0, 1].map((axis) => sum(points.map((point) => point[axis])) / points.length);
}

/**
 * Returns the area of the points' convex hull, which Andrew's monotone chain finds.
 * @param {Points} xy
 */
export function hullArea(xy) {
  const points = pairsOf(xy).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let area = 0;
  for (const side of [points, [...points].reverse()]) {
    /** @type {number[][]} */
    const chain = [];
    for (const point of side) {
      while (chain.length > 1 && turn(chain[chain.length - 2], chain[chain.length - 1], point) <= 0) chain.pop();
      chain.push(point);
    }
    for (let i = 1; i < chain.length; i++) area += turn([0, 0], chain[i - 1], chain[i]) / 2;
  }
  return area;
}

/**
 * Returns whether two clockwise convex polygons overlap, which they do unless an edge of one parts them.
 * @param {Points} one
 * @param {Points} other
 */
export function overlap(one, other) {
  /** @type {(a: number[][], b: number[][]) => boolean} */
  const parts = (a, b) => a.some((from, i) => b.every((point) => turn(from, a[(i + 1) % a.length], point) <= 0));
  return !parts(pairsOf(one), pairsOf(other)) && !parts(pairsOf(other), pairsOf(one));
}

/** @type {(a: number[], b: number[], c: number[]) => number} Twice the signed area of a triangle. */
const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

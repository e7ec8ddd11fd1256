// The polygons round what is drawn, in the frame.
/** @import {Mesh} from "../../runtime/drawing/meshes.js" */
import { range, sortedBy } from "../../runtime/arrays.js";
import { NODE } from "../../runtime/drawing/meshes.js";

const NEAREST = 0.02; // Of the greatest depth. What is nearer than that is far off the screen, or behind the camera.

/**
 * Returns the polygon round what faces the camera of a mesh.
 * @param {Mesh} mesh
 */
export function rimOf({ nodes, rows, columns }) {
  const across = columns + 1;
  const half = [...range(columns), ...range(rows).map((row) => row * across + columns)];
  const numbers = [...half, ...half.map((number) => (rows + 1) * across - 1 - number)];
  const points = numbers.map((n) => [...nodes.subarray(NODE * n, NODE * n + 3)]).filter(([x]) => Number.isFinite(x));
  const near = NEAREST * Math.max(...points.map(([, , depth]) => depth));
  const inFront = points.flatMap((point, i) => {
    const next = points[(i + 1) % points.length];
    const share = (near - point[2]) / (next[2] - point[2]);
    const crossing = share > 0 && share < 1 ? [point.map((part, k) => part + share * (next[k] - part))] : [];
    return point[2] >= near ? [point, ...crossing] : crossing;
  });
  return near > 0 ? inFront.map(([x, y, depth]) => [x / depth, y / depth]) : [];
}

/**
 * Returns the convex hull, by Andrew's monotone chain.
 * @param {number[][]} points
 */
export function hullOf(points) {
  const chain = (/** @type {number[][]} */ ordered) => {
    /** @type {number[][]} */
    const kept = [];
    for (const [x, y] of ordered) {
      for (; kept.length > 1; kept.pop()) {
        const [[ax, ay], [bx, by]] = kept.slice(-2);
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
      }
      kept.push([x, y]);
    }
    return kept.slice(0, -1);
  };
  const ordered = sortedBy(
    sortedBy(points, ([, y]) => y),
    ([x]) => x,
  );
  return [...chain(ordered), ...chain(ordered.reverse())];
}

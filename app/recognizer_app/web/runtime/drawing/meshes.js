// Where a layer's box lies in the frame: on its panel, and on the surface that carries on past that.
/** @import {Tensor} from "../wasm.js" */
/** @import {Panel} from "./panels.js" */
import { clamp, range } from "../arrays.js";
import { FLAT, KNOTS, projectAll, SOLID } from "../kernels.js";
import { isBent, isFlat, isPosed } from "../tracking/warp.js";
import { vector, zeros } from "../wasm.js";

export const BLEED = 0.01; // Beyond an edge, as a share of the print, so that none of that peeps out.
export const NODE = 5; // A node's numbers: x and y in the frame, each times its depth; that depth; and u and v.
const [BEND_BLEED, MAX_BEND_BLEED] = [0.7, 0.03]; // A bend is least sure at its rim. It adds this share of its waviness.
export const AT_EDGE = 0.0015; // A side so near to an edge is meant to lie on it, as three times 0.333 is.
const SHEET_QUADS = 24; // Across a bent print,
const MAX_QUADS = 48; // and at most across a layer.
const LABEL_ROWS = 4;
const QUAD_ANGLE = Math.PI / 48; // Round a label. Its rim is then within a pixel of its polygon.
const INSIDE_HORIZON = 0.999; // On the horizon itself, a node would count as facing away.

/** @typedef {{rows: number, columns: number, nodes: Float32Array}} Mesh A node that faces away has NaN. */

/**
 * Returns a box's left, top, right and bottom. Where it ends on the print's edges, it goes past them and their streak.
 * @type {(box: number[], panel: Panel, streak?: number[]) => number[]}
 */
export function bled([left, top, width, height], { turn, warp }, streak = [0, 0]) {
  const bleed = BLEED + (isBent(warp) ? Math.min(BEND_BLEED * waviness(warp), MAX_BEND_BLEED) : 0);
  return [left, top, left + width, top + height].map((side, i) => {
    const [edge, outwards] = i < 2 ? [0, -1] : [1, 1];
    if (Math.abs(side - edge) > AT_EDGE) return side;
    return i % 2 || turn > 1 ? edge + outwards * (bleed + Math.abs(streak[i % 2]) / 2) : edge;
  });
}

/**
 * Returns the root mean square of a bend's second differences from knot to knot.
 * @param {Tensor} warp
 */
function waviness({ data }) {
  let sum = 0;
  for (let i = 0; i < 2 * KNOTS * KNOTS; i++) {
    for (const step of [2, 2 * KNOTS]) {
      const [at, place] = [FLAT + i, Math.floor(i / step) % KNOTS];
      if (place > 0 && place < KNOTS - 1) sum += (data[at - step] - 2 * data[at] + data[at + step]) ** 2;
    }
  }
  return Math.sqrt(sum / (4 * KNOTS * (KNOTS - 2)));
}

/**
 * Returns the pieces that are seen of the area between four sides, and of their streak. A label may have none, or two.
 * @type {(sides: number[], panel: Panel, streak: number[]) => Mesh[]}
 */
export function meshesOf(sides, { warp, size, turn }, streak) {
  const [left, top, right, bottom] = sides.map((side, i) => side + (i < 2 ? -0.5 : 0.5) * Math.abs(streak[i % 2]));
  if (isFlat(warp)) return [plane(warp, [left, right], [top, bottom])];
  if (!isPosed(warp)) {
    return [lattice(warp, steps(left, right, SHEET_QUADS), steps(top, bottom, SHEET_QUADS))];
  }
  const wider = vector(warp.data); // A label reaches as far past its horizon as past its top.
  for (const radius of [SOLID, SOLID + 1]) wider.data[radius] += BLEED * size[1];
  const perShare = warp.data[SOLID + 3] / QUAD_ANGLE;
  const spare = Math.max(right - left - turn, 0) / 2; // It goes round only once.
  return facingArcs(wider, left + spare, right - spare).map(([from, to]) =>
    lattice(wider, steps(from, to, perShare), steps(top, bottom, LABEL_ROWS)),
  );
}

/** @type {(from: number, to: number, perShare: number) => number[]} */
function steps(from, to, perShare) {
  const quads = clamp(Math.ceil((to - from) * perShare), 1, MAX_QUADS);
  return range(quads + 1).map((i) => from + ((to - from) * i) / quads);
}

/**
 * One quad is exact, even where it reaches behind the camera, since its nodes keep their depths.
 * @type {(warp: Tensor, us: number[], vs: number[]) => Mesh}
 */
function plane({ data: h }, us, vs) {
  const node = (/** @type {number} */ u, /** @type {number} */ v) => [
    ...[0, 3, 6].map((row) => h[row] * u + h[row + 1] * v + h[row + 2]),
    ...[u, v],
  ];
  return { rows: 1, columns: 1, nodes: Float32Array.from(vs.flatMap((v) => us.flatMap((u) => node(u, v)))) };
}

/** @type {(warp: Tensor, us: number[], vs: number[]) => Mesh} */
function lattice(warp, us, vs) {
  const count = us.length * vs.length;
  const [xy, nodes] = [zeros(Float64Array, count, 2), new Float32Array(NODE * count)];
  const { data } = xy;
  for (let i = 0; i < count; i++) {
    nodes[NODE * i + 2] = 1;
    nodes[NODE * i + 3] = data[2 * i] = us[i % us.length];
    nodes[NODE * i + 4] = data[2 * i + 1] = vs[Math.floor(i / us.length)];
  }
  projectAll(warp, xy);
  for (let i = 0; i < count; i++) {
    nodes[NODE * i] = data[2 * i];
    nodes[NODE * i + 1] = data[2 * i + 1];
  }
  return { rows: vs.length - 1, columns: us.length - 1, nodes };
}

/**
 * Returns the stretches of u between `left` and `right` in which a cone faces the camera, as `facing_arc` has it.
 * @type {(warp: Tensor, left: number, right: number) => number[][]}
 */
function facingArcs({ data: p }, left, right) {
  const [top, bottom, height, wrap] = p.subarray(SOLID);
  const [x, y, z] = range(3).map((i) => -(p[i] * p[3] + p[4 + i] * p[7] + p[8 + i] * p[11])); // The eye.
  const cosine = (top + (bottom - top) * (y / height + 0.5)) / Math.hypot(x, z);
  const [middle, reach] = [Math.atan2(x, -z) / wrap + 0.5, (INSIDE_HORIZON * Math.acos(clamp(cosine, -1, 1))) / wrap];
  const turn = (2 * Math.PI) / wrap;
  const arcs = [];
  for (let at = middle + turn * Math.ceil((left - middle - reach) / turn); at - reach < right; at += turn) {
    arcs.push([Math.max(at - reach, left), Math.min(at + reach, right)]);
  }
  return arcs;
}

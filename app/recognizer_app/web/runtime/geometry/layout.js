// A shape with its artwork, from the fields of a model's file. Impossible ones raise a RangeError.
/** @import {Tensor} from "../wasm.js" */
import { faceRegion, FACES, unrolledSize } from "../kernels.js";
import { LONGEST_M, MAX_FAN, MAX_FRAME_SIDE, SHORTEST_M, WHOLE_TURN } from "../kernels.js";
import { MIN_IN_VIEW, shareInView } from "../kernels.js";
import { vector } from "../wasm.js";

/** @typedef {{kind: "cylinder" | "cone" | "box"} & Record<string, number | string>} Shape As in the JSON record. */
/** @typedef {{shape: Shape, solid: Tensor, extent: number[], fan: Tensor, faces: Map<string, number[]>}} Layout */

const LENGTHS = new Map([
  ["cylinder", ["diameter_m", "diameter_m"]],
  ["cone", ["top_diameter_m", "bottom_diameter_m"]],
  ["box", ["width_m", "height_m", "depth_m"]],
]);

/**
 * @param {Shape} shape
 * @param {number[]} printSize
 * @param {unknown} fan
 * @param {object} faces
 * @returns {Layout}
 */
export function layoutOf(shape, [width, height], fan, faces) {
  const [names, sizes] = [LENGTHS.get(shape.kind) ?? [], new Map(Object.entries(faces))];
  const lengths = /** @type {number[]} */ (names.map((name) => shape[name]));
  const [[a, b, c], isBox] = [lengths, shape.kind === "box"];
  const turns = width / ((Math.PI * (a + b)) / 2);
  const possible =
    names.length &&
    Object.keys(shape).length === new Set(names).size + 1 &&
    areNumbers(lengths, names.length, SHORTEST_M, LONGEST_M) &&
    (isBox ? width === a && sizes.size : turns <= 1 + WHOLE_TURN && !sizes.size) &&
    (fan === null || (areNumbers(fan, 3, -MAX_FAN, MAX_FAN) && !isBox && a !== b && fan[2] > 0)) &&
    [...sizes].every(([face, size]) => FACES.includes(face) && areNumbers(size, 2, 1, MAX_FRAME_SIDE));
  if (!possible) throw new RangeError("its shape is impossible");
  const solid = isBox ? [a, b, c, 0] : [a / 2, b / 2, height, 2 * Math.PI * (turns > 1 - WHOLE_TURN ? 1 : turns)];
  if (shareInView(vector(solid)) < MIN_IN_VIEW) throw new RangeError("the box is too long and narrow");
  const extent = isBox ? lengths : [Math.max(a, b), height, Math.max(a, b)];
  return { shape, solid: vector(solid), extent, fan: vector(fan ?? []), faces: sizes };
}

/**
 * Returns a box's face as left, top, width and height, in shares of the unrolled picture.
 * @type {(layout: Layout, face: string) => number[]}
 */
export const regionOf = ({ solid }, face) => faceRegion(solid, FACES.indexOf(face));

/**
 * Returns where a pixel of a sheet's or a label's picture lies on the unit square.
 * @type {(model: {size: number[], layout: Layout | null}, xy: number[]) => number[]}
 */
export function onSquare({ size, layout }, xy) {
  if (!layout?.fan.data.length) return xy.map((at, i) => (at + 0.5) / size[i]);
  const [[top, bottom, , wrap], fan] = [layout.solid.data, layout.fan.data];
  const taper = (top - bottom) / unrolledSize(layout.solid)[1];
  const [x, y] = xy.map((at, i) => ((at - fan[i]) / fan[2]) * taper);
  return [Math.atan2(x, -y) / (wrap * taper) + 0.5, (top - Math.hypot(x, y)) / (top - bottom)];
}

/**
 * @param {unknown} given
 * @param {number} count
 * @param {number} least
 * @param {number} most
 * @returns {given is number[]}
 */
function areNumbers(given, count, least, most) {
  const within = (/** @type {unknown} */ n) => typeof n === "number" && n >= least && n <= most;
  return Array.isArray(given) && given.length === count && given.every(within);
}

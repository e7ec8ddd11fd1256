// The parts of a sighting that each take pictures: a sheet, a label, or the faces of a box.
/** @import {Appearance} from "../targets/model.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
import { sortedBy } from "../arrays.js";
import { regionOf } from "../geometry/layout.js";
import { FACES, faceWarp, FLAT, unrolledSize } from "../kernels.js";
import { placementOf } from "../tracking/sighting.js";
import { zeros } from "../wasm.js";

const GRAZING = 3; // A shortening of about 70 degrees.

/**
 * @typedef {object} Panel
 * @property {string} key The same from frame to frame.
 * @property {Appearance} model
 * @property {Tensor} warp
 * @property {number[]} size Unrolled, in the model's units.
 * @property {number[]} region Its left, top, width and height, in shares of the model's picture.
 * @property {string | null} face Of a box.
 * @property {boolean} isPrinted
 * @property {number} turn The way round a can or a cup, in widths of its label: 1 if that is closed. Else Infinity.
 */

/**
 * Returns whether it is a box's face that is seen from far to one side.
 * @param {Panel} panel
 */
export function isGrazing({ face, size, warp: { data: h } }) {
  if (!face) return false;
  const [x, y, depth] = [0, 3, 6].map((row) => (h[row] + h[row + 1]) / 2 + h[row + 2]);
  const [a, b, c, d] = [x, y].flatMap((at, i) => size.map((side, j) => (h[3 * i + j] * depth - at * h[6 + j]) / side));
  return a * a + b * b + c * c + d * d > (GRAZING + 1 / GRAZING) * Math.abs(a * d - b * c);
}

/**
 * Returns those that face the camera, with `sighting.face` last.
 * @type {(sighting: Sighting) => Panel[]}
 */
export function panelsOf(sighting) {
  const { model, warp } = placementOf(sighting);
  const { layout } = model;
  const size = layout ? unrolledSize(layout.solid) : model.printSize;
  const turn = (2 * Math.PI) / (layout?.solid.data[3] ?? 0);
  const whole = {
    key: `${sighting.id}`,
    model,
    warp,
    size,
    region: [0, 0, 1, 1],
    face: null,
    isPrinted: true,
    turn,
  };
  if (!layout?.faces.size) return [whole];
  return sortedBy(FACES, (face) => Number(face === sighting.face)).flatMap((face) => {
    const flat = zeros(Float64Array, FLAT);
    if (!faceWarp(warp, FACES.indexOf(face), flat)) return [];
    const [region, isPrinted] = [regionOf(layout, face), layout.faces.has(face)];
    const own = size.map((side, i) => side * region[2 + i]);
    return [{ ...whole, key: `${sighting.id} ${face}`, warp: flat, size: own, region, face, isPrinted }];
  });
}

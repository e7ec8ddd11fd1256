// The parts of a sighting that each take one picture: a sheet, a label, or the printed faces of a box.
/** @import {Model} from "../targets/model.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
import { sortedBy } from "../arrays.js";
import { regionOf } from "../geometry/layout.js";
import { FACES, faceWarp, FLAT, unrolledSize } from "../kernels.js";
import { placementOf } from "../tracking/sighting.js";
import { zeros } from "../wasm.js";

/**
 * @typedef {object} Panel
 * @property {string} key The same from frame to frame.
 * @property {Model} model
 * @property {Tensor} warp
 * @property {number[]} size Unrolled, in the model's units.
 * @property {number[]} region Its left, top, width and height, in shares of the model's picture.
 * @property {boolean} isClosed Whether it is a label that goes all the way round.
 */

/**
 * Returns those that face the camera, with `sighting.face` last.
 * @type {(sighting: Sighting) => Panel[]}
 */
export function panelsOf(sighting) {
  const { model, warp } = placementOf(sighting);
  const { layout } = model;
  const size = layout ? unrolledSize(layout.solid) : model.printSize;
  const isClosed = layout?.solid.data[3] === 2 * Math.PI;
  if (!layout?.faces.size) return [{ key: `${sighting.id}`, model, warp, size, region: [0, 0, 1, 1], isClosed }];
  return sortedBy(layout.faces.keys(), (face) => Number(face === sighting.face)).flatMap((face) => {
    const [flat, region] = [zeros(Float64Array, FLAT), regionOf(layout, face)];
    const own = size.map((side, i) => side * region[2 + i]);
    const panel = { key: `${sighting.id} ${face}`, model, warp: flat, size: own, region, isClosed };
    return faceWarp(warp, FACES.indexOf(face), flat) ? [panel] : [];
  });
}

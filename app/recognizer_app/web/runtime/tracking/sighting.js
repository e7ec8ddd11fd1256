// What the detector and the tracker report: the fields of the JSON record, which docs/reference/streams.md describes.
/** @import {Appearance} from "../targets/model.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Alignment} from "./naming/instance.js" */
/** @import {Reference} from "./reference.js" */
import { range } from "../arrays.js";
import { InputError } from "../errors.js";
import { onSquare } from "../geometry/layout.js";
import { poseRecord } from "../geometry/pose.js";
import { FACES, fullestFace, MAX_OUTLINE, MESH_CELLS, reportSheet, reportSolid, traceOutline } from "../kernels.js";
import { faceWarp, FLAT, projectAll } from "../kernels.js";
import { rowsOf, zeros } from "../wasm.js";
import { isBent, isFlat, meshOf } from "./warp.js";

/** @type {WeakMap<object, {model: Appearance, warp: Tensor}>} Kept here, as a sighting is plain data that can be posted. */
const placements = new WeakMap();

/** @typedef {ReturnType<typeof sightingOf>} Sighting */

/**
 * Returns an alignment in the user's terms.
 * @param {{reference: Reference, alignment: Alignment}} print
 * @param {number} id
 * @param {Tensor} [pose]
 * @param {Tensor} [smoothed]
 */
export function sightingOf({ reference: { model }, alignment }, id, tracked = false, pose, smoothed) {
  const [{ warp, patches }, homography, corners] = [alignment, zeros(Float64Array, 3, 3), zeros(Float64Array, 4, 2)];
  const face = model.layout?.faces.size ? FACES[fullestFace(warp, patches)] : null;
  const [width, height] = (face && model.layout?.faces.get(face)) || model.size;
  if (model.layout)
    reportSolid(warp, patches, FACES.indexOf(face ?? "front"), model.layout.fan, width, height, homography, corners);
  else reportSheet(warp, patches, width, height, homography, corners, zeros(Float64Array, 2, patches.shape[0], 2));
  const sighting = {
    name: model.name,
    id,
    corners: listed(corners),
    homography: listed(homography),
    outline: outlineOf(warp),
    shape: model.shape,
    face,
    mesh: isBent(warp) ? listedMesh(warp) : null,
    confidence: alignment.share,
    tracked,
    size: [...model.printSize],
    units: model.units,
    pose: pose ? poseRecord(pose.data) : null,
    smoothed_pose: smoothed ? poseRecord(smoothed.data) : null,
  };
  placements.set(sighting, { model, warp });
  return sighting;
}

/** @param {Sighting} sighting */
export function placementOf(sighting) {
  const placement = placements.get(sighting);
  if (!placement) throw new InputError("expected a sighting as a detector or a tracker gave it, and not a copy");
  return placement;
}

/**
 * Returns where pixels of a target's picture lie in the frame, or null for each that faces away.
 * @param {Sighting} sighting
 * @param {number[][]} points
 * @param {string | null} [face] Of a box: the one whose picture is meant, or else the front.
 */
export function toFrame(sighting, points, face) {
  let { model, warp } = placementOf(sighting);
  if (!Array.isArray(points) || !points.every((xy) => Array.isArray(xy) && xy.length === 2)) {
    throw new InputError("expected a list of points, each as [x, y]");
  }
  if (model.layout?.faces.size) {
    const [{ faces }, flat] = [model.layout, zeros(Float64Array, FLAT)];
    const size = faces.get((face ??= "front"));
    if (!size) throw new InputError(`the box has no picture of a face ${face}; it has ${[...faces.keys()].join(", ")}`);
    if (!faceWarp(warp, FACES.indexOf(face), flat)) return points.map(() => null);
    [model, warp] = [{ ...model, size, layout: null }, flat];
  } else if (face) throw new InputError(`${model.name} is no box, so it has no face ${face}`);
  const xy = zeros(Float64Array, points.length, 2);
  xy.data.set(points.flatMap((point) => onSquare(model, point)));
  projectAll(warp, xy);
  return listed(xy).map((point) => (Number.isNaN(point[0]) ? null : point));
}

/** @param {Tensor} warp */
function outlineOf(warp) {
  const straight = isFlat(warp) && meshOf(warp, { rows: 1, columns: 1 }).data.every(Number.isFinite);
  const xy = zeros(Float64Array, straight ? 4 : MAX_OUTLINE, 2);
  return listed(rowsOf(xy, traceOutline(warp, xy)));
}

/** @param {Tensor} warp */
function listedMesh(warp) {
  const [{ data }, side] = [meshOf(warp, { rows: MESH_CELLS, columns: MESH_CELLS }), MESH_CELLS + 1];
  const point = (/** @type {number} */ k) => (Number.isNaN(data[2 * k]) ? null : [data[2 * k], data[2 * k + 1]]);
  return range(side).map((row) => range(side).map((column) => point(row * side + column)));
}

/** @type {(matrix: Tensor) => number[][]} */
const listed = ({ data, shape: [rows, n] }) => range(rows).map((row) => [...data.subarray(row * n, row * n + n)]);

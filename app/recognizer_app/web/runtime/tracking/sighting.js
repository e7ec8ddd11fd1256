// What the detector and the tracker report: the fields of the JSON record, which docs/streams.md describes.
/** @import {Tensor} from "../wasm.js" */
/** @import {Alignment} from "./naming/instance.js" */
/** @import {Reference} from "./reference.js" */
import { range } from "../arrays.js";
import { product, scaling } from "../geometry/matrices.js";
import { poseRecord } from "../geometry/pose.js";
import { FACES, fullestFace, MAX_OUTLINE, MESH_CELLS, reportSheet, reportSolid, traceOutline } from "../kernels.js";
import { rowsOf, zeros } from "../wasm.js";
import { isBent, isFlat, meshOf } from "./warp.js";

/** @type {WeakMap<object, Tensor>} A sighting is plain data, which can be posted, so its warp is kept here. */
const warps = new WeakMap();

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
  warps.set(sighting, warp);
  return sighting;
}

/** @type {(sighting: Sighting) => Tensor} */
export const warpOf = (sighting) => /** @type {Tensor} */ (warps.get(sighting));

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

/**
 * Returns the homography from the unit square to a print's outline.
 * @param {Sighting} sighting
 * @param {number[]} size The model's.
 */
export function frameFromSquare({ homography }, [width, height]) {
  return product(homography.flat(), scaling(width, height, -0.5, -0.5));
}

// What the detector and the tracker report: the fields of the JSON record, which docs/streams.md describes.
/** @import {Pose} from "../geometry/pose.js" */
/** @import {Alignment} from "./align/alignment.js" */
/** @import {Reference} from "./align/reference.js" */
import { transform } from "../geometry/homography.js";
import { product, scaling } from "../geometry/matrices.js";
import { pairsOf } from "../geometry/polygons.js";
import { poseRecord } from "../geometry/pose.js";

/** @typedef {ReturnType<typeof sightingOf>} Sighting */

/**
 * Returns an alignment in the user's terms.
 * @param {{reference: Reference, alignment: Alignment}} print
 * @param {number} id
 * @param {{tracked?: boolean, pose?: Pose | null, smoothed?: Pose | null}} past
 */
export function sightingOf({ reference, alignment }, id, { tracked = false, pose, smoothed } = {}) {
  const unscaled = product(alignment.frameFromReference, reference.fromPicture);
  const h = unscaled.map((entry) => entry / (Math.abs(unscaled[8]) || 1)); // The sign tells what is in front.
  return {
    name: reference.model.name,
    id,
    corners: pairsOf(transform(alignment.frameFromReference, reference.corners)),
    homography: [h.slice(0, 3), h.slice(3, 6), h.slice(6)],
    confidence: alignment.share,
    tracked,
    size: [...reference.model.printSize],
    units: reference.model.units,
    pose: pose ? poseRecord(pose) : null,
    smoothed_pose: smoothed ? poseRecord(smoothed) : null,
  };
}

/**
 * Returns the homography from the unit square to a print's outline.
 * @param {Sighting} sighting
 * @param {number[]} size The model's.
 */
export function frameFromSquare({ homography }, [width, height]) {
  return product(homography.flat(), scaling(width, height, -0.5, -0.5));
}

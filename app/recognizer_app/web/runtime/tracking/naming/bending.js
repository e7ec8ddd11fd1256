// Whether a print is bent. A bend has to earn its freedom: it must explain patches that lie far off the plane.
/** @import {Pyramid} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Instance} from "./instance.js" */
import { BENDS, BENT_SHARES, FLAT, NEAR_RADIUS, offPlane, startsToBend, SUSPECT } from "../../kernels.js";
import { BEYOND_DOUBT } from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { isFlat, loosened } from "../warp.js";
import { instanceAt } from "./instance.js";

/**
 * Returns the instance of a print that is clearly bent, from a rough warp.
 * @type {(reference: Reference, frame: Pyramid, start: Tensor) => Instance | null}
 */
export function bentAt(reference, frame, start) {
  const prior = { missPx: Infinity, maxRadius: NEAR_RADIUS, share: BENT_SHARES[1] };
  const found = instanceAt(reference, frame, start, prior);
  const least = reference.twoToned ? BEYOND_DOUBT : BENT_SHARES[0];
  return found && found.alignment.share >= least && flattened(found).bend > BENDS[0] ? found : null;
}

/**
 * Returns an instance as it is, or bent if it was flat, or flat if it was bent: whichever its patches call for.
 * @param {Instance} found
 */
export function asItLies(found, suspect = false) {
  const { reference, frame, alignment } = found;
  if (!isFlat(alignment.warp)) {
    const { flat, bend } = flattened(found);
    return (bend < BENDS[1] && instanceAt(reference, frame, flat)) || found;
  }
  if (!suspect && alignment.strays < SUSPECT[0] && alignment.share >= SUSPECT[1]) return found;
  const start = loosened(alignment.warp);
  if (!startsToBend(reference.picture, frame, alignment.scale, alignment.side, start)) return found;
  const bent = bentAt(reference, frame, start);
  return bent && bent.alignment.share > alignment.share ? bent : found;
}

/** @param {Instance} bent */
function flattened({ alignment: { warp, patches, side } }) {
  const flat = zeros(Float64Array, FLAT);
  return { flat, bend: offPlane(warp, patches, flat) / side };
}

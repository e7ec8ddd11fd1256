// Whether a print is bent. A bend has to earn its freedom: it must explain patches that lie far off the plane.
/** @import {Pyramid} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Instance} from "./instance.js" */
import { BEND_GAIN, BENDS, BENT_SHARES, BEYOND_DOUBT, FLAT, flatten, NEAR_RADIUS, SHARP } from "../../kernels.js";
import { MAX_PATCHES, MIN_BEND_PX, probeBend, shiftBetween } from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { bendable, isBent, isPosed, loosened, turned } from "../warp.js";
import { beats, instanceAt } from "./instance.js";

const SEARCHING = { missPx: Infinity, maxRadius: NEAR_RADIUS, share: BENT_SHARES[1] };

/**
 * Returns the instance of a print that is clearly bent, from a rough warp.
 * @type {(reference: Reference, frame: Pyramid, start: Tensor) => Instance | null}
 */
export function bentAt(reference, frame, start) {
  let found = instanceAt(reference, frame, start, { maxRadius: NEAR_RADIUS, share: BENT_SHARES[0] });
  while (found && found.alignment.share < BENT_SHARES[1] && apart(found, flattened(found)) > 1.5 * BENDS[1]) {
    const further = instanceAt(reference, frame, found.alignment.warp, SEARCHING);
    if (!(further && further.alignment.share > found.alignment.share + 1 / MAX_PATCHES)) break;
    found = further;
  }
  if (!found?.alignment.whole) return null;
  const { share, correlation } = found.alignment;
  const least = correlation > SHARP * share && !reference.twoToned ? BENT_SHARES[0] : BEYOND_DOUBT;
  return share >= least && apart(found, flattened(found)) > BENDS[1] ? found : null;
}

/**
 * Returns an instance as it is, or bent if it was flat, or flat if it was bent: whichever its patches call for.
 * @param {Instance} found
 */
export function asItLies(found) {
  const { reference, frame } = found;
  const { warp, share, scale, side } = found.alignment;
  if (isPosed(warp)) return [0, 2].reduce(reposed, found);
  if (isBent(warp)) {
    const flat = flattened(found);
    return (apart(found, flat) < BENDS[1] && instanceAt(reference, frame, flat)) || found;
  }
  if (BEND_GAIN * share > 1) return found;
  const [start, least] = [bendable(warp), Math.max(BENDS[0], MIN_BEND_PX / side)];
  const bent = probeBend(reference.picture, frame, scale, side, start) >= least && bentAt(reference, frame, start);
  return bent && bent.alignment.share > BEND_GAIN * share && apart(bent, warp) > least ? bent : found;
}

/** @type {(found: Instance, quarters: number) => Instance} */
function reposed(found, quarters) {
  const { warp, share } = found.alignment;
  const other =
    share < BEYOND_DOUBT && instanceAt(found.reference, found.frame, loosened(turned(warp, quarters)), SEARCHING);
  return other && beats(other, found) ? other : found;
}

/** @param {Instance} bent */
function flattened({ alignment: { warp, patches } }) {
  const flat = zeros(Float64Array, FLAT);
  flatten(warp, patches, flat);
  return flat;
}

/** @type {(bent: Instance, flat: Tensor) => number} */
const apart = ({ alignment: { warp, patches, side } }, flat) => Math.hypot(...shiftBetween(warp, flat, patches)) / side;

// From a hypothesis to an instance: a coarse correlation, a refit to all the matches, and the alignment.
/** @import {Hypothesis, Pyramid} from "../../kernels.js" */
/** @import {Instance} from "../naming/instance.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Scene} from "./scene.js" */
import { sortedBy } from "../../arrays.js";
import { BENT_MATCHES, BEYOND_DOUBT, breadthOf, growBest, isPlausible } from "../../kernels.js";
import { MANY_MATCHES, LONE_QUORUM, MIN_BREADTH, MIN_PART, NEAR_RADIUS, PATCH, refine } from "../../kernels.js";
import { rowsOf, zeros } from "../../wasm.js";
import { asItLies, bentAt } from "../naming/bending.js";
import { beats, instanceAt } from "../naming/instance.js";
import { warpsFrom } from "../surface.js";
import { bendable, isBent, isFlat } from "../warp.js";

/**
 * Returns the hypothesis that grows furthest from one of a table's strongest matches, if any does.
 * @type {(lone: Hypothesis, seeds: number, picture: Pyramid, frame: Pyramid) => Hypothesis | null}
 */
export function grown(lone, seeds, picture, frame) {
  const row = zeros(Float64Array, 10);
  if (!growBest(lone.table, Math.min(seeds, lone.matches), picture, frame, row)) return null;
  return { ...lone, affine: rowsOf(row, 6), box: rowsOf(row, 4, 6) };
}

/**
 * Returns the instance that a hypothesis leads to, if any, and whether many matches came to agree with it.
 * @param {Hypothesis} hypothesis
 * @param {Reference} reference
 * @param {Scene} scene A target with look-alikes is found flat, and bends once it is tracked.
 */
export function verified(hypothesis, reference, { frame, camera, catalogue: { families } }) {
  if (!isPlausible(hypothesis, reference.picture.pyramid, frame)) return { found: null, many: false };
  const refined = (/** @type {import("../../wasm.js").Tensor} */ warp) => {
    const [agreeing, spread] = refine(hypothesis, reference.width, reference.height, warp);
    return { agreeing, spread, warp };
  };
  const fits = sortedBy(warpsFrom(reference, hypothesis, camera).map(refined), (fit) => -fit.agreeing);
  const [{ agreeing, spread, warp: start }] = fits;
  const [many, maxRadius] = [agreeing >= MANY_MATCHES, NEAR_RADIUS];
  /** @type {Instance | null} */
  let found = null;
  for (const { warp } of fits) {
    const share = /** @type {number} */ (found?.alignment.share ?? 0);
    const other =
      share < BEYOND_DOUBT && instanceAt(reference, frame, warp, { missPx: many ? 0 : Infinity, maxRadius });
    if (other && (!found || beats(other, found))) found = other;
  }
  if (found) found = isFlat(start) && families.hasOthers(reference) ? found : asItLies(found);
  else if (isFlat(start) && agreeing >= BENT_MATCHES && !families.hasOthers(reference)) {
    found = bentAt(reference, frame, refined(bendable(start)).warp);
  }
  if (found && !rulesOutChance(found, hypothesis.support === 1, many)) found = null;
  if (many && spread > MIN_PART * reference.inView) {
    found ??= instanceAt(reference, frame, start, { maxRadius, certain: true });
  }
  return { found, many };
}

/** @type {(found: Instance, lone: boolean, many: boolean) => boolean} */
function rulesOutChance({ reference, alignment: { whole, share, patches, warp } }, lone, many) {
  if ((lone || !many) && share * breadthOf(patches) < MIN_BREADTH[Number(lone)] * PATCH) return false;
  const least = isBent(warp) ? BEYOND_DOUBT : lone && reference.twoToned ? LONE_QUORUM[1] : 0;
  return !lone || (whole && share >= least && share * patches.shape[0] > LONE_QUORUM[0]);
}

// From a hypothesis to an instance: a coarse correlation, a refit to all the matches, and the alignment.
/** @import {Hypothesis, Pyramid} from "../../kernels.js" */
/** @import {Families} from "../naming/lookalikes.js" */
/** @import {Reference} from "../reference.js" */
import {
  affineWarp,
  BENT_MATCHES,
  FLAT,
  isPlausible,
  MANY_MATCHES,
  MIN_PART,
  NEAR_RADIUS,
  refine,
} from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { asItLies, bentAt } from "../naming/bending.js";
import { instanceAt } from "../naming/instance.js";
import { loosened } from "../warp.js";

/**
 * Returns the instance that a hypothesis leads to, if any, and whether many matches came to agree with it.
 * @param {Hypothesis} hypothesis
 * @param {Reference} reference
 * @param {Pyramid} frame
 * @param {Families} families A target with look-alikes is found flat, and bends once it is tracked.
 */
export function verified(hypothesis, reference, frame, families) {
  if (!isPlausible(hypothesis, reference.picture.pyramid, frame)) return { found: null, many: false };
  const start = zeros(Float64Array, FLAT);
  affineWarp(hypothesis.affine, reference.width, reference.height, start);
  const [agreeing, spread] = refine(hypothesis, reference.width, reference.height, start);
  const [many, maxRadius] = [agreeing >= MANY_MATCHES, NEAR_RADIUS];
  let found = instanceAt(reference, frame, start, { missPx: many ? 0 : Infinity, maxRadius });
  if (found) found = families.hasOthers(reference) ? found : asItLies(found);
  else if (agreeing >= BENT_MATCHES && !families.hasOthers(reference)) {
    const loose = loosened(start);
    refine(hypothesis, reference.width, reference.height, loose);
    found = bentAt(reference, frame, loose);
  }
  if (many && spread > MIN_PART) found ??= instanceAt(reference, frame, start, { maxRadius, certain: true });
  return { found, many };
}

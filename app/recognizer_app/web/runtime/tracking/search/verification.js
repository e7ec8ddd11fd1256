// From a hypothesis to an instance: a coarse correlation, a refit to all the matches, and the alignment.
/** @import {Hypothesis, Pyramid} from "../../kernels.js" */
/** @import {Reference} from "../reference.js" */
import { affineWarp, isPlausible, MANY_MATCHES, MIN_PART, NEAR_RADIUS, refine } from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { instanceAt } from "../naming/instance.js";

/**
 * Returns the instance that a hypothesis leads to, if any, and whether many matches came to agree with it.
 * @param {Hypothesis} hypothesis
 * @param {Reference} reference
 * @param {Pyramid} frame
 */
export function verified(hypothesis, reference, frame) {
  if (!isPlausible(hypothesis, reference.picture.pyramid, frame)) return { found: null, many: false };
  const start = zeros(Float64Array, 9);
  affineWarp(hypothesis.affine, reference.width, reference.height, start);
  const [agreeing, spread] = refine(hypothesis, reference.width, reference.height, start);
  const [many, maxRadius] = [agreeing >= MANY_MATCHES, NEAR_RADIUS];
  let found = instanceAt(reference, frame, start, { missPx: many ? 0 : Infinity, maxRadius });
  if (many && spread > MIN_PART) found ??= instanceAt(reference, frame, start, { maxRadius, certain: true });
  return { found, many };
}

// Naming an instance. Look-alikes all align with the same print, so only the cells in which they differ can decide.
/** @import {Instance} from "./instance.js" */
/** @import {Families, Lookalike} from "./lookalikes.js" */
import { sortedBy } from "../../arrays.js";
import { BEYOND_DOUBT, CHALLENGERS, EXACT_FIT, MIN_MAJORITY, RIGHT_WAY_UP, SLIVER } from "../../kernels.js";
import { hasNews, isIsland, isUnknown, MIN_TELLING, TWO_TONES } from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { inPlaceOf } from "../surface.js";
import { turned } from "../warp.js";
import { cellCount, compared, vote } from "./comparison.js";
import { instanceAt } from "./instance.js";

/**
 * Returns the instance under its right name, or null if it is an unknown print or has no name yet.
 * @param {Instance | null} instance
 * @param {Families} families
 * @param {boolean} tracked If so, it keeps its name, and its way up, while what would tell is hidden.
 */
export function named(instance, families, tracked) {
  if (instance && !tracked && (families.count > 1 || instance.reference.twoToned) && isSliver(instance)) return null;
  for (let changes = 0; instance && changes <= CHALLENGERS; changes++, tracked = false) {
    const [{ reference }, upright] = [instance, tracked ? 1 : instance.alignment.share - RIGHT_WAY_UP];
    const family = families
      .of(reference)
      .filter((alike) => alike.reference !== reference || Number(alike.fit) > upright);
    if (!family.length && isBeyondDoubt(instance)) return instance;
    const excused = zeros(Uint8Array, cellCount(instance.comparison));
    excused.data.set(instance.excused?.data ?? []);
    if (!hasNews(instance.comparison.verdicts, excused) && instance.excused) return instance;
    const results = contests(instance, family);
    const winner = results.find((result) => result.winner < 0);
    if (!winner) {
      instance.excused = excused;
      const rivals = results.filter(({ alike, differing }) => alike.reference !== reference && differing);
      return isConfirmed(instance, rivals, tracked) ? instance : null;
    }
    instance = alignedAs(winner.alike, instance);
  }
  return null;
}

/**
 * Returns whether an instance explains the pixels that it shares with a newer rival at least as well.
 * @param {Instance} instance
 * @param {Instance} rival
 */
export function prevails(instance, rival) {
  [instance, rival] = [atItsBest(instance, rival), atItsBest(rival, instance)];
  const [small, large] = sortedBy([instance, rival], (each) => each.alignment.side);
  const votes = vote(small.comparison, small.comparedWith(large));
  if (Math.max(votes.own, votes.rival) > MIN_MAJORITY * Math.min(votes.own, votes.rival)) {
    return votes.own > votes.rival === (small === instance);
  }
  return instance.comparison.fit * instance.alignment.side >= EXACT_FIT * rival.comparison.fit * rival.alignment.side;
}

/** @param {Instance} instance */
function isBeyondDoubt(instance) {
  const { whole, share } = instance.alignment;
  if (!whole || share === 1) return whole;
  return !instance.reference.twoToned && (share >= BEYOND_DOUBT || instance.comparison.fit >= BEYOND_DOUBT);
}

/** @type {(instance: Instance, rivals: ReturnType<typeof vote>[], tracked: boolean) => boolean} */
function isConfirmed({ comparison, reference, alignment }, rivals, tracked) {
  const [{ twoToned }, unbeaten] = [reference, rivals.every(({ winner }) => winner > 0)];
  if ((twoToned || !(rivals.length && unbeaten)) && isUnknown(comparison, reference.tones, alignment.blurred))
    return false;
  const vague =
    (alignment.blurred && reference.tones > TWO_TONES[1]) || (twoToned && comparison.fit < 1 - BEYOND_DOUBT);
  return tracked || (unbeaten && !vague && !isIsland(comparison));
}

/**
 * Returns the votes against the look-alikes that fit the print best, the best first.
 * @param {Instance} instance
 * @param {Lookalike[]} family
 */
function contests(instance, family) {
  const { comparison: own, grid } = instance;
  const all = family.map((alike) => ({
    alike,
    laid: compared(alike.reference.rectified(grid, alike.quarters), own.seen),
  }));
  const challengers = sortedBy(all, ({ laid }) => laid.misfit).slice(0, CHALLENGERS);
  return challengers.map(({ alike, laid }) => {
    const rival = own.fit < EXACT_FIT && !instance.reference.model.layout && alignedAs(alike, instance);
    const [votes, { differing = 0 }] = [vote(own, rival ? instance.comparedWith(rival) : laid), alike];
    return votes.differing >= MIN_TELLING * differing
      ? { alike, ...votes }
      : { alike, differing, own: 0, rival: 0, winner: 0 };
  });
}

/** @type {(alike: Lookalike, instance: Instance) => Instance | null} */
function alignedAs({ reference, quarters }, { frame, alignment }) {
  const start = inPlaceOf(reference, turned(alignment.warp, quarters));
  return start && instanceAt(reference, frame, start);
}

/** @type {(instance: Instance, rival: Instance) => Instance} */
function atItsBest(instance, rival) {
  const { reference, alignment } = instance;
  if (reference === rival.reference || alignment.share >= rival.alignment.share) return instance;
  const again = alignedAs({ reference, quarters: 0 }, rival);
  return again && again.alignment.share > alignment.share ? again : instance;
}

/** @type {(instance: Instance) => boolean} */
function isSliver(instance) {
  const [{ reference, frame }, { scale, side }] = [instance, instance.alignment];
  if (side ** 2 >= SLIVER[0] * (scale * reference.side) ** 2) return false;
  return (
    (reference.twoToned && instance.comparison.fit < BEYOND_DOUBT) ||
    side < SLIVER[1] * Math.min(frame.width, frame.height)
  );
}

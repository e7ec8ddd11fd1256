// Searching a frame for places: corners, ferns, hypotheses and alignment, round after round.
/** @import {Reference} from "../align/reference.js" */
/** @import {Catalogue} from "./catalogue.js" */
/** @import {Hypothesis} from "./hypotheses.js" */
/** @import {Voter} from "./matching.js" */
/** @import {Round} from "./rounds.js" */
/** @import {Scene} from "./scene.js" */
import { sortedBy } from "../../arrays.js";
import { transform } from "../../geometry/homography.js";
import { centreOf, hullArea } from "../../geometry/polygons.js";
import { align, alignPart } from "../align/alignment.js";
import { glimpse } from "../align/glimpse.js";
import { Place } from "../align/place.js";
import { homographyOf, hypotheses } from "./hypotheses.js";
import { Plan } from "./rounds.js";

// By chance, four matches agree in most rounds, five in a few, and eight hardly ever. So this many alignments may
// have failed in a round before a hypothesis of each support is passed over. Stronger ones are always tried,
const FAILURES_ALLOWED = /** @type {Record<number, number>} */ ({ 4: 1, 5: 2, 6: 3, 7: 4 });
const GOOD_GLIMPSE = 0.5; // and so is one that correlates this well, however many other targets have failed before it.
const HASTY_SUPPORT = 7; // A start from fewer matches takes longer to align than the next round takes to improve it.
const HYPOTHESES_PER_TARGET = 2;
const DEPTH = 3; // Corners for each keypoint, where a motif may be in view several times. More only add wrong matches.
const MAX_DRAWS = 4; // Of hypotheses in a round. Each further one finds the prints whose matches the last had taken.
const MANY = 12; // A homography that so many matches agree with is within a pixel or two at the coarsest level.
const PART_MATCHES = 14; // So many matches agree on a homography only where a part of the picture is really there.
const PART_AREA = 0.15; // They span about half of that part, and a shared logo or banner is smaller.
const RIVAL_SUPPORT = 0.5; // A hypothesis with this share of a place's own support may be the better name for it.
const GLANCE_TARGETS = 8; // More take turns, since each costs a frame that has a print to follow about a millisecond.

/** @typedef {{hypothesis: Hypothesis, reference: Reference}} Candidate */

/** Adds places to scenes. */
export class Search {
  #catalogue;
  #copies;
  #glances = 0;

  /**
   * @param {Catalogue} catalogue
   * @param {number} copies
   */
  constructor(catalogue, copies) {
    this.#catalogue = catalogue;
    this.#copies = copies;
  }

  /**
   * Adds all that the frame shows. It searches hardest while nothing at all is found.
   * @param {Scene} scene
   * @param {boolean} spread Whether to leave some of the costly looks to later calls, unless something is found.
   */
  sweep(scene, spread) {
    const plan = this.#plan(scene);
    if (this.#catalogue.references.length * this.#copies === 1 && !spread) {
      for (const round of plan.forOne) this.#run(scene, round);
      return;
    }
    this.#run(scene, plan.cheap);
    if (spread && !scene.places.length) {
      for (const round of plan.share(this.#glances++)) this.#run(scene, round);
      return;
    }
    for (let i = 0; i < plan.fine.length && !scene.complete; i++) {
      this.#run(scene, this.#expectsMore(scene) ? plan.fine[i] : plan.small[i]);
    }
    for (const round of plan.steep) if (!scene.places.length) this.#run(scene, round);
  }

  /**
   * Does a small part of a sweep, and another part at the next call.
   * @param {Scene} scene
   */
  glance(scene) {
    const [count, groups] = [this.#glances++, Math.ceil(this.#catalogue.references.length / GLANCE_TARGETS)];
    for (const round of this.#plan(scene).glance(Math.floor(count / groups))) {
      this.#run(scene, round, (target) => target % groups === count % groups);
    }
  }

  /** @param {Scene} scene */
  #plan({ frame }) {
    return new Plan(
      frame,
      this.#catalogue.references.some(({ model }) => model.pattern.upright),
    );
  }

  /**
   * Returns whether the finer levels deserve all the keypoints' votes. A lead needs more matches.
   * @param {Scene} scene
   */
  #expectsMore(scene) {
    return !scene.places.length || scene.hasLead || this.#hasCompany(scene);
  }

  /**
   * Returns whether a keypoint's best corner may lie on another print than the one that is still sought.
   * @param {Scene} scene
   */
  #mayRepeat(scene) {
    return scene.refused.length > 0 || scene.sure.length < scene.places.length || this.#hasCompany(scene);
  }

  /**
   * One print of a set, or of a target with copies, seldom comes alone.
   * @param {Scene} scene
   */
  #hasCompany({ places }) {
    return this.#copies > 1 || places.some(({ reference }) => this.#catalogue.families.hasKin(reference));
  }

  /**
   * @param {Scene} scene
   * @param {Round} round
   * @param {(target: number) => boolean} votes Which of the targets take part.
   */
  #run(scene, round, votes = () => true) {
    if (scene.complete) return;
    const voters = this.#catalogue.voters(!!round.smallOnly).filter((_, target) => votes(target));
    if (!round.pooled) for (const voter of voters) voter.clear();
    for (const look of round.looks) {
      for (const voter of voters) voter.add(scene.corners(look, round.cornersPerCell, voter.reference.model.pattern));
    }

    let open = voters; // Those for which another draw may have something new.
    for (let draws = 0; draws < MAX_DRAWS; draws++) {
      const depth = this.#mayRepeat(scene) ? DEPTH : 1;
      const wanted = open.filter(({ reference }) => scene.wants(reference));
      let candidates = candidatesOf(wanted, depth, scene);
      if (round.hasty)
        candidates = candidates.slice(0, 1).filter(({ hypothesis }) => hypothesis.support >= HASTY_SUPPORT);
      const before = scene.explaining;
      const drawnAway = this.#try(candidates, scene);
      scene.challenge();
      if (scene.complete) return;
      const after = scene.explaining;
      if (after.length === before.length && after.every((place, i) => place === before[i])) return;
      open = open.filter((voter) => !wanted.includes(voter) || drawnAway.has(voter.reference));
      for (const voter of voters) voter.drop((x, y) => after.some((place) => place.claims(x, y)));
    }
  }

  /**
   * Aligns the hypotheses that deserve it. Returns the targets whose matches went to a place.
   * @param {Candidate[]} candidates
   * @param {Scene} scene
   */
  #try(candidates, scene) {
    /** @type {Map<Place, number>} */
    const supports = new Map();
    /** @type {Set<Reference>} */
    const drawnAway = new Set();
    let failures = 0;
    for (const { hypothesis, reference } of candidates) {
      if (scene.complete) break;
      if (this.#isExplained(hypothesis, reference, scene, supports) || scene.hasSeen(reference, hypothesis)) {
        drawnAway.add(reference);
        continue;
      }
      if (!scene.wants(reference)) continue;
      const doubtful = failures >= (FAILURES_ALLOWED[hypothesis.support] ?? Infinity);
      if (doubtful && !(glimpse(reference, scene.frame, hypothesis.affine, hypothesis.box) > GOOD_GLIMPSE)) continue;
      const { homography, agreeingXy } = homographyOf(hypothesis, reference.side);
      const alignment =
        align(reference, scene.frame, homography, agreeingXy.length >= 2 * MANY ? "matched" : "guessed") ??
        (vouchFor(reference, agreeingXy) ? alignPart(reference, scene.frame, homography) : null);
      if (!alignment) {
        failures++;
        scene.hasLead ||= agreeingXy.length >= 2 * MANY;
        continue;
      }
      drawnAway.add(reference);
      const place = scene.admit(new Place(reference, alignment, scene.frame));
      if (place) supports.set(place, hypothesis.support);
    }
    return drawnAway;
  }

  /**
   * Returns whether a hypothesis rests on corners that a place has claimed since it was drawn.
   * @param {Hypothesis} hypothesis
   * @param {Reference} target
   * @param {Scene} scene
   * @param {Map<Place, number>} supports
   */
  #isExplained({ affine, box, support }, target, scene, supports) {
    const [x, y] = centreOf(transform(affine, box));
    return [...supports].some(
      ([place, own]) =>
        scene.sure.includes(place) &&
        place.claims(x, y) &&
        (support < RIVAL_SUPPORT * own || this.#catalogue.families.related(place.reference, target)),
    );
  }
}

/**
 * Returns the targets' hypotheses, the best supported first. A place that explains nothing is drawn again.
 * @param {Voter[]} voters
 * @param {number} depth
 * @param {Scene} scene
 */
function candidatesOf(voters, depth, { places, sure }) {
  const drawn = voters.flatMap((voter) => {
    const { reference } = voter;
    const again = places.filter((place) => place.reference === reference && !sure.includes(place)).length;
    const count = HYPOTHESES_PER_TARGET * (1 + again);
    const found = hypotheses(voter.matches(depth), !reference.model.pattern.upright, count);
    return found.map((hypothesis) => ({ hypothesis, reference }));
  });
  return sortedBy(drawn, ({ hypothesis }) => -hypothesis.support);
}

/**
 * Returns whether matches alone show that a good part of the picture is there.
 * @param {Reference} reference
 * @param {number[]} agreeingXy
 */
function vouchFor(reference, agreeingXy) {
  return agreeingXy.length >= 2 * PART_MATCHES && hullArea(agreeingXy) > PART_AREA * reference.side ** 2;
}

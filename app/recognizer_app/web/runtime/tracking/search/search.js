// Searching a frame for prints, round after round: propose, verify, name, and explain away.
/** @import {Instance} from "../naming/instance.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Candidate} from "./matching.js" */
/** @import {Round} from "./rounds.js" */
/** @import {Scene} from "./scene.js" */
import { cached, sortedBy } from "../../arrays.js";
import { centreOf, DEPTH, FOLLOWING, HYPOTHESES, MAX_DRAWS, STRONG_SUPPORT, WHOLE } from "../../kernels.js";
import { Pool } from "./matching.js";
import { planFor } from "./rounds.js";
import { grown, verified } from "./verification.js";

/** The search of one frame. */
export class Search {
  /** @type {Map<string, Pool>} */
  #pools = new Map();
  #hasLead = false; // Whether many matches have agreed on a print that did not align: it may be half hidden.

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
  }

  /** Adds what the frame shows in the rounds that are due at a pace, in the search of this number. */
  run(pace = WHOLE, number = 0) {
    const { scene } = this;
    const [{ frame }, patterns] = [scene, scene.catalogue.matchers.map(({ pattern }) => pattern)];
    const upright = patterns.some(({ tests }) => tests.upright);
    const form = /** @type {const} */ ([frame.width, frame.height, upright, scene.catalogue.hasSolids]);
    for (const each of patterns) {
      cached(this.#pools, each.key, () => new Pool(each, planFor(...form), frame, this.#pools.size));
    }
    for (const round of planFor(...form, pace, number)) {
      const [{ tier }, found] = [round, scene.instances.length > 0];
      if (scene.complete || (tier === 2 && found && pace !== FOLLOWING)) break;
      const coarseKeypoints = round.coarseKeypoints || (tier === 1 && found && !this.#hasLead && !this.#hasCompany);
      for (const pool of this.#pools.values()) {
        if (tier === 2) pool.clear();
        for (const view of round.views) pool.add(scene.frame, view, scene.explaining);
      }
      if (round.seeds || scene.catalogue.count * scene.copies === 1)
        this.#draw({ ...round, coarseKeypoints }, pace === FOLLOWING && tier === 1);
    }
  }

  get #hasCompany() {
    const { copies, instances, catalogue } = this.scene;
    return copies > 1 || instances.some(({ reference }) => catalogue.families.hasOthers(reference));
  }

  /**
   * Draws hypotheses from the pools and tries them, again and again while that explains corners away.
   * @param {Round} round
   * @param {boolean} hurried If so, it stays shallow.
   */
  #draw(round, hurried) {
    const [{ scene }, settled] = [this, /** @type {Set<Reference>} */ (new Set())];
    for (let draw = 0; draw < MAX_DRAWS; draw++) {
      const [{ sure, explaining: before }, asked] = [scene, /** @type {Reference[]} */ ([])];
      const unsure = scene.instances.filter((each) => !sure.includes(each));
      const wanted = (/** @type {Reference} */ target) => {
        if (!scene.wants(target) || settled.has(target)) return 0;
        asked.push(target);
        return HYPOTHESES * target.effort * (1 + unsure.filter(({ reference }) => reference === target).length);
      };
      const deep = !hurried && (scene.refused.length || unsure.length || this.#hasCompany);
      const request = { round, depth: deep ? DEPTH : 1, wanted, awaited: scene.awaited };
      const drawn = scene.catalogue.matchers.flatMap((matcher) =>
        matcher.candidates(/** @type {Pool} */ (this.#pools.get(matcher.pattern.key)), request),
      );
      const drawnAway = this.#try(
        sortedBy(drawn, ({ hypothesis }) => -hypothesis.support),
        round,
      );
      for (const target of asked) if (!drawnAway.has(target)) settled.add(target);
      scene.tryRivals();
      const news = scene.complete ? [] : scene.explaining.filter((each) => !before.includes(each));
      if (!news.length) break;
      for (const pool of this.#pools.values()) pool.drop(news);
    }
  }

  /**
   * Verifies the hypotheses that no print explains. Returns the targets whose matches went to a print.
   * @param {Candidate[]} candidates
   * @param {Round} round
   */
  #try(candidates, round) {
    const [{ scene }, admitted, drawnAway] = [this, /** @type {Instance[]} */ ([]), new Set()];
    const lone = candidates.filter(({ hypothesis }) => hypothesis.support === 1);
    const seeds = Math.ceil(round.seeds / Math.sqrt(lone.length || 1));
    for (const { hypothesis: proposed, reference } of candidates) {
      if (scene.complete) break;
      const [{ pyramid }, tries] = [reference.picture, seeds * reference.effort];
      const hypothesis = proposed.support > 1 ? proposed : grown(proposed, tries, pyramid, scene.frame);
      if (!hypothesis) continue;
      const explains = (/** @type {Instance} */ each) =>
        scene.catalogue.families.related(each.reference, reference) &&
        scene.sure.includes(each) &&
        each.claims(centreOf(hypothesis));
      if (admitted.some(explains) || scene.hasSeen(reference, hypothesis)) drawnAway.add(reference);
      else if (scene.wants(reference)) {
        const { found, many } = verified(hypothesis, reference, scene);
        this.#hasLead ||= !found && (many || hypothesis.support >= STRONG_SUPPORT);
        if (found) drawnAway.add(reference);
        const instance = found && scene.admit(found);
        if (instance) admitted.push(instance);
      }
    }
    return drawnAway;
  }
}

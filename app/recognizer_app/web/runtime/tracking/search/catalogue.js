// The targets that a search looks for.
/** @import {Model} from "../../targets/model.js" */
/** @import {Reference} from "../reference.js" */
import { InputError } from "../../errors.js";
import { Pattern } from "../../features/pattern.js";
import { MAX_VOTING } from "../../kernels.js";
import { Families } from "../naming/lookalikes.js";
import { IndexedTargets } from "./indexed.js";
import { FernMatcher } from "./matching.js";

const MAX_TARGETS = 64; // Each is held in memory whole.

/** The targets in their order, with their look-alikes and with what matches corners to them. */
export class Catalogue {
  /** @type {Model[]} */
  models = [];
  /** @type {(FernMatcher | IndexedTargets)[]} */
  matchers = [];
  hasSolids = false;
  families = new Families(() => [], 0);
  /** @type {IndexedTargets | undefined} */
  #indexed;

  /** @param {Iterable<Model>} models */
  constructor(models) {
    if (!(Symbol.iterator in Object(models))) throw new InputError("expected a list of models");
    for (const model of models) this.#enter(model);
    const coded = this.models.filter(({ pattern }) => pattern.coded);
    const alike = coded.filter(({ pattern }) => pattern.key === coded[0].pattern.key);
    if (this.models.length > MAX_VOTING && alike.length) this.#indexed = new IndexedTargets(alike);
    this.#list();
  }

  /** @param {Model} model */
  add(model) {
    this.#enter(model);
    this.#list();
  }

  /** @param {string} name */
  remove(name) {
    const gone = this.models.filter((model) => model.name === name);
    if (!gone.length) throw new InputError(`there is no target named ${JSON.stringify(name)}`);
    for (const model of gone) this.#indexed?.left.delete(model);
    this.models = this.models.filter((model) => !gone.includes(model));
    this.#list();
  }

  /** @param {Model} model */
  #enter(model) {
    if (!(model?.pattern instanceof Pattern)) throw new InputError("expected a model, as `await load(...)` gives it");
    if (this.models.length === MAX_TARGETS) throw new InputError(`a browser follows at most ${MAX_TARGETS} targets`);
    this.models.push(this.models.includes(model) ? { ...model } : model);
  }

  #list() {
    const indexed = this.#indexed;
    const voting = this.models.filter((model) => !indexed?.left.has(model)).map(FernMatcher.of);
    const resembling = (/** @type {Reference} */ one) =>
      indexed?.left.has(one.model) ? indexed.resembling(one) : voting.map(({ reference }) => reference);
    this.hasSolids = voting.some(({ reference }) => reference.model.layout);
    this.matchers = indexed ? [indexed, ...voting] : voting;
    this.families = new Families(resembling, this.models.length);
  }
}

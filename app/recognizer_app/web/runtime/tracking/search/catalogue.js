// The targets that a search looks for.
/** @import {Model} from "../../targets/model.js" */
import { InputError } from "../../errors.js";
import { SparseFerns } from "../../ferns/store.js";
import { Families } from "../align/naming.js";
import { Reference } from "../align/reference.js";
import { Voter } from "./matching.js";

const MAX_TARGETS = 64; // There is no shortlist here: the ferns of every target vote on every corner.

/** The targets in their order, with their families and with what matches corners to them. */
export class Catalogue {
  families = new Families([]);
  /** @type {{reference: Reference, whole: Voter, small: Voter}[]} */
  #entries = [];

  /** @param {Iterable<Model>} models */
  constructor(models) {
    if (!(Symbol.iterator in Object(models))) throw new InputError("expected a list of models");
    for (const model of models) this.add(model);
  }

  get references() {
    return this.families.references;
  }

  /** @param {Model} model */
  add(model) {
    if (!(model?.store instanceof SparseFerns)) throw new InputError("expected a model, as `await load(...)` gives it");
    if (this.#entries.length === MAX_TARGETS) throw new InputError(`a browser follows at most ${MAX_TARGETS} targets`);
    const reference = new Reference(model);
    this.#entries.push({ reference, whole: new Voter(reference, false), small: new Voter(reference, true) });
    this.families = new Families([...this.references, reference]);
  }

  /** @param {string} name */
  remove(name) {
    const kept = this.#entries.filter(({ reference }) => reference.model.name !== name);
    if (kept.length === this.#entries.length) throw new InputError(`there is no target named ${JSON.stringify(name)}`);
    this.#entries = kept;
    this.families = new Families(kept.map(({ reference }) => reference));
  }

  /** @param {boolean} smallOnly */
  voters(smallOnly) {
    return this.#entries.map(({ whole, small }) => (smallOnly ? small : whole));
  }
}

// The targets that a search looks for.
/** @import {Model} from "../../targets/model.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Collection} from "./indexed.js" */
import { InputError } from "../../errors.js";
import { Pattern } from "../../features/pattern.js";
import { MAX_VOTING, MAX_WHOLE_MODELS } from "../../kernels.js";
import { Families } from "../naming/lookalikes.js";
import { collectionOf, IndexedTargets } from "./indexed.js";
import { FernMatcher } from "./matching.js";
import { Shortlist } from "./shortlist.js";

/** The targets in their order, with their look-alikes and with what matches corners to them. */
export class Catalogue {
  count = 0;
  /** @type {(FernMatcher | IndexedTargets)[]} */
  matchers = [];
  hasSolids = false;
  /** @type {IndexedTargets | undefined} */
  #indexed;
  /** @type {Map<FernMatcher, number>} With their positions. */
  #voting = new Map();
  #nextPosition = 0;
  /** @type {{families: Families, changes?: number} | null} */
  #known = null;

  /** @param {Iterable<Model> | Collection} given */
  constructor(given) {
    const models = Symbol.iterator in Object(given) ? [.../** @type {Iterable<Model>} */ (given)] : null;
    models?.forEach(check);
    const many = models ? models.length > MAX_VOTING && collectionOf(models) : /** @type {Collection} */ (given);
    if (!models && !(many && many.shortlist instanceof Shortlist)) {
      throw new InputError("expected a list of models, or what `await loadCollection(...)` gives");
    }
    if (many) {
      this.#indexed = new IndexedTargets(many);
      this.#nextPosition = many.names.length;
      many.uncoded.forEach((position, model) => this.#enter(model, position));
    } else models?.forEach((model) => this.#enter(model));
    this.#list();
  }

  /** Who looks like whom, of the targets that are at hand. */
  get families() {
    const changes = this.#indexed?.collection.changes;
    if (!this.#known || this.#known.changes !== changes) {
      const atHand = (/** @type {Reference} */ one) => this.#resembling(one).filter((each) => each !== null);
      this.#known = { families: new Families(atHand, this.count), changes };
    }
    return this.#known.families;
  }

  /**
   * Returns whether all that may look like a target is at hand. Until then, a print of it could be one of those.
   * @param {Reference} reference
   */
  canName(reference) {
    return !this.#resembling(reference).includes(null);
  }

  /** Returns a number that sorts the targets as they were given. */
  position = (/** @type {Reference} */ reference) =>
    Number(
      this.#indexed?.positions.get(reference) ?? [...this.#voting].find(([each]) => each.reference === reference)?.[1],
    );

  /** @param {Model} model */
  add(model) {
    check(model, this.#voting.size);
    this.#enter(model);
    this.#list();
  }

  /** @param {string} name */
  remove(name) {
    const before = this.count;
    this.#indexed?.names.forEach((other, position, names) => other === name && names.delete(position));
    for (const each of this.#voting.keys()) if (each.reference.model.name === name) this.#voting.delete(each);
    this.#list();
    if (this.count === before) throw new InputError(`there is no target named ${JSON.stringify(name)}`);
  }

  /** @param {Model} model */
  #enter(model, position = this.#nextPosition++) {
    const shared = FernMatcher.of(model);
    this.#voting.set(this.#voting.has(shared) ? new FernMatcher(model) : shared, position);
  }

  /** @param {Reference} one */
  #resembling(one) {
    return [...(this.#indexed?.resembling(one) ?? []), ...Array.from(this.#voting.keys(), (each) => each.reference)];
  }

  #list() {
    const [indexed, voting] = [this.#indexed, [...this.#voting.keys()]];
    this.count = voting.length + (indexed?.names.size ?? 0);
    this.hasSolids = voting.some(({ reference }) => reference.model.layout);
    for (const target of indexed?.collection.solids ?? []) this.hasSolids ||= !!indexed?.names.has(target);
    this.matchers = indexed?.names.size ? [indexed, ...voting] : voting;
    this.#known = null;
  }
}

/** @type {(model: Model, before: number) => void} */
function check(model, before) {
  if (!(model?.pattern instanceof Pattern)) throw new InputError("expected a model, as `await load(...)` gives it");
  if (before >= MAX_WHOLE_MODELS) {
    throw new InputError(`a browser holds at most ${MAX_WHOLE_MODELS} models; \`loadCollection\` takes more targets`);
  }
}

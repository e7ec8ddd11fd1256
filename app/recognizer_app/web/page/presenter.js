// Turns each tracked frame into what the visitor sees, hears and can tap.
/** @import {Shelf} from "./content/shelf.js" */
/** @import {Playback} from "./content/playback.js" */
/** @import {Result} from "./remote.js" */
/** @import {Site, Target} from "./site.js" */
import { soundtrackOf } from "./content/playback.js";
import { Caption } from "./controls/caption.js";
import { isReviewing } from "./controls/review.js";
import { Shutter } from "./controls/shutter.js";
import { Taps } from "./controls/taps.js";
import { Overlays } from "./drawing/overlays.js";
import { Stage } from "./drawing/stage.js";
import { Prints } from "./prints.js";
import { words } from "./words.js";

export class Presenter {
  #stage = new Stage();
  #taps = new Taps();
  #prints;
  #shelf;
  #playback;
  #overlays;
  #caption;
  #shutter;

  /**
   * @param {Site} site
   * @param {Shelf} shelf
   * @param {Playback} playback
   */
  constructor(site, shelf, playback) {
    this.#prints = new Prints(site.targets);
    this.#shelf = shelf;
    this.#playback = playback;
    this.#overlays = new Overlays(this.#prints, shelf, playback);
    this.#caption = new Caption(site, playback);
    this.#shutter = new Shutter(playback, site.targets.some(soundtrackOf));
  }

  /** What the visitor should know of the last photo or film. */
  get note() {
    return this.#shutter.hasFailed ? words.not_taken : "";
  }

  /**
   * Returns whether any print is in view.
   * @param {OffscreenCanvas} picture The frame.
   * @param {Result} result
   */
  show(picture, result) {
    const view = this.#stage.viewOf(result.camera);
    this.#prints.update(result, view);
    const { targets } = this.#prints;
    this.#shelf.update(targets);
    this.#playback.update(isReviewing() ? [] : targets);
    const isDrawn = result.sightings.some(({ id }) => this.#prints.targetOf(id));
    if (isDrawn) this.#stage.show(picture, view);
    else this.#stage.hide();
    this.#taps.update(isDrawn ? this.#overlays.draw(picture, result, view) : [], (id) => this.#prints.targetOf(id));
    this.#shutter.offer(view.pixels, (canvas) => this.#stage.copyTo(canvas, picture));
    if (targets.length) this.#caption.show(targets, this.note || this.#noteOn(targets));
    else this.#caption.clear();
    return targets.length > 0;
  }

  /** For when the camera goes off. */
  clear() {
    this.#prints.clear();
    this.#shelf.update([]);
    this.#playback.update([]);
    this.#stage.hide();
    this.#taps.update([], () => false);
    this.#shutter.finish();
    this.#caption.clear();
  }

  /** @param {Target[]} targets */
  #noteOn(targets) {
    const states = targets.flatMap((target) => [...this.#shelf.statesOf(target), ...this.#playback.statesOf(target)]);
    if (this.#overlays.lacksWebGL) return words.no_webgl;
    const word = /** @type {const} */ (["missing", "waiting", "loading"]).find((state) => states.includes(state));
    return word ? words[word] : "";
  }
}

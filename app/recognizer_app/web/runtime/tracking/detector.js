// Finding targets in each frame on its own.
/** @import {Colour} from "../arrays.js" */
/** @import {Model} from "../targets/model.js" */
import { Buffers } from "../features/buffers.js";
import { Pyramid } from "../features/looks.js";
import { checkedFrame } from "../io/frames.js";
import { Catalogue } from "./search/catalogue.js";
import { checkedCopies, Scene } from "./search/scene.js";
import { Search } from "./search/search.js";
import { sightingOf } from "./sighting.js";

/** Finds targets in frames, and remembers nothing between them. */
export class Detector {
  #copies;
  #catalogue;
  #search;
  #buffers = new Buffers();

  /**
   * @param {Iterable<Model>} models
   * @param {{copies?: number}} options How many prints of one target may be reported.
   */
  constructor(models, { copies = 1 } = {}) {
    this.#copies = checkedCopies(copies);
    this.#catalogue = new Catalogue(models);
    this.#search = new Search(this.#catalogue, copies);
  }

  /**
   * Returns the prints in a frame, in the order of the models, and of copies the best first.
   * @param {Colour} frame
   */
  detect(frame) {
    const scene = new Scene(new Pyramid(checkedFrame(frame), this.#buffers), this.#catalogue, this.#copies);
    this.#search.sweep(scene, false);
    const places = scene.reported((a, b) => b.alignment.correlation - a.alignment.correlation);
    return places.map((place, i) => sightingOf(place, i + 1));
  }
}

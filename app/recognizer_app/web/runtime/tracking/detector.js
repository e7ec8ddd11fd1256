// Finding targets in each frame on its own.
/** @import {Colour} from "../arrays.js" */
/** @import {Model} from "../targets/model.js" */
import { pyramidOf } from "../features/pyramid.js";
import { checkedFrame } from "../io/frames.js";
import { Catalogue } from "./search/catalogue.js";
import { checkedCopies, Scene } from "./search/scene.js";
import { Search } from "./search/search.js";
import { sightingOf } from "./sighting.js";

/** Finds targets in frames, and remembers nothing between them. */
export class Detector {
  #copies;
  #catalogue;

  /**
   * @param {Iterable<Model>} models
   * @param {{copies?: number}} options How many prints of one target may be reported.
   */
  constructor(models, { copies = 1 } = {}) {
    this.#copies = checkedCopies(copies);
    this.#catalogue = new Catalogue(models);
  }

  /**
   * Returns the prints in a frame, in the order of the models, and of copies the best first.
   * @param {Colour} frame
   */
  detect(frame) {
    frame = checkedFrame(frame);
    if (!this.#catalogue.models.length) return []; // No kernel may have been loaded yet.
    const scene = new Scene(pyramidOf(frame), this.#catalogue, this.#copies);
    new Search(scene).run();
    const instances = scene.reported((a, b) => b.alignment.correlation - a.alignment.correlation);
    return instances.map((each, i) => sightingOf(each, i + 1));
  }
}

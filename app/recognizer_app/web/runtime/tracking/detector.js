// Finding targets in each frame on its own.
/** @import {Colour} from "../arrays.js" */
/** @import {Intrinsics} from "../geometry/camera.js" */
/** @import {Model} from "../targets/model.js" */
/** @import {Collection} from "./search/indexed.js" */
import { pyramidOf } from "../features/pyramid.js";
import { cameraFor, checkCamera } from "../geometry/camera.js";
import { checkedFrame } from "../io/frames.js";
import { zeros } from "../wasm.js";
import { Catalogue } from "./search/catalogue.js";
import { checkedCopies, Scene } from "./search/scene.js";
import { Search } from "./search/search.js";
import { sightingOf } from "./sighting.js";
import { locate } from "./surface.js";

/** Finds targets in frames, and remembers nothing between them. */
export class Detector {
  #copies;
  #catalogue;
  #camera;

  /**
   * @param {Iterable<Model> | Collection} models
   * @param {{copies?: number, camera?: Intrinsics | null}} options How many prints of one target may be reported. With
   *   a camera, sightings have poses. Those of a cylinder, a cone or a box always have one.
   */
  constructor(models, { copies = 1, camera = null } = {}) {
    if (camera) checkCamera(camera);
    this.#camera = camera;
    this.#copies = checkedCopies(copies);
    this.#catalogue = new Catalogue(models);
  }

  /**
   * Returns the prints in a frame, in the order of the models, and of copies the best first.
   * @param {Colour} frame
   */
  detect(frame) {
    frame = checkedFrame(frame);
    if (!this.#catalogue.count) return []; // No kernel may have been loaded yet.
    const scene = new Scene(pyramidOf(frame), cameraFor(frame, this.#camera), this.#catalogue, this.#copies);
    new Search(scene).run();
    const instances = scene.reported((a, b) => b.alignment.correlation - a.alignment.correlation);
    const { fx, fy, cx, cy } = scene.camera;
    return instances.map((each, i) => {
      const pose = zeros(Float64Array, 12);
      const known = (this.#camera || each.reference.model.layout) && locate(each, [fx, fy, cx, cy], pose);
      return sightingOf(each, i + 1, false, known ? pose : undefined);
    });
  }
}

// How far each print moved while the shutter was open.
/** @import {Size} from "../arrays.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Panel} from "./panels.js" */
import { measureStreak } from "../kernels.js";
import { buffer, vector } from "../wasm.js";
import { cutOut, latticeOf, showsSeam, swap } from "./faceon.js";
import { panelsOf } from "./panels.js";

/** It remembers each print by its id, so give it the frames in order. */
export class Streaks {
  /** @type {Map<string, {picture: Tensor, streak: Tensor, lattice: Tensor, isSwapped: boolean}>} Of the last frame. */
  #prints = new Map();

  /**
   * Returns each printed panel's streak by its key, in shares of its width and height.
   * @param {Size} frame The last that a tracker has seen, which is still in the kernels' memory.
   * @param {Sighting[]} sightings
   */
  update(frame, sightings) {
    const panels = sightings.flatMap(panelsOf).filter(({ isPrinted }) => isPrinted);
    this.#prints = new Map(panels.map((panel) => [panel.key, this.#measured(frame, panel)]));
    return new Map([...this.#prints].map(([key, { streak }]) => [key, [streak.data[0], streak.data[1]]]));
  }

  /**
   * @param {Size} frame
   * @param {Panel} panel
   */
  #measured({ width, height }, panel) {
    const [known, isSwapped] = [this.#prints.get(panel.key), showsSeam(panel)];
    const lattice = latticeOf(panel, isSwapped);
    if (known?.isSwapped === isSwapped) {
      measureStreak(buffer("frame", Uint8Array, height, width, 4), known.picture, lattice, known.lattice, known.streak);
      return { ...known, lattice };
    }
    const picture = cutOut(panel.model.picture.data, panel.model.picture, panel.region);
    if (isSwapped) swap(picture);
    return { picture, streak: vector([0, 0, 0]), lattice, isSwapped };
  }
}

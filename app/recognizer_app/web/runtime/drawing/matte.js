// Where something lies in front of the prints, from frame to frame.
/** @import {Colour} from "../arrays.js" */
/** @import {Model} from "../targets/model.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
import { cached } from "../arrays.js";
import { CELL_PX, memorySize, paintMatte, prepareMatte, updateMatte } from "../kernels.js";
import { warpOf } from "../tracking/sighting.js";
import { meshOf } from "../tracking/warp.js";
import { buffer, zeros } from "../wasm.js";

const PIXELS = 6400; // A print is compared at this size, a sixth of Python's, for a phone's sake.
const QUADS = { rows: 12, columns: 12 };
const STEP = 3; // Pixels of the frame to one of the result, along a side.
const MARGIN = 0.04; // Of a print. The matte goes on so far past its edge, as an overlay does.

/** It remembers each print by its id, so give it the frames in order. Only one may be in use at a time. */
export class Matte {
  /** @type {Map<number, {slot: number, memory: Tensor, visible: Tensor, light: Tensor}>} */
  #prints = new Map();
  #models;

  /** @param {Model[]} models */
  constructor(models) {
    this.#models = models;
  }

  /**
   * Returns a small RGBA picture of the whole frame that is opaque where the prints are occluded, or null if none is.
   * @param {Colour} frame The last that a tracker has seen, which is still in the kernels' memory.
   * @param {Sighting[]} sightings
   */
  update(frame, sightings) {
    this.#prints = new Map([...this.#prints].filter(([id]) => sightings.some((sighting) => sighting.id === id)));
    const prints = sightings.map((sighting) => {
      const { memory, visible, light } = cached(this.#prints, sighting.id, () => this.#prepared(sighting.name));
      const colour = buffer("frame", Uint8Array, frame.height, frame.width, 4);
      updateMatte(colour, meshOf(warpOf(sighting), QUADS), memory, visible, light);
      return { sighting, visible };
    });
    if (!prints.some(({ visible }) => visible.data.some((share) => share < 0.5))) return null;

    const [width, height] = [frame.width, frame.height].map((side) => Math.ceil(side / STEP));
    const [image, zoom] = [buffer("matte", Uint8Array, height, width, 4), [width / frame.width, height / frame.height]];
    image.data.fill(0);
    for (const { sighting, visible } of prints) {
      const { data, shape } = meshOf(warpOf(sighting), QUADS, MARGIN);
      paintMatte(visible, { data: data.map((at, i) => (at + 0.5) * zoom[i % 2] - 0.5), shape }, 1 + 2 * MARGIN, image);
    }
    return { data: new Uint8ClampedArray(image.data), width, height };
  }

  /** @param {string} name */
  #prepared(name) {
    const { picture, mask } = /** @type {Model} */ (this.#models.find((model) => model.name === name));
    const scale = Math.sqrt(PIXELS / (picture.width * picture.height));
    const [width, height] = [picture.width, picture.height].map(
      (side) => CELL_PX * Math.round((side * scale) / CELL_PX),
    );
    let slot = 0;
    while ([...this.#prints.values()].some((print) => print.slot === slot)) slot++;
    const [memory, visible] = [
      buffer(`matte ${slot}`, Float32Array, memorySize(width, height)),
      zeros(Float32Array, height, width),
    ];
    const image = { data: new Uint8Array(picture.data.buffer), shape: [picture.height, picture.width, 4] };
    memory.data.fill(0);
    visible.data.fill(1);
    prepareMatte(
      image,
      mask ? { ...mask, shape: [...mask.shape, 1] } : { data: Uint8Array.of(255), shape: [1, 1, 1] },
      width,
      height,
      memory,
    );
    return { slot, memory, visible, light: zeros(Float32Array, height / CELL_PX, width / CELL_PX, 3) };
  }
}

// Where something lies in front of the prints, from frame to frame.
/** @import {Colour} from "../arrays.js" */
/** @import {Model} from "../targets/model.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
import { cached, clamp } from "../arrays.js";
import { inverse, product, scaling } from "../geometry/matrices.js";
import { checkedFrame } from "../io/frames.js";
import { frameFromSquare } from "../tracking/sighting.js";
import { expectation, Face } from "./appearance.js";
import { Cover } from "./cover.js";
import { blurred } from "./planes.js";

const STEP = 3; // Pixels of the frame to one of the matte, along a side.
const BEYOND_PX = 3; // Of a face. The matte goes on so far past a print's edge, as an overlay does.
const UNSEEN = 1; // The red of a pixel that no print has reached.

/** It remembers each print by its id, so give it the frames in order. */
export class Matte {
  /** @type {Map<Model, Face>} */
  #faces = new Map();
  /** @type {Map<number, Cover>} */
  #covers = new Map();
  #models;

  /** @param {Model[]} models */
  constructor(models) {
    this.#models = models;
  }

  /**
   * Returns a small RGBA picture of the whole frame that is opaque where the prints are covered, or null if none is.
   * Where one print lies on another, nothing counts as covered.
   * @param {Colour} frame
   * @param {Sighting[]} sightings
   */
  update(frame, sightings) {
    frame = checkedFrame(frame);
    this.#covers = new Map([...this.#covers].filter(([id]) => sightings.some((sighting) => sighting.id === id)));
    const prints = sightings.map((sighting) => {
      const model = /** @type {Model} */ (this.#models.find(({ name }) => name === sighting.name));
      const face = cached(this.#faces, model, () => new Face(model));
      const cover = cached(this.#covers, sighting.id, () => new Cover(face));
      const fromSquare = frameFromSquare(sighting, model.size);
      cover.update(expectation(face, face.rectify(frame, fromSquare), face.knownIn(frame, fromSquare), cover.covered));
      return { face, fromSquare, covered: cover.covered };
    });
    if (!prints.some(({ covered }) => covered.includes(1))) return null;

    const [width, height] = [frame.width, frame.height].map((side) => Math.ceil(side / STEP));
    const data = new Uint8ClampedArray(4 * width * height);
    new Int32Array(data.buffer).fill(UNSEEN);
    const [x, y] = [frame.width / width, frame.height / height];
    for (const { face, fromSquare, covered } of prints) {
      const h = product(scaling(face.width, face.height), inverse(fromSquare), scaling(x, y, (x - 1) / 2, (y - 1) / 2));
      paint({ data, width, height }, h, blurred(covered, face, 1), face);
    }
    return { data, width, height };
  }
}

/**
 * Lowers the matte's alpha to a print's cover.
 * @param {Colour} matte
 * @param {number[]} h The face from the matte.
 * @param {Float32Array} cover
 * @param {Face} face
 */
function paint({ data, width, height }, h, cover, face) {
  for (let j = 0, at = 0; j < height; j++) {
    for (let i = 0; i < width; i++, at += 4) {
      const k = 1 / (h[6] * i + h[7] * j + h[8]);
      const u = (h[0] * i + h[1] * j + h[2]) * k;
      const v = (h[3] * i + h[4] * j + h[5]) * k;
      if (!(k > 0 && u > -BEYOND_PX && u < face.width + BEYOND_PX && v > -BEYOND_PX && v < face.height + BEYOND_PX))
        continue;
      const alpha = 255 * cover[clamp(v | 0, 1, face.height - 2) * face.width + clamp(u | 0, 1, face.width - 2)];
      data[at + 3] = data[at] === UNSEEN ? alpha : Math.min(alpha, data[at + 3]);
      data[at] = 0;
    }
  }
}

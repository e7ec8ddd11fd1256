// Where something lies in front of the prints, and what light falls on them, from frame to frame.
/** @import {Size} from "../arrays.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Panel} from "./panels.js" */
import { cached } from "../arrays.js";
import { CELL_PX, memorySize, prepareMatte, updateMatte } from "../kernels.js";
import { isPosed } from "../tracking/warp.js";
import { buffer } from "../wasm.js";
import { cutOut, latticeOf, showsSeam, swap } from "./faceon.js";
import { isGrazing, panelsOf } from "./panels.js";

// A sheet is compared at a sixth of Python's size, for a phone's sake. A label has more, as under half of it is seen.
const [SHEET_PIXELS, LABEL_PIXELS] = [6400, 12_800];
const MIN_CELLS = 4; // Along a side.
export const UNIT_GAIN = 128; // The light's gains are bytes.

/** @typedef {Size & {data: Uint8Array}} Plane A small picture of a panel, face on. */
/** @typedef {{matte?: Plane, light: Plane}} Look The matte is 255 where the panel is seen. The light has RGB gains. */

/** It remembers each print by its id, so give it the frames in order. Only one may be in use at a time. */
export class Matte {
  /** @type {Map<string, {slot: number, memory: Tensor, visible: Tensor, light: Tensor, isSwapped: boolean | undefined}>} */
  #prints = new Map();

  /**
   * Returns how each printed panel looks, by its key. Only one that is occluded has a matte.
   * @param {Size} frame The last that a tracker has seen, which is still in the kernels' memory.
   * @param {Sighting[]} sightings
   * @param {boolean} compare Without it, which saves the time, known panels keep their light and have no matte.
   */
  update(frame, sightings, compare = true) {
    /** @type {Map<string, Look>} */
    const looks = new Map();
    const groups = sightings.map((sighting) => panelsOf(sighting).filter(({ isPrinted }) => isPrinted));
    const panels = groups.flat();
    for (const key of this.#prints.keys()) if (!panels.some((panel) => panel.key === key)) this.#prints.delete(key);
    for (const panel of panels) {
      const isCompared = compare || !this.#prints.has(panel.key);
      const print = cached(this.#prints, panel.key, () => this.#started(panel));
      const [{ memory, visible, light }, isSwapped] = [print, showsSeam(panel)];
      if (print.isSwapped !== isSwapped) {
        if (print.isSwapped !== undefined) [visible, light].forEach(swap);
        prepare(panel, (print.isSwapped = isSwapped), visible.shape, memory);
      }
      if (isCompared) {
        const colour = buffer("frame", Uint8Array, frame.height, frame.width, 4);
        updateMatte(colour, latticeOf(panel, isSwapped), memory, visible, light);
      }
      const matte = isCompared && isOccluded(visible) ? planeOf(visible, 255, isSwapped) : undefined;
      looks.set(panel.key, { matte, light: planeOf(light, UNIT_GAIN, isSwapped) });
    }
    for (const faces of groups) this.#clearGrazing(faces, looks);
    return looks;
  }

  /**
   * On a grazing face, a small error of the pose looks like cover. A real finger goes on to a face that is seen well.
   * @param {Panel[]} faces
   * @param {Map<string, Look>} looks
   */
  #clearGrazing(faces, looks) {
    const plain = faces.filter((face) => !isGrazing(face));
    if (!plain.length || plain.some(({ key }) => looks.get(key)?.matte)) return;
    for (const { key } of faces.filter(isGrazing)) {
      this.#prints.get(key)?.visible.data.fill(1);
      delete looks.get(key)?.matte;
    }
  }

  /** @param {Panel} panel */
  #started({ size, warp }) {
    const pixels = isPosed(warp) ? LABEL_PIXELS : SHEET_PIXELS;
    const scale = Math.sqrt(pixels / (size[0] * size[1])) / CELL_PX;
    const [width, height] = size.map((side) => CELL_PX * Math.max(Math.round(side * scale), MIN_CELLS));
    let slot = 0;
    while ([...this.#prints.values()].some((print) => print.slot === slot)) slot++;
    const memory = buffer(`matte ${slot}`, Float32Array, memorySize(width, height));
    const visible = buffer(`visible ${slot}`, Float32Array, height, width);
    const light = buffer(`light ${slot}`, Float32Array, height / CELL_PX, width / CELL_PX, 3);
    memory.data.fill(0);
    visible.data.fill(1);
    light.data.fill(0);
    return { slot, memory, visible, light, isSwapped: /** @type {boolean | undefined} */ (undefined) };
  }
}

/** @param {Tensor} visible */
function isOccluded({ data }) {
  for (let i = 0; i < data.length; i++) if (data[i] < 0.5) return true;
  return false;
}

/** @type {(image: Tensor, unit: number, isSwapped: boolean) => Plane} */
function planeOf({ data: levels, shape }, unit, isSwapped) {
  const data = new Uint8Array(levels.length);
  for (let i = 0; i < data.length; i++) data[i] = Math.min(unit * levels[i] + 0.5, 255);
  if (isSwapped) swap({ data, shape });
  return { data, width: shape[1], height: shape[0] };
}

/** @type {(panel: Panel, isSwapped: boolean, shape: number[], memory: Tensor) => void} */
function prepare({ model: { picture, mask }, region }, isSwapped, [height, width], memory) {
  const image = cutOut(picture.data, picture, region);
  const counts = mask ? cutOut(mask.data, picture, region) : { data: Uint8Array.of(255), shape: [1, 1, 1] };
  if (isSwapped) [image, counts].forEach(swap);
  prepareMatte(image, counts, width, height, memory);
}

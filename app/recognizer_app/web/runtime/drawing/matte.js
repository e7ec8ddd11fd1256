// Where something lies in front of the prints, from frame to frame.
/** @import {Size} from "../arrays.js" */
/** @import {Sighting} from "../tracking/sighting.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Panel} from "./panels.js" */
import { cached } from "../arrays.js";
import { CELL_PX, memorySize, prepareMatte, updateMatte } from "../kernels.js";
import { isPosed, meshOf, turned } from "../tracking/warp.js";
import { buffer, zeros } from "../wasm.js";
import { panelsOf } from "./panels.js";

// A sheet is compared at a sixth of Python's size, for a phone's sake. A label has more, as under half of it is seen.
const SHEET = { pixels: 6400, rows: 12, columns: 12 };
const LABEL = { pixels: 12_800, rows: 6, columns: 64 };
const MIN_CELLS = 4; // Along a side.

/** It remembers each print by its id, so give it the frames in order. Only one may be in use at a time. */
export class Matte {
  /** @type {Map<string, {slot: number, memory: Tensor, visible: Tensor, light: Tensor, isSwapped: boolean | undefined}>} */
  #prints = new Map();

  /**
   * Returns, by the key of each panel that is occluded, a small picture of it face on: 255 where it is seen.
   * @param {Size} frame The last that a tracker has seen, which is still in the kernels' memory.
   * @param {Sighting[]} sightings
   */
  update(frame, sightings) {
    /** @type {Map<string, Size & {data: Uint8Array}>} */
    const mattes = new Map();
    const panels = sightings.flatMap(panelsOf);
    for (const key of this.#prints.keys()) if (!panels.some((panel) => panel.key === key)) this.#prints.delete(key);
    for (const panel of panels) {
      const grid = isPosed(panel.warp) ? LABEL : SHEET;
      const print = cached(this.#prints, panel.key, () => this.#started(panel, grid.pixels));
      const [{ memory, visible, light }, isSwapped] = [print, showsSeam(panel)];
      if (print.isSwapped !== isSwapped) {
        if (print.isSwapped !== undefined) [visible, light].forEach(swap);
        prepare(panel, (print.isSwapped = isSwapped), visible.shape, memory);
      }
      const colour = buffer("frame", Uint8Array, frame.height, frame.width, 4);
      updateMatte(colour, meshOf(isSwapped ? turned(panel.warp, 2) : panel.warp, grid), memory, visible, light);
      const [shares, [height, width]] = [visible.data, visible.shape];
      const data = new Uint8Array(shares.length);
      let isOccluded = false;
      for (let i = 0; i < data.length; i++) isOccluded = (data[i] = 255 * shares[i]) < 128 || isOccluded;
      if (isSwapped) swap({ data, shape: visible.shape });
      if (isOccluded) mattes.set(panel.key, { data, width, height });
    }
    return mattes;
  }

  /**
   * @param {Panel} panel
   * @param {number} pixels
   */
  #started({ size }, pixels) {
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

/**
 * A comparison has two ends, which must not be seen to meet. So a label's halves are swapped while its seam shows.
 * @type {(panel: Panel) => boolean}
 */
const showsSeam = ({ isClosed, warp: { data } }) =>
  isClosed && data[2] * data[3] + data[6] * data[7] + data[10] * data[11] < 0;

/** @param {Tensor} image Its left and right halves change places. */
function swap({ data, shape: [rows, columns, channels = 1] }) {
  const [length, half] = [columns * channels, (columns >> 1) * channels];
  for (let start = 0; start < rows * length; start += length) {
    const left = data.slice(start, start + half);
    data.copyWithin(start, start + half, start + length).set(left, start + length - half);
  }
}

/** @type {(panel: Panel, isSwapped: boolean, shape: number[], memory: Tensor) => void} */
function prepare({ model: { picture, mask }, region }, isSwapped, [height, width], memory) {
  const image = cutOut(picture.data, picture, region);
  const counts = mask ? cutOut(mask.data, picture, region) : { data: Uint8Array.of(255), shape: [1, 1, 1] };
  if (isSwapped) [image, counts].forEach(swap);
  prepareMatte(image, counts, width, height, memory);
}

/** @type {(data: Tensor["data"] | Uint8ClampedArray, size: Size, region: number[]) => Tensor} */
function cutOut(data, { width, height }, [u, v, across, down]) {
  const [left, top, channels] = [Math.round(u * width), Math.round(v * height), data.length / (width * height)];
  const columns = Math.max(Math.round((u + across) * width) - left, 1);
  const rows = Math.max(Math.round((v + down) * height) - top, 1);
  const part = zeros(Uint8Array, rows, columns, channels);
  for (let y = 0; y < rows; y++) {
    const from = ((top + y) * width + left) * channels;
    part.data.set(data.subarray(from, from + columns * channels), y * columns * channels);
  }
  return part;
}

// A target as tracking needs it.
/** @import {Picture} from "../kernels.js" */
/** @import {Appearance} from "../targets/model.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Grid} from "./naming/comparison.js" */
import { cached } from "../arrays.js";
import { pyramidBytes } from "../features/pyramid.js";
import { ANCHOR_CELL, COLOUR_SIDE, prepare, shareInView, SOLID_EFFORT, TWO_TONES, twoTones } from "../kernels.js";
import { resident, vector, zeros } from "../wasm.js";
import { gridFor, rectified } from "./naming/comparison.js";
import { meshOf, turned } from "./warp.js";

/** A model's stored picture, made ready for alignment and for naming. */
export class Reference {
  /** @type {Map<string, ReturnType<typeof rectified>>} */
  #rectified = new Map();

  /** @param {Appearance} model */
  constructor(model) {
    const { data, width, height } = model.picture;
    this.model = model;
    this.width = width;
    this.height = height;
    this.inView = model.layout ? shareInView(model.layout.solid) : 1;
    this.side = Math.sqrt(width * height * this.inView);
    this.extent = model.layout?.extent ?? [...model.printSize, 0];
    this.effort = model.layout ? SOLID_EFFORT : 1;
    const step = Math.max(Math.round(Math.sqrt(width * height) / COLOUR_SIDE), 1);
    const colour = resident(Uint8Array, [...[height, width].map((side) => Math.max(Math.floor(side / step), 1)), 3]);
    const [pixels, made] = [resident(Uint8Array, [pyramidBytes(width, height)]), resident(Int32Array, [1])];
    const pyramid = { colour, red: 0, width, height, pixels, made };
    const full = { ...pyramid, colour: { data: new Uint8Array(data.buffer), shape: [height, width, 4] } };
    const levels = prepare(full, model.mask ?? zeros(Uint8Array, 0, 0), colour);
    const anchors = resident(Int16Array, [Math.ceil(pixels.shape[0] / ANCHOR_CELL ** 2) + 2, 2]);
    /** @type {Picture} */
    this.picture = { pyramid, anchors, spans: resident(Int32Array, [levels, 2]) };
    this.tones = twoTones(pyramid);
    this.twoToned = this.tones > TWO_TONES[0];
  }

  /** @param {number} sidePx */
  grid(sidePx) {
    return gridFor(this.width, this.height, sidePx, this.inView);
  }

  /**
   * Returns the whole picture on a grid, turned by so many quarter turns.
   * @param {Grid} grid
   */
  rectified(grid, quarters = 0) {
    return cached(this.#rectified, [grid.rows, grid.columns, grid.cell, quarters].join(), () => {
      const onItself = vector([this.width, 0, -0.5, 0, this.height, -0.5, 0, 0, 1]);
      return this.under(meshOf(turned(onItself, -quarters), grid), grid);
    });
  }

  /** @type {(mesh: Tensor, grid: Grid) => ReturnType<typeof rectified>} */
  under = (mesh, grid) => rectified(this.picture.pyramid, mesh, grid, true);
}

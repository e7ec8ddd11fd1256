// A trained target, and where it comes from.
/** @import {Colour} from "../arrays.js" */
/** @import {Pattern} from "../features/pattern.js" */
/** @import {Layout, Shape} from "../geometry/layout.js" */
/** @import {OnProgress, Source} from "../io/download.js" */
/** @import {Ferns} from "../kernels.js" */
/** @import {Tensor} from "../wasm.js" */
import { readFrom } from "../io/download.js";
import { readModel } from "./modelfile.js";

/**
 * @typedef {object} Appearance All of a model but its votes. `name`, `size`, `printSize`, `units`, `shape` and `picture`
 *   are public.
 * @property {string} name
 * @property {number[]} size The width and height of the upright, full-size picture, in pixels.
 * @property {number[]} printSize The print's, in `units`.
 * @property {"m" | "widths"} units
 * @property {Shape | null} shape
 * @property {Layout | null} layout With one, `picture` is unrolled from the shape.
 * @property {Colour} picture The reduced copy that frames are aligned against.
 * @property {Tensor | null} mask 255 where `picture` counts, and 0 elsewhere.
 * @property {Tensor} keypoints Rows of x, y, scale and angle, in pixels of `picture`.
 * @property {Pattern} pattern
 */

/** @typedef {Appearance & {ferns: Ferns}} Model */

/**
 * Reads a .ferns file from an address, or from its bytes. Whatever is wrong with it raises an InputError.
 * @param {Source} source
 * @param {{onprogress?: OnProgress}} [options]
 */
export function load(source, options) {
  return readFrom(source, readModel, { onprogress: options?.onprogress });
}

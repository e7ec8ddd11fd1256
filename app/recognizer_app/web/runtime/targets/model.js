// A trained target, and where it comes from.
/** @import {Colour} from "../arrays.js" */
/** @import {Pattern} from "../features/pattern.js" */
/** @import {Layout, Shape} from "../geometry/layout.js" */
/** @import {Ferns} from "../kernels.js" */
/** @import {Tensor} from "../wasm.js" */
import { InputError } from "../errors.js";
import { checkSize } from "../io/container.js";
import { KERNELS } from "../kernels.js";
import { start } from "../wasm.js";
import { readModel } from "./modelfile.js";

/**
 * @typedef {object} Model Its `name`, `size`, `printSize`, `units`, `shape` and `picture` are public.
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
 * @property {Ferns} ferns
 */

/**
 * Reads a .ferns file from an address, or from its bytes. Whatever is wrong with it raises an InputError.
 * @param {string | URL | ArrayBuffer | ArrayBufferView<ArrayBuffer>} source
 * @returns {Promise<Model>}
 */
export async function load(source) {
  const remote = typeof source === "string" || source instanceof URL;
  const started = start(() => download(KERNELS)).catch((cause) => {
    throw new Error(`${KERNELS.pathname} could not be started: ${cause.message}`, { cause });
  });
  try {
    const [bytes] = await Promise.all([remote ? download(source) : Promise.resolve(source).then(bytesOf), started]);
    return await readModel(bytes);
  } catch (cause) {
    if (!(cause instanceof InputError || cause instanceof RangeError)) throw cause;
    const text = cause instanceof RangeError ? `the file is truncated or damaged: ${cause.message}` : cause.message;
    throw new InputError(remote ? `${source}: ${text}` : text, { cause });
  }
}

/** @param {ArrayBuffer | ArrayBufferView<ArrayBuffer>} source */
function bytesOf(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  throw new InputError("expected the address of a model, or an ArrayBuffer");
}

/**
 * Stops at the limit, however much the server has to send.
 * @param {string | URL} address
 */
async function download(address) {
  const failed = (/** @type {unknown} */ cause) => {
    throw cause instanceof InputError ? cause : new InputError("it could not be downloaded", { cause });
  };
  const { ok, status, body } = await fetch(address).catch(failed);
  if (!ok || !body) throw new InputError(`it could not be downloaded: the server answered ${status}`);
  const [reader, chunks] = [body.getReader(), /** @type {Uint8Array<ArrayBuffer>[]} */ ([])];
  try {
    for (let bytes = 0, part; !(part = await reader.read()).done; chunks.push(part.value)) {
      checkSize((bytes += part.value.length));
    }
  } catch (cause) {
    reader.cancel().catch(() => {});
    failed(cause);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

// Memory that is kept from frame to frame, so that the garbage collector has little to do.
/** @import {Grey, Smoothed} from "../arrays.js" */

const SLACK_BYTES = 8; // Filters take several pixels at a time, and so reach a little past the last one.

/** One block for each purpose, which only ever grows. A picture is valid until the next for the same purpose. */
export class Buffers {
  /** @type {Map<number | string, ArrayBuffer>} */
  #blocks = new Map();

  /** @type {(purpose: number | string, width: number, height: number) => Grey} */
  grey = (purpose, width, height) => {
    return { data: new Uint8Array(this.#block(purpose, width * height), 0, width * height), width, height };
  };

  /** @type {(purpose: string, width: number, height: number) => Smoothed} */
  words = (purpose, width, height) => {
    return { data: new Uint16Array(this.#block(purpose, 2 * width * height), 0, width * height), width, height };
  };

  /**
   * @param {number | string} purpose
   * @param {number} bytes
   */
  #block(purpose, bytes) {
    let block = this.#blocks.get(purpose);
    if (!block || block.byteLength < bytes + SLACK_BYTES) {
      this.#blocks.set(purpose, (block = new ArrayBuffer(bytes + SLACK_BYTES)));
    }
    return block;
  }
}

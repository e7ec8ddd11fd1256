// The page's side of worker.js.
/** @import {Work} from "./worker.js" */
import { fill, sizeOf } from "./elements.js";

export const WORKER = new URL("worker.js", import.meta.url);
const TRACKED_PIXELS = 640 * 480;

/** @typedef {Awaited<ReturnType<Work["track"]>>} Result */

export class Remote {
  picture = new OffscreenCanvas(1, 1); // The frame that was tracked last, at its full size.
  #small = new OffscreenCanvas(1, 1);
  #worker = new Worker(WORKER, { type: "module" });
  /** @type {Set<(error: Error) => void>} Of the calls that wait for an answer. */
  #rejects = new Set();
  /** @type {Error | null} */
  #failure = null;

  /**
   * @param {object} listeners
   * @param {(share: number) => void} [listeners.onprogress] While an index downloads. It is NaN if that is not known.
   * @param {(message: string) => void} [listeners.onerror] When one target cannot be had. The others go on.
   */
  constructor({ onprogress, onerror } = {}) {
    this.#worker.onmessage = ({ data }) => ("share" in data ? onprogress?.(data.share) : onerror?.(data.error));
    this.#worker.onerror = () => this.close(new Error(`${WORKER}: the tracker could not be started`));
  }

  /**
   * Returns what is in a video's present frame.
   * @param {HTMLVideoElement} video
   * @param {boolean} cut Whether the camera has been off since the last frame.
   */
  track(video, cut) {
    fill(this.picture, video, sizeOf(video));
    fill(this.#small, this.picture, sizeOf(video, TRACKED_PIXELS));
    return this.call("track", this.#small.transferToImageBitmap(), performance.now() / 1000, cut);
  }

  /**
   * Calls a method of the worker's. Bitmaps are handed over, not copied.
   * @template {keyof Work} M
   * @param {M} method
   * @param {Parameters<Work[M]>} parameters
   * @returns {Promise<Awaited<ReturnType<Work[M]>>>}
   */
  call(method, ...parameters) {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#rejects.add(reject);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => {
        port1.close();
        this.#rejects.delete(reject);
        if ("error" in data) reject(new Error(data.error));
        else resolve(data.result);
      };
      const bitmaps = parameters.filter((parameter) => parameter instanceof ImageBitmap);
      this.#worker.postMessage({ method, parameters }, [port2, ...bitmaps]);
    });
  }

  /** Ends the worker. The calls under way, and any later ones, fail for this reason. */
  close(reason = new Error("the tracker was closed")) {
    this.#failure = reason;
    this.#worker.terminate();
    for (const reject of this.#rejects) reject(reason);
  }
}

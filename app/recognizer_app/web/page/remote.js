// The page's side of worker.js.
/** @import {Work} from "./worker.js" */

/** @typedef {Awaited<ReturnType<Work["track"]>>} Result */

export class Remote {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  /** @type {((error: Error) => void) | null} */
  #reject = null;
  /** @type {Error | null} */
  #failure = null;

  constructor() {
    this.#worker.onerror = () => {
      this.#failure = new Error("The tracker could not be loaded. Reload the page, or try a newer browser.");
      this.#reject?.(this.#failure);
    };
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
      this.#reject = reject;
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => {
        port1.close();
        if ("error" in data) reject(new Error(data.error));
        else resolve(data.result);
      };
      const bitmaps = parameters.filter((parameter) => parameter instanceof ImageBitmap);
      this.#worker.postMessage({ method, parameters }, [port2, ...bitmaps]);
    });
  }
}

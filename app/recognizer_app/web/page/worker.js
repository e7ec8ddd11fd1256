// Tracks off the page's thread. It answers each request with its result, or with an error's words.
/** @import {Site} from "./site.js" */
import { load, Tracker } from "../recognizer.js";
import { Matte } from "../runtime/drawing/matte.js";

const BUDGET_MS = 33; // A frame at 30 a second. Past this on average, the matte is left out,
const REST_S = 10; // for so long.
const MEMORY = 0.95; // Of that average, from frame to frame.

const canvas = new OffscreenCanvas(1, 1);
const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));

export class Work {
  #tracker = new Tracker([]);
  /** @type {Matte | null} */
  #matte = null;
  #budgetMs = BUDGET_MS;
  #meanMs = 0;
  #restUntilS = -Infinity;

  /**
   * @param {Site} site
   * @param {string} base The page's address.
   */
  async open({ targets, copies, matte }, base) {
    const models = [];
    for (const { model } of targets) models.push(await load(new URL(model, base))); // In turn, to spare memory.
    this.#tracker = new Tracker(models, { copies });
    this.#matte = matte ? new Matte(models) : null;
    if (new URL(base).searchParams.get("matte") === "always") this.#budgetMs = Infinity;
  }

  /**
   * @param {ImageBitmap} bitmap
   * @param {number} timeS
   * @param {boolean} cut Whether the camera has been off since the last frame.
   */
  track(bitmap, timeS, cut) {
    const [{ width, height }, startMs] = [bitmap, performance.now()];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.drawImage(bitmap, 0, 0);
    bitmap.close();
    const frame = pen.getImageData(0, 0, width, height);
    if (cut) this.#tracker.reset();
    const sightings = this.#tracker.update(frame, timeS);
    const cover = timeS > this.#restUntilS ? this.#matte?.update(frame, sightings) : null;
    if (sightings.some(({ tracked }) => tracked)) this.#account(performance.now() - startMs, timeS);
    const { events, camera } = this.#tracker;
    return { sightings, events, camera: /** @type {NonNullable<typeof camera>} */ (camera), cover };
  }

  /**
   * @param {number} spentMs
   * @param {number} timeS
   */
  #account(spentMs, timeS) {
    this.#meanMs = MEMORY * this.#meanMs + (1 - MEMORY) * spentMs;
    if (this.#meanMs > this.#budgetMs) this.#restUntilS = timeS + REST_S;
  }
}

const work = new Work();
addEventListener("message", async ({ data: { method, parameters }, ports: [port] }) => {
  try {
    port.postMessage({ result: await Reflect.apply(work[/** @type {keyof Work} */ (method)], work, parameters) });
  } catch (error) {
    port.postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
});

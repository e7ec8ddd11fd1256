// Tracks off the page's thread. It answers each request with its result, or with an error's words.
/** @import {Site} from "./site.js" */
import { load, Tracker } from "../recognizer.js";
import { sortedBy } from "../runtime/arrays.js";
import { Matte } from "../runtime/drawing/matte.js";
import { panelsOf } from "../runtime/drawing/panels.js";
import { layerOf } from "./layers.js";
import { Pace } from "./pace.js";
import { pixelsOf } from "./pixels.js";

export class Work {
  #tracker = new Tracker([]);
  /** @type {Matte | null} */
  #matte = null;
  #matteAlways = false;
  #bare = new Set(); // The names of the targets that take no picture or film.
  #pace = new Pace();

  /**
   * @param {Site} site
   * @param {string} base The page's address.
   */
  async open({ targets, copies, matte }, base) {
    const models = [];
    for (const { model } of targets) models.push(await load(new URL(model, base))); // In turn, to spare memory.
    this.#tracker = new Tracker(models, { copies });
    this.#matte = matte ? new Matte() : null;
    this.#bare = new Set(
      targets.filter(({ overlay }) => overlay === null || overlay?.kind === "solid").map(({ name }) => name),
    );
    this.#matteAlways = new URL(base).searchParams.get("matte") === "always";
  }

  /**
   * @param {ImageBitmap} bitmap
   * @param {number} timeS
   * @param {boolean} cut Whether the camera has been off since the last frame.
   */
  async track(bitmap, timeS, cut) {
    const startMs = performance.now();
    const frame = await pixelsOf(bitmap);
    if (cut) this.#tracker.reset();
    const { glance, matte } = this.#pace.allows(timeS);
    const sightings = this.#tracker.update(frame, timeS, { glance });
    const dressed = sightings.filter(({ name }) => !this.#bare.has(name));
    const mattes = matte || this.#matteAlways ? this.#matte?.update(frame, dressed) : null;
    const layers = sortedBy(dressed, ({ confidence }) => confidence) // Of two that overlap, the upper is the less hidden.
      .flatMap(panelsOf)
      .map((panel) => layerOf(panel, mattes?.get(panel.key)));
    if (sightings.some(({ tracked }) => tracked)) this.#pace.account(performance.now() - startMs, timeS);
    const { events, camera } = this.#tracker;
    return { sightings, events, camera: /** @type {NonNullable<typeof camera>} */ (camera), layers };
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

// Tracks off the page's thread. It answers each request with its result, or with an error's words.
/** @import {Look} from "../runtime/drawing/matte.js" */
/** @import {Sighting} from "../runtime/tracking/sighting.js" */
/** @import {Layer, Site} from "./site.js" */
import { load, loadCollection, Tracker } from "../recognizer.js";
import { sortedBy } from "../runtime/arrays.js";
import { Matte } from "../runtime/drawing/matte.js";
import { bled, meshesOf } from "../runtime/drawing/meshes.js";
import { panelsOf } from "../runtime/drawing/panels.js";
import { Streaks } from "../runtime/drawing/streaks.js";
import { Pace } from "./pace.js";
import { pixelsOf } from "./pixels.js";

/** @typedef {ReturnType<typeof placementsOf>[number]} Placement Where one picture or film lies on one panel. */
/** @typedef {{model?: string | null, bytes?: Blob, name?: string, layers?: Layer[]}} Wanted `bytes` are the model's. */
/**
 * @typedef {Partial<Pick<Site, "index" | "copies" | "matte" | "light">>
 *   & {targets: Wanted[], smoothing?: "off" | "responsive" | "steady"}} Job
 */

export class Work {
  #tracker = new Tracker([]);
  #matte = new Matte();
  #streaks = new Streaks();
  #pace = new Pace();
  #wishes = { matte: false, light: false, matteAlways: false };
  /** @type {Map<string | undefined, Layer[]>} Of the targets that have a picture or a film, by name. */
  #layers = new Map();

  /**
   * Returns the names of the targets, with null for each that could not be loaded.
   * @param {Job} site
   * @param {string} base The page's address.
   */
  async open({ targets, index, copies, smoothing, matte = false, light = false }, base) {
    const { models, names } = index ? await indexed(new URL(index, base)) : await loaded(targets, base);
    this.#tracker = new Tracker(models, { copies, smoothing });
    this.#wishes = { matte, light, matteAlways: new URL(base).searchParams.get("matte") === "always" };
    for (const { name, layers } of targets) {
      if (layers?.some(({ kind }) => kind !== "solid")) this.#layers.set(name, layers);
    }
    return names;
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
    const allowed = this.#pace.allows(timeS);
    const sightings = this.#tracker.update(frame, timeS, { glance: allowed.glance });
    const dressed = sightings.filter(({ name }) => this.#layers.has(name));
    const looks = this.#looks(frame, dressed, allowed);
    const streaks = this.#streaks.update(frame, allowed.blur ? dressed : []);
    const placements = sortedBy(dressed, ({ confidence }) => confidence) // Of two, the upper is the less hidden.
      .flatMap((sighting) => placementsOf(sighting, this.#layers.get(sighting.name) ?? [], looks, streaks));
    if (sightings.some(({ tracked }) => tracked)) this.#pace.account(performance.now() - startMs, timeS);
    const { events, camera } = this.#tracker;
    return { sightings, events, camera: /** @type {NonNullable<typeof camera>} */ (camera), placements };
  }

  /**
   * Returns what the site wishes for of the mattes and the light, and the frame has time for.
   * @param {import("../runtime/arrays.js").Size} frame
   * @param {Sighting[]} sightings
   * @param {ReturnType<Pace["allows"]>} allowed
   */
  #looks(frame, sightings, allowed) {
    const { light, matteAlways } = this.#wishes;
    const matte = this.#wishes.matte && (allowed.matte || matteAlways);
    /** @type {Map<string, Partial<Look>>} */
    const looks = matte || light ? this.#matte.update(frame, sightings, matte || allowed.light) : new Map();
    for (const look of looks.values()) {
      if (!matte) delete look.matte;
      if (!light) delete look.light;
    }
    return looks;
  }
}

/**
 * Returns them in the order of drawing.
 * @param {Sighting} sighting
 * @param {Layer[]} layers
 * @param {Map<string, Partial<Look>>} looks
 * @param {Map<string, number[]>} streaks
 */
function placementsOf(sighting, layers, looks, streaks) {
  const [{ id }, panels] = [sighting, panelsOf(sighting)];
  return layers.flatMap(({ kind, box, face }, layer) =>
    panels
      .filter((panel) => kind !== "solid" && (face ? panel.face === face : panel.isPrinted))
      .map((panel) => {
        const [{ key, size, region, isPrinted, turn }, streak] = [panel, streaks.get(panel.key) ?? [0, 0]];
        const [sides, edges] = [bled(box, panel), bled(box, panel, streak)];
        const place = { sides, edges, streak, meshes: meshesOf(edges, panel, streak) };
        return { id, layer, key, size, region, isPrinted, turn, ...place, ...looks.get(key) };
      }),
  );
}

/** @param {URL} index */
async function indexed(index) {
  const models = await loadCollection(index, {
    onprogress: (bytes, total) => postMessage({ share: total ? bytes / total : NaN }),
    onerror: (_, error) => postMessage({ error: wordsOf(error) }),
  });
  return { models, names: [...models.names] };
}

/**
 * One model that is missing costs one target.
 * @param {Wanted[]} targets
 * @param {string} base
 */
async function loaded(targets, base) {
  const models = [];
  const names = [];
  const errors = [];
  for (const { model: address, bytes } of targets) {
    try {
      const model = await load(bytes ? await bytes.arrayBuffer() : new URL(address ?? "", base)); // In turn, to spare memory.
      models.push(model);
      names.push(model.name);
    } catch (error) {
      errors.push(bytes ? `${address}: ${wordsOf(error)}` : wordsOf(error));
      names.push(null);
    }
  }
  if (!models.length) throw new Error(errors[0] ?? "the site has no targets");
  for (const error of errors) postMessage({ error });
  return { models, names };
}

/** @type {(error: unknown) => string} */
const wordsOf = (error) => (error instanceof Error ? error.message : String(error));

const work = new Work();
addEventListener("message", async ({ data: { method, parameters }, ports: [port] }) => {
  try {
    port.postMessage({ result: await Reflect.apply(work[/** @type {keyof Work} */ (method)], work, parameters) });
  } catch (error) {
    port.postMessage({ error: wordsOf(error) });
  }
});

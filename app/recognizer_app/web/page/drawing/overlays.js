// Draws all that is on the prints of one frame: pictures and films, 3D models, and an outline where there is neither.
/** @import {Playback} from "../content/playback.js" */
/** @import {Shelf} from "../content/shelf.js" */
/** @import {Prints} from "../prints.js" */
/** @import {Result} from "../remote.js" */
/** @import {Target} from "../site.js" */
/** @import {Solids, Standing} from "../solids/solids.js" */
/** @import {View} from "./stage.js" */
import { element } from "../elements.js";
import { Context } from "./context.js";
import { Painter } from "./painter.js";
import { rimOf } from "./rims.js";
import { onScreen } from "./stage.js";

/**
 * @typedef {object} Area Where a print or a layer is on the screen.
 * @property {string} key The same from frame to frame.
 * @property {number} id
 * @property {Target} target
 * @property {number | null} layer
 * @property {number[][]} rim
 */

export class Overlays {
  /** @type {Context<Painter>} */
  #painter = new Context(element("overlays", HTMLDivElement));
  /** @type {Context<Solids>} */
  #solids = new Context(element("solids", HTMLDivElement));
  #outlines = /** @type {SVGPathElement} */ (document.querySelector("#outlines path"));
  #prints;
  #shelf;
  #playback;

  /**
   * @param {Prints} prints
   * @param {Shelf} shelf
   * @param {Playback} playback
   */
  constructor(prints, shelf, playback) {
    this.#prints = prints;
    this.#shelf = shelf;
    this.#playback = playback;
  }

  get lacksWebGL() {
    return this.#painter.hasFailed || this.#solids.hasFailed;
  }

  /**
   * Returns the areas of the prints and of the layers that were drawn, from the back to the front.
   * @param {OffscreenCanvas} picture The frame.
   * @param {Result} result
   * @param {View} view
   * @returns {Area[]}
   */
  draw(picture, result, view) {
    const prints = result.sightings.flatMap(({ id, outline }) => {
      const target = this.#prints.targetOf(id);
      return target ? [{ key: `${id}`, id, target, layer: null, rim: outline }] : [];
    });
    const layers = [...this.#paint(result, view), ...this.#stand(picture, result, view)];
    const areas = [...prints, ...layers].map((area) => ({ ...area, rim: area.rim.map((xy) => onScreen(view, xy)) }));
    const bare = areas.filter(({ id, rim }) => rim.length && !layers.some((layer) => layer.id === id));
    const path = bare.map(({ rim }) => `M${rim.join(" ")}Z`).join("");
    if (this.#outlines.getAttribute("d") !== path) this.#outlines.setAttribute("d", path);
    return areas;
  }

  /**
   * @param {Result} result
   * @param {View} view
   */
  #paint({ placements }, view) {
    const painter = this.#painter.get(placements.length ? () => new Painter() : null);
    painter?.clear(view);
    return placements.flatMap((placement) => {
      const { id, layer: number, key, meshes } = placement;
      const target = this.#prints.targetOf(id);
      if (!target) return [];
      const layer = target.layers[number];
      const source = layer.kind === "video" ? this.#playback.film(target, layer.file) : this.#shelf.picture(layer.file);
      const hasMask = target.mask && placement.isPrinted;
      const mask = hasMask ? this.#shelf.picture(target.mask) : undefined;
      if (!source || (hasMask && !mask) || !painter?.paint(placement, layer, source, mask)) return [];
      return meshes.map((mesh, piece) => ({
        key: `${key} ${number} ${piece}`,
        id,
        target,
        layer: number,
        rim: rimOf(mesh),
      }));
    });
  }

  /**
   * @param {OffscreenCanvas} picture
   * @param {Result} result
   * @param {View} view
   */
  #stand(picture, { sightings, camera }, view) {
    /** @type {Standing[]} */
    const standing = sightings.flatMap((sighting) => {
      const target = this.#prints.targetOf(sighting.id);
      return (target?.layers ?? []).flatMap(({ file }, layer) => {
        const figure = this.#shelf.figure(file);
        return target && figure ? [{ key: `${sighting.id} ${layer}`, sighting, target, layer, figure }] : [];
      });
    });
    const solids = this.#solids.get(standing.length ? () => standing[0].figure.newSolids() : null);
    return solids?.draw(standing, picture, camera, view) ?? [];
  }
}

// An unseen element over each print and layer. One with a link is a real link, and one with a title a real button, so
// that a long press, a keyboard and a screen reader all work.
/** @import {Area} from "../drawing/overlays.js" */
import { cached, clamp } from "../../runtime/arrays.js";
import { element, make } from "../elements.js";
import { announce } from "../prints.js";

export class Taps {
  #place = element("taps", HTMLDivElement);
  /** @type {Map<string, HTMLElement>} By the area's key. */
  #elements = new Map();

  /**
   * A print that is missed for a frame keeps its elements, and with them the focus and a finger that is down.
   * @param {Area[]} areas From the back to the front.
   * @param {(id: number) => unknown} isInView
   */
  update(areas, isInView) {
    for (const [key, each] of this.#elements) {
      const id = Number(each.dataset.id);
      if (areas.some((area) => area.id === id) ? areas.some((area) => area.key === key) : isInView(id)) continue;
      each.remove();
      this.#elements.delete(key);
    }
    areas.forEach((area, depth) => {
      const each = cached(this.#elements, area.key, () => this.#place.appendChild(elementFor(area)));
      shape(each, area.rim, each instanceof HTMLDivElement ? depth : areas.length + depth); // A frame blocks no link.
    });
  }
}

/** @param {Area} area */
function elementFor({ id, target, layer }) {
  const { title = "", link = null } = layer === null ? {} : target.layers[layer];
  const each = link
    ? make("a", { href: link, target: /^http/.test(link) ? "_blank" : "", rel: "noopener noreferrer" })
    : make(title ? "button" : "div");
  if (link || title) each.setAttribute("aria-label", title || (link ?? "").replace(/^\w+:\/*|\/$/g, ""));
  each.dataset.id = `${id}`;
  each.onclick = (event) => {
    if (!announce("tap", { name: target.name, id, layer, title, link })) event.preventDefault();
  };
  return each;
}

/** @type {(each: HTMLElement, rim: number[][], depth: number) => void} */
function shape({ style }, rim, depth) {
  const [[left, right], [top, bottom]] = [innerWidth, innerHeight].map((side, axis) => {
    const along = rim.map((point) => point[axis]);
    return [Math.min(...along), Math.max(...along)].map((end) => Math.round(clamp(end, 0, side)));
  });
  const corners = rim.map(([x, y]) => `${Math.round(x - left)}px ${Math.round(y - top)}px`);
  style.cssText =
    right > left && bottom > top
      ? `translate: ${left}px ${top}px; width: ${right - left}px; height: ${bottom - top}px; z-index: ${depth};
         clip-path: polygon(${corners.join()})`
      : "display: none";
}

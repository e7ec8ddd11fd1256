// An outline and a name, on each print whose target has no overlay.
/** @import {Sighting} from "../runtime/tracking/sighting.js" */
import { clamp, sum } from "../runtime/arrays.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * Returns an element that marks a sighting.
 * @param {Sighting} sighting
 * @param {import("../runtime/arrays.js").Size} frame
 */
export function markOf({ name, outline }, { width, height }) {
  const [mark, polygon, text] = ["svg", "polygon", "text"].map((tag) => document.createElementNS(SVG, tag));
  const [x, y] = [width, height].map((side, i) => sum(outline.map((at) => clamp(at[i], 0, side))) / outline.length);
  mark.setAttribute("class", "print");
  polygon.setAttribute("points", outline.join(" "));
  for (const [key, value] of Object.entries({ class: "name", x: x || 0, y: y || 0 }))
    text.setAttribute(key, `${value}`);
  text.textContent = name; // Never innerHTML: a name comes from a model file.
  mark.append(polygon, text);
  return mark;
}

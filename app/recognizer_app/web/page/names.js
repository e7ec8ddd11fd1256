// An outline and a name, on each print whose target has no overlay.
/** @import {Sighting} from "../runtime/tracking/sighting.js" */
import { clamp, sum } from "../runtime/arrays.js";

const SVG = "http://www.w3.org/2000/svg";
const SCALE = 0.25; // Of a name, from the sizes in page.css to the frame's pixels.

/**
 * Returns the elements that mark a sighting.
 * @param {Sighting} sighting
 * @param {import("../runtime/arrays.js").Size} frame
 */
export function marksOf({ name, outline }, { width, height }) {
  const [svg, polygon] = ["svg", "polygon"].map((tag) => document.createElementNS(SVG, tag));
  svg.appendChild(polygon).setAttribute("points", outline.join(" "));
  const [x, y] = [width, height].map((side, i) => sum(outline.map((at) => clamp(at[i], 0, side))) / outline.length);
  const plate = Object.assign(document.createElement("div"), { className: "print" });
  // Never innerHTML: a name comes from a model file.
  plate.append(Object.assign(document.createElement("div"), { className: "name", textContent: name }));
  plate.style.transform = `translate(${x}px, ${y}px) scale(${SCALE}) translate(-50%, -50%)`;
  return [svg, plate];
}

// What the worker tells the page of each surface that takes a picture or a film.
/** @import {Size} from "../runtime/arrays.js" */
/** @import {Panel} from "../runtime/drawing/panels.js" */
import { SOLID } from "../runtime/kernels.js";
import { isPosed, meshOf } from "../runtime/tracking/warp.js";
import { vector } from "../runtime/wasm.js";

const BLEED = 0.01; // Beyond each edge, as a share of the print, so that none of that peeps out.
const SHEET_QUADS = { rows: 24, columns: 24 };
const LABEL_QUADS = { rows: 8, columns: 128 }; // The quad at the horizon is squeezed to end there, so it must be narrow.

/** @typedef {ReturnType<typeof layerOf>} Layer */

/**
 * Its `mesh` has x and y in the frame for a lattice over the panel and its `bleed`, or NaN where that faces away.
 * @param {Panel} panel
 * @param {(Size & {data: Uint8Array}) | undefined} matte
 */
export function layerOf({ model: { name }, warp, size, region, isClosed }, matte) {
  const [quads, bleed] = [isPosed(warp) ? LABEL_QUADS : SHEET_QUADS, [isClosed ? 0 : BLEED, BLEED]];
  if (isPosed(warp)) {
    warp = vector(warp.data); // A label reaches as far past its horizon as past its top.
    for (const radius of [SOLID, SOLID + 1]) warp.data[radius] += BLEED * size[1];
  }
  return { name, size, region, bleed, ...quads, mesh: new Float32Array(meshOf(warp, quads, ...bleed).data), matte };
}

// Surfaces: what a picture is printed on. A model without a layout is a sheet, which lies flat or bends.
/** @import {Camera} from "../geometry/camera.js" */
/** @import {Hypothesis} from "../kernels.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Alignment} from "./naming/instance.js" */
/** @import {Reference} from "./reference.js" */
import { affineWarp, exchangeSolid, FLAT, locatePlane, locateSolid, POSED, posedWarp } from "../kernels.js";
import { vector, zeros } from "../wasm.js";
import { isPosed } from "./warp.js";

/**
 * Returns how a target may lie, if a part of it lies as a hypothesis says.
 * @type {(reference: Reference, hypothesis: Hypothesis, camera: Camera) => Tensor[]}
 */
export function warpsFrom({ model: { layout }, width, height }, { affine, box }, { fx, fy, cx, cy, guessed }) {
  return (layout ? [1, -1] : [0]).map((side) => {
    const warp = zeros(Float64Array, layout ? POSED : FLAT);
    if (layout) posedWarp(affine, box, width, height, layout.solid, [fx, fy, cx, cy], guessed, side, warp);
    else affineWarp(affine, width, height, warp);
    return warp;
  });
}

/**
 * Returns how a target would lie where another's print does, or null if that has another kind of shape.
 * @type {(reference: Reference, warp: Tensor) => Tensor | null}
 */
export function inPlaceOf({ model: { layout } }, warp) {
  const own = vector(warp.data);
  return (layout ? exchangeSolid(layout.solid, own) : !isPosed(own)) ? own : null;
}

/**
 * Moves the last pose, or zeros, to where a print is now. Returns whether that is known.
 * @type {(print: {reference: Reference, alignment: Alignment}, camera: number[], pose: Tensor) => boolean}
 */
export function locate({ reference: { model }, alignment: { warp, patches } }, camera, pose) {
  return model.layout
    ? locateSolid(warp, patches, camera, pose)
    : locatePlane(warp, patches, model.printSize, camera, pose);
}

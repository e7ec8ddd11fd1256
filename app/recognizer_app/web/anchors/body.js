// An unseen copy of a can, a cup or a box, which hides what is behind the real one.
/** @import * as Three from "three" */
/** @import {Shape} from "../runtime/geometry/layout.js" */

const SHARE = 0.99; // Of the real one, so that what stands or lies on it stays clear.

/**
 * Returns the width, height and depth of a print or a solid, in the units of its pose.
 * @param {Shape | null} shape
 * @param {number[]} size The print's.
 */
export function extentOf(shape, [width, height]) {
  if (!shape) return [width, height, 0];
  if (shape.kind === "box") return [shape.width_m, shape.height_m, shape.depth_m].map(Number);
  const diameter = Math.max(...diametersOf(shape));
  return [diameter, height, diameter];
}

/**
 * @param {typeof Three} THREE A-Frame has one of its own.
 * @param {Shape} shape
 * @param {number[]} size The print's.
 */
export function bodyOf(THREE, shape, size) {
  const [[width, height, depth], [top, bottom]] = [extentOf(shape, size), diametersOf(shape)];
  const form =
    shape.kind === "box"
      ? new THREE.BoxGeometry(width, height, depth)
      : new THREE.CylinderGeometry(top / 2, bottom / 2, height);
  const mesh = new THREE.Mesh(form.scale(SHARE, SHARE, SHARE), new THREE.MeshBasicMaterial({ colorWrite: false }));
  return Object.assign(mesh, { name: "body", renderOrder: -0.5, raycast() {} }); // After a backdrop, before the rest.
}

/** @type {(shape: Shape) => number[]} */
const diametersOf = (shape) =>
  [shape.top_diameter_m, shape.bottom_diameter_m].map((diameter) => Number(diameter ?? shape.diameter_m));

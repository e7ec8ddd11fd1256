// Where a 3D model's box lies, in its print's axes: x right, y up and z out of the front, from the middle.
/** @import {Sighting} from "../../runtime/tracking/sighting.js" */
/** @import {Layer} from "../site.js" */
import { Euler, Group, Vector3 } from "three";
import { extentOf } from "../../anchors/body.js";

const QUARTER = Math.PI / 2;
/** @type {Record<string, Euler>} From a box's front to each of its faces. */
const TURNS = {
  front: new Euler(),
  right: new Euler(0, QUARTER, 0),
  back: new Euler(0, 2 * QUARTER, 0),
  left: new Euler(0, -QUARTER, 0),
  top: new Euler(-QUARTER, 0, 0),
  bottom: new Euler(QUARTER, 0, 0),
};

/**
 * Returns a group in the middle of a layer's box, whose z leaves the surface there, and the box's shorter side.
 * @param {Sighting} sighting
 * @param {Layer} layer
 */
export function footingOf({ shape, size }, { box: [left, top, across, down], face, stand }) {
  const [group, x, y] = [new Group(), left + across / 2 - 0.5, 0.5 - top - down / 2];
  const [widest, height, deepest] = extentOf(shape, size);
  const [width, depth] = [widest, deepest].map((side) => Number(shape?.top_diameter_m ?? side)); // Of its top.
  if (shape && shape.kind !== "box" && stand === "wall") {
    const bottom = Number(shape.bottom_diameter_m ?? width);
    const [angle, flare] = [(4 * x * size[0]) / (width + bottom), (width - bottom) / 2];
    const radius = (width + bottom) / 4 + y * flare;
    group.position.set(radius * Math.sin(angle), y * height, radius * Math.cos(angle));
    group.rotation.set(Math.atan2(flare, height), angle, 0, "YXZ");
    return { group, side: Math.min(across * size[0], down * Math.hypot(height, flare)) };
  }
  group.rotation.copy(TURNS[face ?? (shape && stand === "table" ? "top" : "front")]);
  const extent = new Vector3(width, height, depth).applyQuaternion(group.quaternion.clone().invert());
  const [wide, high, deep] = extent.toArray().map(Math.abs);
  group.position.set(x * wide, y * high, deep / 2).applyQuaternion(group.quaternion);
  return { group, side: Math.min(across * wide, down * high) };
}

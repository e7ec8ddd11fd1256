// Keeps one of three.js's objects on a target, in units of that target's width.
/** @import * as Three from "three" */
/** @import {Sighting} from "../runtime/tracking/sighting.js" */
import { bodyOf, extentOf } from "./body.js";

/** @typedef {{name: string, id: number, size: number[]}} Detail `size` is width, height and depth, in widths. */

export class Anchor {
  /** @type {Sighting | null} In the frame that is shown. */
  #sighting = null;
  /** @type {Detail | null} From "found" until "lost", which is a little longer than the target is seen. */
  #found = null;
  /** @type {ReturnType<typeof bodyOf> | null} */
  #body = null;
  #three;
  #object;
  #emit;

  /**
   * @param {typeof Three} THREE
   * @param {string | number} target Its name, or its place in the list.
   * @param {Three.Object3D} object
   * @param {(kind: "found" | "lost", detail: Detail) => void} emit
   */
  constructor(THREE, target, object, emit) {
    this.#three = THREE;
    this.target = target;
    this.#object = object;
    this.#emit = emit;
    object.visible = false;
  }

  /**
   * Takes what a frame shows of the target.
   * @param {Sighting | undefined} sighting
   * @param {Three.Camera} camera
   */
  see(sighting, camera) {
    this.#sighting = sighting?.smoothed_pose ? sighting : null;
    this.place(camera);
    if (!this.#sighting || this.#found) return;
    const { name, id, shape, size } = this.#sighting;
    const extent = extentOf(shape, size);
    if (shape && !this.#body) {
      this.#object.add((this.#body = bodyOf(this.#three, shape, size)));
      this.#body.scale.setScalar(1 / extent[0]);
    }
    this.#tell("found", (this.#found = { name, id, size: extent.map((side) => side / extent[0]) }));
  }

  lose() {
    const found = this.#found;
    [this.#sighting, this.#found, this.#object.visible] = [null, null, false];
    if (found) this.#tell("lost", found);
  }

  /**
   * Puts the object where the camera sees the target, wherever in the scene those two are.
   * @param {Three.Camera} camera
   */
  place(camera) {
    const [object, sighting, { Matrix4, Vector3 }] = [this.#object, this.#sighting, this.#three];
    object.visible = !!sighting;
    if (!sighting?.smoothed_pose) return;
    const [width] = extentOf(sighting.shape, sighting.size);
    const matrix = new Matrix4().fromArray(sighting.smoothed_pose.opengl_matrix).scale(new Vector3().setScalar(width));
    for (const each of [camera, object.parent]) each?.updateWorldMatrix(true, false);
    matrix.premultiply(camera.matrixWorld);
    if (object.parent) matrix.premultiply(object.parent.matrixWorld.clone().invert());
    matrix.decompose(object.position, object.quaternion, object.scale);
  }

  dispose() {
    this.lose();
    this.#body?.removeFromParent();
    this.#body?.geometry.dispose();
    this.#body?.material.dispose();
  }

  /**
   * @param {"found" | "lost"} kind
   * @param {Detail} detail
   */
  #tell(kind, detail) {
    try {
      this.#emit(kind, detail);
    } catch (error) {
      reportError(error); // As the DOM does: a mistake in a listener is not to stop the camera.
    }
  }
}

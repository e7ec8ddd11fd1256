// Draws 3D models on their prints, with three.js.
/** @import {Camera} from "../../runtime/geometry/camera.js" */
/** @import {Sighting} from "../../runtime/tracking/sighting.js" */
/** @import {Area} from "../drawing/overlays.js" */
/** @import {View} from "../drawing/stage.js" */
/** @import {Target} from "../site.js" */
/** @import {Figure} from "./figure.js" */
import * as THREE from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { bodyOf } from "../../anchors/body.js";
import { cached } from "../../runtime/arrays.js";
import { hullOf } from "../drawing/rims.js";
import { Backdrop } from "./backdrop.js";
import { footingOf } from "./footing.js";

const IDLE_FRAMES = 30; // A model that is missed for fewer goes on with its motion.

/** @typedef {{key: string, sighting: Sighting, target: Target, layer: number, figure: Figure}} Standing */

export class Solids {
  isLost = false;
  #renderer = new THREE.WebGLRenderer({ alpha: true, antialias: true });
  #camera = new THREE.Camera(); // It stays at the origin: poses are relative to it.
  #scene = new THREE.Scene();
  /** @type {Map<string, ReturnType<typeof placed>>} */
  #copies = new Map();
  /** @type {Backdrop | null} Only once a model has glass. */
  #backdrop = null;
  canvas = this.#renderer.domElement;

  constructor() {
    // Metal is black unless it has something to reflect. That is drawn once, so it does not outlive a lost context.
    const rooms = new THREE.PMREMGenerator(this.#renderer);
    this.#scene.environment = rooms.fromScene(new RoomEnvironment(), 0.04, 0.1, 100, { size: 64 }).texture;
    this.#renderer.toneMapping = THREE.NeutralToneMapping; // Or the room's lamps would bleach what faces them.
    this.canvas.addEventListener("webglcontextlost", () => (this.isLost = true));
  }

  dispose() {
    this.#renderer.dispose();
  }

  /**
   * Returns where each lies in the frame.
   * @param {Standing[]} standing
   * @param {OffscreenCanvas} picture The frame.
   * @param {Camera} camera
   * @param {View} view
   * @returns {Area[]}
   */
  draw(standing, picture, camera, view) {
    for (const [key, copy] of this.#copies) {
      copy.anchor.visible = false;
      if (++copy.idleFrames > IDLE_FRAMES) this.#forget(key);
    }
    const areas = standing.flatMap((each) => this.#pose(each, camera));
    const { width, height } = view.pixels;
    if (this.canvas.width !== width || this.canvas.height !== height) this.#renderer.setSize(width, height, false);
    const crop = new THREE.Matrix4().makeScale(camera.width / view.width, camera.height / view.height, 1);
    this.#camera.projectionMatrix.fromArray(camera.opengl_projection).premultiply(crop);
    if (standing.some(({ figure }) => figure.hasGlass)) {
      (this.#backdrop ??= new Backdrop(this.#scene)).show(
        picture,
        view.width / camera.width,
        view.height / camera.height,
      );
    }
    this.#renderer.render(this.#scene, this.#camera);
    return areas;
  }

  /**
   * @param {Standing} standing
   * @param {Camera} camera
   */
  #pose(standing, { fx, fy, cx, cy }) {
    const { key, sighting, target, layer } = standing;
    if (!sighting.smoothed_pose) return [];
    const copy = cached(this.#copies, key, () => placed(standing, this.#scene));
    const { anchor, footing, mixer, corners, startMs } = copy;
    copy.idleFrames = 0;
    anchor.visible = true;
    anchor.matrix.fromArray(sighting.smoothed_pose.opengl_matrix);
    anchor.updateMatrixWorld(true);
    mixer.setTime((performance.now() - startMs) / 1000);
    const inFront = corners.map((corner) => corner.clone().applyMatrix4(footing.matrixWorld)).filter(({ z }) => z < 0);
    const rim = hullOf(inFront.map(({ x, y, z }) => [cx - (fx * x) / z, cy + (fy * y) / z]));
    return [{ key, id: sighting.id, target, layer, rim }];
  }

  /** @param {string} key */
  #forget(key) {
    const { anchor, body } = this.#copies.get(key) ?? {};
    anchor?.removeFromParent().traverse((part) => part instanceof THREE.SkinnedMesh && part.skeleton.dispose());
    body?.geometry.dispose();
    body?.material.dispose();
    this.#copies.delete(key);
  }
}

/**
 * @param {Standing} standing
 * @param {THREE.Scene} scene
 */
function placed({ sighting, target, layer, figure }, scene) {
  const { group: footing, side } = footingOf(sighting, target.layers[layer]);
  const { object, corners, mixer } = figure.copy(target.layers[layer], side);
  const anchor = Object.assign(new THREE.Group().add(footing.add(object)), { matrixAutoUpdate: false });
  const body = sighting.shape && bodyOf(THREE, sighting.shape, sighting.size);
  scene.add(body ? anchor.add(body) : anchor);
  return { anchor, footing, body, mixer, corners, startMs: performance.now(), idleFrames: 0 };
}

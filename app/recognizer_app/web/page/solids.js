// .glb models, standing on the prints. Only a site that has one loads this file, and three.js with it.
/** @import {Result} from "./remote.js" */
/** @import {Target} from "./site.js" */
/** @import {GLTF} from "three/addons/loaders/GLTFLoader.js" */
import * as THREE from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { cached } from "../runtime/arrays.js";
import { Backdrop } from "./backdrop.js";
import { element } from "./elements.js";

const SHARE = 0.8; // A model's longest side, over the print's shorter one.
const SHARPNESS = 2; // Pixels that are drawn for each that is tracked, along a side.

export class Solids {
  #renderer = new THREE.WebGLRenderer({ canvas: element("solids", HTMLCanvasElement), alpha: true, antialias: true });
  #camera = new THREE.Camera(); // It stays at the origin: poses are relative to it.
  #scene = new THREE.Scene();
  /** @type {Map<string, GLTF>} By the target's name. */
  #models = new Map();
  /** @type {Map<number, {anchor: THREE.Group, mixer: THREE.AnimationMixer, startMs: number}>} By the print's id. */
  #prints = new Map();
  /** @type {Backdrop | null} Only if a model has glass. */
  #backdrop = null;

  /** @param {Target[]} targets */
  async load(targets) {
    // Metal is black unless it has something to reflect.
    const room = new THREE.PMREMGenerator(this.#renderer).fromScene(new RoomEnvironment(), 0.04, 0.1, 100, {
      size: 64,
    });
    this.#scene.environment = room.texture;
    this.#renderer.toneMapping = THREE.NeutralToneMapping; // Or the room's lamps would bleach what faces them.
    const byFile = new Map();
    for (const { name, overlay } of targets) {
      if (overlay?.kind !== "solid") continue;
      const loading = cached(byFile, overlay.file, () => new GLTFLoader().loadAsync(overlay.file));
      this.#models.set(name, await loading);
    }
    const extensions = [...this.#models.values()].flatMap(({ parser }) => parser.json.extensionsUsed ?? []);
    if (extensions.includes("KHR_materials_transmission")) this.#backdrop = new Backdrop(this.#scene);
    return this;
  }

  /**
   * @param {OffscreenCanvas} picture The frame.
   * @param {Result} result
   */
  show(picture, { sightings, events, camera }) {
    for (const { kind, id } of events) if (kind === "lost") this.#forget(id);
    for (const { anchor } of this.#prints.values()) anchor.visible = false;
    for (const { id, name, size, smoothed_pose } of sightings) {
      const model = this.#models.get(name);
      if (!model || !smoothed_pose) continue;
      const { anchor, mixer, startMs } = cached(this.#prints, id, () => this.#make(model, Math.min(...size)));
      anchor.matrix.fromArray(smoothed_pose.opengl_matrix);
      anchor.matrixWorldNeedsUpdate = anchor.visible = true;
      mixer.setTime((performance.now() - startMs) / 1000);
    }
    const [width, height, canvas] = [SHARPNESS * camera.width, SHARPNESS * camera.height, this.#renderer.domElement];
    if (canvas.width !== width || canvas.height !== height) this.#renderer.setSize(width, height, false);
    this.#camera.projectionMatrix.fromArray(camera.opengl_projection);
    if (!sightings.length) return;
    this.#backdrop?.show(picture);
    this.#renderer.render(this.#scene, this.#camera);
  }

  /**
   * @param {GLTF} model
   * @param {number} side
   */
  #make({ scene, animations }, side) {
    const object = clone(scene);
    const bounds = new THREE.Box3().setFromObject(object);
    object.position.sub(bounds.getCenter(new THREE.Vector3()).setY(bounds.min.y));
    const stand = new THREE.Group().add(object);
    stand.rotation.x = Math.PI / 2; // glTF's up is y, and z leaves the print.
    stand.scale.setScalar((SHARE * side) / Math.max(...bounds.getSize(new THREE.Vector3())));
    const anchor = Object.assign(new THREE.Group().add(stand), { matrixAutoUpdate: false });
    const mixer = new THREE.AnimationMixer(object);
    if (animations.length) mixer.clipAction(animations[0]).play();
    this.#scene.add(anchor);
    return { anchor, mixer, startMs: performance.now() };
  }

  /** @param {number} id */
  #forget(id) {
    this.#prints.get(id)?.anchor.removeFromParent();
    this.#prints.delete(id);
  }
}

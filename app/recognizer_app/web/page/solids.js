// .glb models, standing on the prints. Only a site that has one loads this file, and three.js with it.
/** @import {Shape} from "../runtime/geometry/layout.js" */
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
import { SHARPNESS } from "./stage.js";

const SHARE = 0.8; // A model's longest side, over the shorter one of what it stands on.
const BODY = 0.99; // Of a solid. So much of it hides what is behind it, and a model's base stays clear of its top.

const BOX = new THREE.BoxGeometry();
const UNSEEN = new THREE.MeshBasicMaterial({ colorWrite: false });
/** @type {Map<number, THREE.CylinderGeometry>} Of unit height and top, by the bottom's share of that. */
const cones = new Map();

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
    for (const { id, name, size, shape, smoothed_pose } of sightings) {
      const model = this.#models.get(name);
      if (!model || !smoothed_pose) continue;
      const { anchor, mixer, startMs } = cached(this.#prints, id, () => this.#make(model, size, shape));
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
   * @param {number[]} size
   * @param {Shape | null} shape
   */
  #make({ scene, animations }, size, shape) {
    const body = shape && bodyOf(shape, size[1]);
    const side = body?.side ?? Math.min(...size);
    const object = clone(scene);
    const bounds = new THREE.Box3().setFromObject(object);
    object.position.sub(bounds.getCenter(new THREE.Vector3()).setY(bounds.min.y));
    const stand = new THREE.Group().add(object);
    if (body) stand.position.y = size[1] / 2;
    else stand.rotation.x = Math.PI / 2; // glTF's up is y, as a solid's is, and z leaves a flat print.
    stand.scale.setScalar((SHARE * side) / Math.max(...bounds.getSize(new THREE.Vector3())));
    const anchor = Object.assign(new THREE.Group().add(stand), { matrixAutoUpdate: false });
    if (body) anchor.add(body.mesh);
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

/**
 * Returns an unseen copy of a can, a cup or a box, which hides what is behind it, and the shorter side of its top.
 * @param {Shape} shape
 * @param {number} height
 */
function bodyOf(shape, height) {
  const width = Number(shape.width_m ?? shape.top_diameter_m ?? shape.diameter_m);
  const [depth, bottom] = [Number(shape.depth_m ?? width), Number(shape.bottom_diameter_m ?? width) / width];
  const form = shape.kind === "box" ? BOX : cached(cones, bottom, () => new THREE.CylinderGeometry(0.5, bottom / 2));
  const mesh = Object.assign(new THREE.Mesh(form, UNSEEN), { renderOrder: -0.5 }); // After the backdrop.
  mesh.scale.set(width, height, depth).multiplyScalar(BODY);
  return { mesh, side: Math.min(width, depth) };
}

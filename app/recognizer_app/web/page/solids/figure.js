// A .glb model. Only a site that has one loads this file, and three.js with it.
/** @import {GLTF} from "three/addons/loaders/GLTFLoader.js" */
/** @import {Layer} from "../site.js" */
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { cached } from "../../runtime/arrays.js";
import { boundsOf, mixerOf } from "./motion.js";
import { Solids } from "./solids.js";

const SHARE = 0.8; // The longest side of a model's whole motion, over the shorter one of its box.

/** @type {Promise<import("three/addons/loaders/DRACOLoader.js").DRACOLoader> | null} One serves all, with one worker. */
let draco = null;

/**
 * Returns a loader that has fetched these decoders.
 * @param {string[]} decoders
 */
export async function loaderFor(decoders) {
  const loader = new GLTFLoader();
  if (decoders.includes("draco")) {
    draco ??= loadDraco();
    draco.catch(() => (draco = null));
    loader.setDRACOLoader(await draco);
  }
  if (decoders.includes("meshopt")) {
    loader.setMeshoptDecoder((await import("three/addons/libs/meshopt_decoder.module.js")).MeshoptDecoder);
  }
  return loader;
}

async function loadDraco() {
  const { DRACOLoader } = await import("three/addons/loaders/DRACOLoader.js");
  const loader = new DRACOLoader().setDecoderPath(import.meta.resolve("three/addons/libs/draco/gltf/"));
  await Reflect.get(loader.setWorkerLimit(1).preload(), "decoderPending");
  return loader;
}

/**
 * @param {Blob} file
 * @param {string[]} decoders
 */
export async function loadFigure(file, decoders) {
  return new Figure(await (await loaderFor(decoders)).parseAsync(await file.arrayBuffer(), ""));
}

export class Figure {
  /** @type {Map<string | null, THREE.Box3>} By the animation's name. */
  #bounds = new Map();
  #scene;
  #clips;

  /** @param {GLTF} model */
  constructor({ scene, animations, parser }) {
    this.#scene = scene;
    this.#clips = animations;
    this.hasGlass = (parser.json.extensionsUsed ?? []).includes("KHR_materials_transmission");
    scene.traverse((part) => (part.frustumCulled = false)); // three.js would go by where a skin was at first.
  }

  /** Returns what draws figures. The rest of the page comes by it here, and so needs no three.js. */
  newSolids() {
    return new Solids();
  }

  /**
   * Returns a copy that stands on the plane z = 0, the corners of its whole motion there, and what moves it.
   * @param {Layer} layer
   * @param {number} side The shorter one of the layer's box.
   */
  copy({ animation, stand, scale, turn }, side) {
    const clips = this.#clips.filter(({ name }) => animation === null || name === animation);
    const bounds = cached(this.#bounds, animation, () => boundsOf(clone(this.#scene), clips));
    const model = clone(this.#scene);
    const object = new THREE.Group().add(model);
    object.scale.setScalar((SHARE * scale * side) / (Math.max(...bounds.getSize(new THREE.Vector3())) || 1));
    object.rotation.set(stand === "table" ? Math.PI / 2 : 0, THREE.MathUtils.degToRad(turn), 0);
    object.updateMatrix();
    const room = bounds.clone().applyMatrix4(object.matrix);
    object.position.sub(room.getCenter(new THREE.Vector3()).setZ(room.min.z));
    const { min, max } = room.translate(object.position);
    const corners = [min, max].flatMap(({ x }) =>
      [min, max].flatMap(({ y }) => [min, max].map(({ z }) => new THREE.Vector3(x, y, z))),
    );
    return { object, corners, mixer: mixerOf(model, clips) };
  }

  /** Frees what it holds in the graphics card. */
  dispose() {
    this.#scene.traverse((part) => {
      const { geometry, material = [] } = /** @type {Partial<THREE.Mesh>} */ (part);
      geometry?.dispose();
      for (const each of [material].flat()) {
        for (const texture of Object.values(each)) if (texture instanceof THREE.Texture) texture.dispose();
        each.dispose();
      }
    });
  }
}

// Playing a 3D model's animations, and measuring the room that they take.
import * as THREE from "three";
import { range } from "../../runtime/arrays.js";

const MOMENTS = 48; // Evenly spread over the motion, and at most as many of its keyframes.
const PROBES = 3000; // Vertices that are followed through those, besides each mesh's outermost.

/**
 * @param {THREE.Object3D} object
 * @param {THREE.AnimationClip[]} clips
 */
export function mixerOf(object, clips) {
  const mixer = new THREE.AnimationMixer(object);
  for (const clip of clips) mixer.clipAction(clip).play();
  return mixer;
}

/**
 * Returns the box round all that a model does, with its skins and morphs. It leaves the model in some pose.
 * @param {THREE.Object3D} object
 * @param {THREE.AnimationClip[]} clips
 */
export function boundsOf(object, clips) {
  /** @type {THREE.Mesh[]} Lines and points too. */
  const parts = [];
  object.traverse((part) => "geometry" in part && parts.push(/** @type {THREE.Mesh} */ (part)));
  const vertices = parts.reduce((sum, { geometry }) => sum + geometry.attributes.position.count, 0);
  const probes = parts.map(({ geometry }) => probesOf(geometry, clips.length ? Math.ceil(vertices / PROBES) : 1));
  const [bounds, point, mixer] = [new THREE.Box3(), new THREE.Vector3(), mixerOf(object, clips)];
  for (const timeS of momentsOf(clips)) {
    mixer.setTime(timeS);
    object.updateMatrixWorld(true);
    parts.forEach((part, i) => {
      if (!part.isMesh || part instanceof THREE.InstancedMesh) return void bounds.expandByObject(part);
      for (const n of probes[i]) bounds.expandByPoint(part.getVertexPosition(n, point).applyMatrix4(part.matrixWorld));
    });
  }
  return bounds;
}

/** @param {THREE.AnimationClip[]} clips */
function momentsOf(clips) {
  const lengthS = Math.max(0, ...clips.map(({ duration }) => duration));
  const keyframes = [...new Set(clips.flatMap(({ tracks }) => tracks.flatMap(({ times }) => [...times])))];
  const some = keyframes.filter((_, i) => i % Math.ceil(keyframes.length / MOMENTS) === 0);
  const ends = clips.map(({ duration }) => 0.9999 * duration); // At its very end, a clip has begun again.
  return new Set([...range(MOMENTS).map((i) => (i * lengthS) / MOMENTS), ...some, ...ends]);
}

/**
 * Returns the numbers of every so-manyth vertex, and of those that lie, or are morphed, farthest along an axis.
 * @param {THREE.BufferGeometry} geometry
 * @param {number} stride
 */
function probesOf({ attributes: { position }, morphAttributes }, stride) {
  const probes = range(Math.ceil(position.count / stride)).map((i) => i * stride);
  for (const values of stride > 1 ? [position, ...(morphAttributes.position ?? [])] : []) {
    for (const axis of range(3)) {
      let [least, most] = [0, 0];
      for (let n = 1; n < values.count; n++) {
        const value = values.getComponent(n, axis);
        if (value < values.getComponent(least, axis)) least = n;
        if (value > values.getComponent(most, axis)) most = n;
      }
      probes.push(least, most);
    }
  }
  return probes;
}

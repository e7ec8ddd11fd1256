// node project.mjs FILE WIDTH HEIGHT TIME...: prints the validator's findings, and each print's corners at each time.
import { readFileSync } from "node:fs";
import process from "node:process";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [file, width, height, ...times] = process.argv.slice(2);
const bytes = new Uint8Array(readFileSync(file));
const { issues } = await validator.validateBytes(bytes);

globalThis.ProgressEvent = class {}; // Node lacks this, and decodes no pictures.
const loader = new GLTFLoader().register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
const { scene, cameras, animations } = await loader.parseAsync(bytes.buffer, "");
const mixer = new AnimationMixer(scene);
for (const clip of animations) mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;

function cornersOf(mesh) {
  const { position, uv } = mesh.geometry.attributes;
  const corners = [];
  for (let i = 0; i < position.count; i++) {
    const { x, y } = mesh.localToWorld(new Vector3().fromBufferAttribute(position, i)).project(cameras[0]);
    corners[uv.getY(i) ? 3 - uv.getX(i) : uv.getX(i)] = [((x + 1) * width - 1) / 2, ((1 - y) * height - 1) / 2];
  }
  return corners;
}

const frames = times.map((time) => {
  mixer.setTime(Number(time));
  scene.updateMatrixWorld();
  const meshes = scene.children.filter((child) => child.isMesh);
  return Object.fromEntries(meshes.map((mesh) => [mesh.userData.name, cornersOf(mesh)]));
});
console.log(JSON.stringify({ issues: issues.messages, frames }));

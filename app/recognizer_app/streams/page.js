// Outlines each target and stands an object on it, over the camera's frame. Start a prototype by changing makeObject.
/** @import {Camera} from "../web/runtime/geometry/camera.js" */
/** @import {Sighting} from "../web/runtime/tracking/sighting.js" */
/** @import {TrackerEvent} from "../web/runtime/tracking/tracker.js" */
import * as THREE from "three";

/** @typedef {{camera: Camera, sightings: Sighting[], events: TrackerEvent[]}} FrameRecord */

const [stage, status] = ["stage", "status"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
const [frameCanvas, sceneCanvas] = stage.querySelectorAll("canvas");
status.textContent = "Starting WebGL…";
const renderer = new THREE.WebGLRenderer({ canvas: sceneCanvas, alpha: true, antialias: true });
const camera = new THREE.Camera(); // It stays at the origin: poses are relative to it.
const scene = new THREE.Scene();
const sun = new THREE.DirectionalLight(0xffffff, 2.2);
sun.position.set(-1, 2, 2);
scene.add(sun, new THREE.HemisphereLight(0xffffff, 0x445566, 1.4));
/** @type {Map<number, {group: THREE.Group, object: THREE.Group, label: HTMLElement}>} */
const anchors = new Map(); // By the print's id, so that each copy of a target has its own.

// The object's axes: x right and y up along the print, z out of it. One unit is the print's shorter side.
function makeObject() {
  /** @param {number} color */
  const material = (color) => new THREE.MeshStandardMaterial({ color, roughness: 0.4, flatShading: true });
  const plinth = new THREE.Mesh(new THREE.BoxGeometry(0.42, 0.42, 0.06), material(0xf2f4f7));
  plinth.position.z = 0.03;
  const gem = new THREE.Mesh(new THREE.OctahedronGeometry(0.2), material(0x19d3a2));
  gem.scale.z = 1.5;
  gem.position.z = 0.36;
  return new THREE.Group().add(plinth, gem);
}

/** @param {number} id */
function addAnchor(id) {
  const object = makeObject();
  const group = new THREE.Group().add(object);
  group.matrixAutoUpdate = false;
  scene.add(group);
  const label = stage.appendChild(document.createElement("div"));
  label.className = "label";
  const anchor = { group, object, label };
  anchors.set(id, anchor);
  return anchor;
}

/** @param {number} id */
function forget(id) {
  const { group, label } = anchors.get(id) ?? {};
  group?.removeFromParent().traverse((part) => {
    if (part instanceof THREE.Mesh) [part.geometry, part.material].forEach((it) => it.dispose());
  });
  label?.remove();
  anchors.delete(id);
}

/**
 * Returns how far a solid's front is from its centre, which is the origin of its pose.
 * @param {Record<string, any> | null | undefined} shape
 */
function frontOf(shape) {
  return shape ? (shape.depth_m ?? shape.diameter_m ?? (shape.top_diameter_m + shape.bottom_diameter_m) / 2) / 2 : 0;
}

/** @param {Sighting} sighting */
function drawOutline({ outline }) {
  const context = frameCanvas.getContext("2d");
  if (!context) return;
  Object.assign(context, { strokeStyle: "#ffbe28", lineWidth: frameCanvas.height / 240, lineJoin: "round" });
  context.beginPath();
  for (const [x, y] of outline) context.lineTo(x + 0.5, y + 0.5); // A canvas counts from a pixel's corner.
  context.closePath();
  context.stroke();
}

/**
 * @param {Sighting} sighting
 * @param {{width: number, height: number}} frame
 */
function place({ id, name, smoothed_pose, size, shape, outline }, { width, height }) {
  if (!smoothed_pose) return;
  const { group, object, label } = anchors.get(id) ?? addAnchor(id);
  group.matrix.fromArray(smoothed_pose.opengl_matrix);
  group.matrixWorldNeedsUpdate = group.visible = true;
  object.scale.setScalar(Math.min(...size));
  object.position.z = frontOf(shape);
  label.textContent = name; // Never innerHTML: a name comes from a model file.
  label.hidden = false;
  label.style.left = `${(100 * outline.reduce((sum, [x]) => sum + x, 0)) / outline.length / width}%`;
  label.style.top = `${Math.min((100 * Math.max(...outline.map(([, y]) => y))) / height, 90)}%`;
}

/** @param {Sighting[]} sightings */
function showSightings(sightings) {
  for (const { group, label } of anchors.values()) {
    group.visible = false;
    label.hidden = true;
  }
  for (const sighting of sightings) place(sighting, frameCanvas);
  renderer.render(scene, camera);
}

/**
 * @param {FrameRecord} record
 * @param {ImageBitmap} bitmap
 */
function show(record, bitmap) {
  const { width, height, opengl_projection, guessed, mirrored } = record.camera;
  if (frameCanvas.width !== width || frameCanvas.height !== height) {
    Object.assign(frameCanvas, { width, height });
    renderer.setSize(width, height, false);
    stage.style.setProperty("--aspect", `${width / height}`);
  }
  frameCanvas.getContext("2d")?.drawImage(bitmap, 0, 0);
  record.sightings.forEach(drawOutline);
  camera.projectionMatrix.fromArray(opengl_projection); // Without a calibration, it changes from frame to frame.
  sceneCanvas.style.transform = mirrored ? "scaleX(-1)" : ""; // Poses are those of the true camera.
  for (const { kind, id } of record.events) if (kind === "lost") forget(id);
  showSightings(record.sightings);
  const state = record.sightings.length ? "Tracking" : "Searching";
  status.textContent = guessed ? `${state} · the field of view is an estimate` : state;
}

// Each record is followed by its frame. They are drawn together, so that the object never slides over the picture.
function connect() {
  const socket = new WebSocket(`ws://${location.host}/frames?pull`);
  /** @type {FrameRecord} */
  let record;
  socket.onopen = () => (status.textContent = "Waiting for frames…");
  socket.onmessage = async ({ data }) => {
    if (typeof data === "string") return void (record = JSON.parse(data));
    const bitmap = await createImageBitmap(data);
    if (socket.readyState === WebSocket.OPEN) {
      show(record, bitmap);
      socket.send("next"); // Only now, so that a slow computer skips frames and never falls behind.
    }
    bitmap.close();
  };
  socket.onclose = () => {
    [...anchors.keys()].forEach(forget);
    showSightings([]);
    status.textContent = "Not connected. Trying again…";
    setTimeout(connect, 1000);
  };
}

connect();

// The camera's frame, for glass to show. three.js draws what is behind glass in a pass of its own, on a milky ground.
import * as THREE from "three";
import { fill } from "../elements.js";

const SIZE = { width: 1024, height: 1024 }; // A texture cannot change its size, as the frame does on a turned phone.

export class Backdrop {
  #canvas = new OffscreenCanvas(SIZE.width, SIZE.height);
  #texture = Object.assign(new THREE.CanvasTexture(this.#canvas), { colorSpace: THREE.SRGBColorSpace });

  /** @param {THREE.Scene} scene */
  constructor(scene) {
    const material = new THREE.MeshBasicMaterial({ map: this.#texture, depthTest: false, depthWrite: false });
    material.onBeforeCompile = (shader) => {
      shader.vertexShader = shader.vertexShader.replace(/}\s*$/, "gl_Position = vec4(position.xy, 0.0, 1.0); }");
    };
    const sheet = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
    // On the screen it would hide the other overlays.
    sheet.onBeforeRender = (renderer) => void (material.colorWrite = renderer.getRenderTarget() !== null);
    scene.add(Object.assign(sheet, { frustumCulled: false, renderOrder: -1 }));
  }

  /**
   * @param {OffscreenCanvas} picture
   * @param {number} across The share of its width that is on the screen,
   * @param {number} down and of its height.
   */
  show(picture, across, down) {
    this.#texture.center.set(0.5, 0.5);
    this.#texture.repeat.set(across, down);
    fill(this.#canvas, picture, SIZE);
    this.#texture.needsUpdate = true;
  }
}

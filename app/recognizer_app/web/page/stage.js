// Shows a frame together with what was found in it, so that an overlay never slides over the picture.
// While nothing is found the stage is hidden, and the camera's own video shows at its full rate.
/** @import {Result} from "./remote.js" */
import { element, fill } from "./elements.js";

export const SHARPNESS = 2; // Pixels that are drawn for each that is tracked, along a side.

export class Stage {
  #view = element("view", HTMLDivElement);
  #stage = element("stage", HTMLDivElement);
  #frame = element("frame", HTMLCanvasElement);
  #size = { width: 1, height: 1 };

  constructor() {
    new ResizeObserver(() => this.#fit()).observe(this.#view);
  }

  /**
   * @param {OffscreenCanvas} picture The frame, at any size.
   * @param {Result} result
   */
  show(picture, { sightings, camera }) {
    if (camera.width !== this.#size.width || camera.height !== this.#size.height) {
      this.#size = camera;
      this.#fit();
    }
    this.#stage.hidden = !sightings.length;
    if (sightings.length) fill(this.#frame, picture, picture);
  }

  clear() {
    this.#stage.hidden = true;
  }

  /** Puts the stage where `object-fit: contain` puts the video. */
  #fit() {
    const [{ width, height }, room] = [this.#size, this.#view.getBoundingClientRect()];
    const scale = Math.min(room.width / width, room.height / height);
    const [left, top] = [(room.width - scale * width) / 2, (room.height - scale * height) / 2];
    const transform = `translate(${left}px, ${top}px) scale(${scale})`;
    Object.assign(this.#stage.style, { width: `${width}px`, height: `${height}px`, transform });
  }
}

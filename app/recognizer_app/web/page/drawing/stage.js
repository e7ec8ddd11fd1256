// Shows a frame together with what was found in it, so that an overlay never slides over the picture.
// While nothing is found the stage is hidden, and the camera's own video shows at its full rate.
/** @import {Size} from "../../runtime/arrays.js" */
import { element, resize } from "../elements.js";

const MAX_DENSITY = 2; // Pixels that are drawn along one of CSS. A camera has no more detail than that,
const MAX_PIXELS = 2e6; // nor than this on a large screen.

/**
 * @typedef {object} View The part of the frame that fills the screen, in tracked pixels, as a sighting has them.
 * @property {number} left
 * @property {number} top
 * @property {number} width
 * @property {number} height
 * @property {number} scale CSS pixels for each of those.
 * @property {Size} pixels Of a canvas that fills the screen.
 */

/** @type {(view: View, xy: number[]) => number[]} */
export const onScreen = ({ left, top, scale }, [x, y]) => [(x - left) * scale, (y - top) * scale];

export class Stage {
  #stage = element("stage", HTMLDivElement);
  #frame = element("frame", HTMLCanvasElement);
  #screen = { width: innerWidth, height: innerHeight };

  constructor() {
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width && contentRect.height) this.#screen = contentRect;
    }).observe(element("view", HTMLDivElement));
  }

  /**
   * Returns what `object-fit: cover` shows of the video.
   * @param {Size} frame As it was tracked.
   * @returns {View}
   */
  viewOf(frame) {
    const screen = this.#screen;
    const scale = Math.max(screen.width / frame.width, screen.height / frame.height);
    const [width, height] = [screen.width / scale, screen.height / scale];
    const density = Math.min(devicePixelRatio, MAX_DENSITY, Math.sqrt(MAX_PIXELS / (screen.width * screen.height)));
    const pixels = { width: Math.round(density * screen.width), height: Math.round(density * screen.height) };
    return { left: (frame.width - width - 1) / 2, top: (frame.height - height - 1) / 2, width, height, scale, pixels };
  }

  /**
   * @param {OffscreenCanvas} picture The frame, at any size.
   * @param {View} view
   */
  show(picture, { pixels }) {
    this.#stage.hidden = false;
    const reduced = Math.min(picture.width / pixels.width, picture.height / pixels.height, 1); // CSS enlarges for free.
    resize(this.#frame, { width: Math.round(reduced * pixels.width), height: Math.round(reduced * pixels.height) });
    cover(this.#frame, picture);
  }

  hide() {
    this.#stage.hidden = true;
  }

  /**
   * Draws what is on the screen, without controls. Call it straight after the overlays are drawn: WebGL then drops them.
   * @param {HTMLCanvasElement} canvas
   * @param {OffscreenCanvas} picture
   */
  copyTo(canvas, picture) {
    cover(canvas, picture);
    if (this.#stage.hidden) return;
    for (const overlays of this.#stage.querySelectorAll("div > canvas:not(#frame)")) {
      cover(canvas, /** @type {HTMLCanvasElement} */ (overlays));
    }
  }
}

/** @type {(canvas: HTMLCanvasElement, picture: HTMLCanvasElement | OffscreenCanvas) => void} */
function cover(canvas, picture) {
  const scale = Math.max(canvas.width / picture.width, canvas.height / picture.height);
  const [width, height] = [scale * picture.width, scale * picture.height];
  const pen = canvas.getContext("2d", { alpha: false });
  pen?.drawImage(picture, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
}

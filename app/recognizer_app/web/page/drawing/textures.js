// Pictures, films and small planes of bytes, as WebGL's textures.
/** @import {Plane} from "../../runtime/drawing/matte.js" */
import { cached } from "../../runtime/arrays.js";

const ANISOTROPY = 8;
const IDLE_FRAMES = 90; // A texture that is not drawn in so many is deleted.

/** @typedef {HTMLImageElement | HTMLVideoElement} Source */

export class Textures {
  /** @type {Map<Source | ImageData, {texture: WebGLTexture, usedFrame: number, holds: string | null}>} */
  #pictures = new Map();
  /** @type {Map<number, {texture: WebGLTexture, holds: Plane | null}>} By the texture unit. */
  #planes = new Map();
  #frame = 0;
  #gl;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE); // Alpha is no colour: a screen's curve would bend it.
  }

  nextFrame() {
    this.#frame++;
    for (const [source, { texture, usedFrame }] of this.#pictures) {
      if (usedFrame > this.#frame - IDLE_FRAMES) continue;
      this.#gl.deleteTexture(texture);
      this.#pictures.delete(source);
    }
  }

  /**
   * Returns whether there is anything to show. A film that seeks keeps its frame, but not one of another file.
   * @param {number} unit
   * @param {Source | ImageData} source
   */
  bind(unit, source) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + unit);
    const kept = cached(this.#pictures, source, () => ({ texture: this.#made(true), usedFrame: -1, holds: null }));
    gl.bindTexture(gl.TEXTURE_2D, kept.texture);
    const file = "src" in source ? source.src : "";
    const isDue =
      source instanceof HTMLVideoElement
        ? kept.usedFrame < this.#frame && source.readyState >= source.HAVE_CURRENT_DATA
        : kept.holds === null;
    kept.usedFrame = this.#frame;
    if (isDue) {
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, source);
      gl.generateMipmap(gl.TEXTURE_2D);
      kept.holds = file;
    }
    return kept.holds === file;
  }

  /**
   * @param {number} unit
   * @param {Plane} plane Of one channel, or of three.
   */
  bindPlane(unit, plane) {
    const [gl, { data, width, height }] = [this.#gl, plane];
    gl.activeTexture(gl.TEXTURE0 + unit);
    const kept = cached(this.#planes, unit, () => ({ texture: this.#made(false), holds: null }));
    if (kept.holds === plane) return;
    const [inner, format] = data.length === width * height ? [gl.R8, gl.RED] : [gl.RGB8, gl.RGB];
    gl.texImage2D(gl.TEXTURE_2D, 0, inner, width, height, 0, format, gl.UNSIGNED_BYTE, data);
    kept.holds = plane;
  }

  /** @param {boolean} isReduced Whether it may be shown smaller than it is. */
  #made(isReduced) {
    const gl = this.#gl;
    const [texture, slanted] = [gl.createTexture(), gl.getExtension("EXT_texture_filter_anisotropic")];
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, isReduced ? gl.LINEAR_MIPMAP_LINEAR : gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    if (slanted && isReduced) gl.texParameterf(gl.TEXTURE_2D, slanted.TEXTURE_MAX_ANISOTROPY_EXT, ANISOTROPY);
    return texture;
  }
}

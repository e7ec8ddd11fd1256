// Lays pictures on meshes, with WebGL.
/** @import {Size} from "../runtime/arrays.js" */
/** @import {Layer} from "./layers.js" */
/** @import {Site} from "./site.js" */
import { cached } from "../runtime/arrays.js";
import { SHARPNESS } from "./stage.js";

const VERTICES = `#version 300 es
layout(location = 0) in vec2 xy;
uniform vec2 frame, quads;
out vec2 place; // From the middle of the mesh, in shares of it.
void main() {
  int across = int(quads.x) + 1;
  place = vec2(gl_VertexID % across, gl_VertexID / across) / quads - 0.5;
  gl_Position = vec4(vec2(2.0, -2.0) * ((xy + 0.5) / frame - 0.5), 0.0, 1.0);
}`;
// iPhones play no video with alpha, so a stacked film has its own in the lower half. It is read as brightness, which
// the colours across the seam do not tint, and stretched by three levels at each end, so that compression leaves
// neither a haze nor holes. Colours come multiplied by their alpha.
const PIXELS = `#version 300 es
precision highp float;
uniform sampler2D picture, mask, matte;
uniform vec2 extent, bleed;
uniform vec4 region;
uniform bool stacked;
in vec2 place;
out vec4 colour;
void main() {
  vec2 at = place / extent + 0.5;
  if (stacked) {
    float edge = max(0.5 / float(textureSize(picture, 0).y), fwidth(at.y));
    vec2 upper = vec2(at.x, clamp(at.y / 2.0, edge, 0.5 - edge));
    float brightness = dot(texture(picture, upper + vec2(0.0, 0.5)).rgb, vec3(0.25, 0.65, 0.1));
    float alpha = clamp((255.0 * brightness - 3.0) / 249.0, 0.0, 1.0);
    colour = vec4(min(texture(picture, upper).rgb, alpha), alpha);
  } else colour = texture(picture, at);
  vec2 inside = max(step(1.0, extent), clamp((0.5 - abs(at - 0.5)) / fwidth(at) + 0.5, 0.0, 1.0));
  vec2 rim = 2.0 / vec2(textureSize(mask, 0)); // Keeps out what lies between the faces of a box.
  vec2 onMask = min(max((place + 0.5) * region.zw, rim), region.zw - rim) + region.xy;
  colour *= inside.x * inside.y * textureLod(mask, onMask, 0.0).a * texture(matte, place * (1.0 + 2.0 * bleed) + 0.5).r;
}`;
const [PICTURE, MASK, MATTE] = [0, 1, 2]; // Texture units.
const ALL_SEEN = { data: Uint8Array.of(255), width: 1, height: 1 };
const NO_MASK = new ImageData(Uint8ClampedArray.of(255, 255, 255, 255), 1, 1);
const ANISOTROPY = 8;

/** @typedef {HTMLImageElement | HTMLVideoElement} Source */

export class Painter {
  canvas = document.createElement("canvas");
  /** @type {WebGL2RenderingContext} */
  #gl;
  /** @type {WebGLProgram} */
  #program;
  /** @type {Map<Source | ImageData, WebGLTexture>} */
  #textures = new Map();
  /** @type {Set<Source>} The films whose present frame is in their texture. */
  #fresh = new Set();
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #uniforms = new Map();

  constructor() {
    const gl = this.canvas.getContext("webgl2", { depth: false });
    if (!gl) throw new Error("This browser cannot show the overlay, because WebGL is turned off.");
    [this.#gl, this.#program] = [gl, gl.createProgram()];
    for (const [kind, source] of /** @type {const} */ ([
      [gl.VERTEX_SHADER, VERTICES],
      [gl.FRAGMENT_SHADER, PIXELS],
    ])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.#program, shader);
    }
    gl.linkProgram(this.#program);
    gl.useProgram(this.#program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE); // Alpha is no colour: a screen's curve would bend it.
    gl.uniform1i(this.#uniform("mask"), MASK);
    gl.uniform1i(this.#uniform("matte"), MATTE);
    gl.activeTexture(gl.TEXTURE0 + MATTE);
    this.#newTexture(gl.LINEAR);
  }

  /** A phone takes WebGL from a page that is out of sight. */
  get isLost() {
    return this.#gl.isContextLost();
  }

  /** @param {Size} frame The next, as it was tracked. */
  clear(frame) {
    const [gl, width, height] = [this.#gl, SHARPNESS * frame.width, SHARPNESS * frame.height];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.uniform2f(this.#uniform("frame"), frame.width, frame.height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    this.#fresh.clear();
  }

  /**
   * Draws nothing until the source and the mask have loaded.
   * @param {Layer} layer
   * @param {Source} source
   * @param {{mask?: Source, stacked: boolean, fit: Site["fit"]}} options
   */
  paint(layer, source, { mask, stacked, fit }) {
    const [gl, aspect, { size, bleed }] = [this.#gl, this.#aspectOf(source), layer];
    if (!aspect || (mask && !this.#aspectOf(mask))) return;
    this.#bind(PICTURE, source);
    this.#bind(MASK, mask ?? NO_MASK);
    const { data, width, height } = layer.matte ?? ALL_SEEN;
    gl.activeTexture(gl.TEXTURE0 + MATTE);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R8, width, height, 0, gl.RED, gl.UNSIGNED_BYTE, data);

    const wider = (aspect * (stacked ? 2 : 1) * size[1] * (1 + 2 * bleed[1])) / (size[0] * (1 + 2 * bleed[0]));
    const extent = fit === "stretch" ? [1, 1] : (fit === "cover") === wider > 1 ? [wider, 1] : [1, 1 / wider];
    gl.uniform2fv(this.#uniform("extent"), extent);
    gl.uniform2fv(this.#uniform("bleed"), bleed);
    gl.uniform2f(this.#uniform("quads"), layer.columns, layer.rows);
    gl.uniform4fv(this.#uniform("region"), layer.region);
    gl.uniform1i(this.#uniform("stacked"), Number(stacked));
    const corners = trianglesOf(layer);
    gl.bufferData(gl.ARRAY_BUFFER, layer.mesh, gl.STREAM_DRAW);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, corners, gl.STREAM_DRAW);
    gl.drawElements(gl.TRIANGLES, corners.length, gl.UNSIGNED_SHORT, 0);
  }

  /**
   * @param {number} unit
   * @param {Source | ImageData} source
   */
  #bind(unit, source) {
    const gl = this.#gl;
    const isStale =
      source instanceof HTMLVideoElement && !this.#fresh.has(source) && source.readyState >= source.HAVE_CURRENT_DATA;
    const isNew = !this.#textures.has(source);
    gl.activeTexture(gl.TEXTURE0 + unit);
    const texture = cached(this.#textures, source, () => this.#newTexture(gl.LINEAR_MIPMAP_LINEAR));
    gl.bindTexture(gl.TEXTURE_2D, texture);
    if (!isNew && !isStale) return;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, source);
    gl.generateMipmap(gl.TEXTURE_2D);
    if (isStale) this.#fresh.add(source);
  }

  /** @param {number} filter */
  #newTexture(filter) {
    const gl = this.#gl;
    const [texture, slanted] = [gl.createTexture(), gl.getExtension("EXT_texture_filter_anisotropic")];
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    if (slanted && filter !== gl.LINEAR)
      gl.texParameterf(gl.TEXTURE_2D, slanted.TEXTURE_MAX_ANISOTROPY_EXT, ANISOTROPY);
    return texture;
  }

  /** @param {string} name */
  #uniform(name) {
    return cached(this.#uniforms, name, () => this.#gl.getUniformLocation(this.#program, name));
  }

  /**
   * Returns a source's width over its height, or NaN if it has nothing to show yet. A film that seeks keeps its frame.
   * @param {Source} source
   */
  #aspectOf(source) {
    if (source instanceof HTMLImageElement) return source.complete ? source.naturalWidth / source.naturalHeight : NaN;
    const hasFrame = source.readyState >= source.HAVE_CURRENT_DATA || this.#textures.has(source);
    return hasFrame ? source.videoWidth / source.videoHeight : NaN;
  }
}

/**
 * Returns the numbers of the nodes of each triangle that faces the camera.
 * @param {Layer} layer
 */
function trianglesOf({ mesh, rows, columns }) {
  const corners = new Uint16Array(6 * rows * columns);
  let count = 0;
  for (let quad = 0; quad < rows * columns; quad++) {
    const a = quad + Math.floor(quad / columns);
    const b = a + columns + 1;
    if (!Number.isFinite(mesh[2 * a] + mesh[2 * a + 2] + mesh[2 * b] + mesh[2 * b + 2])) continue;
    corners.set([a, a + 1, b, b, a + 1, b + 1], count);
    count += 6;
  }
  return corners.subarray(0, count);
}

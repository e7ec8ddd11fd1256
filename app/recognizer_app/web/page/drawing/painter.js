// Lays pictures and films on their meshes, with WebGL.
/** @import {Mesh} from "../../runtime/drawing/meshes.js" */
/** @import {Layer} from "../site.js" */
/** @import {Placement} from "../worker.js" */
/** @import {View} from "./stage.js" */
/** @import {Source} from "./textures.js" */
import { cached } from "../../runtime/arrays.js";
import { UNIT_GAIN } from "../../runtime/drawing/matte.js";
import { NODE } from "../../runtime/drawing/meshes.js";
import { make, resize } from "../elements.js";
import { PIXELS, VERTICES } from "./shaders.js";
import { Textures } from "./textures.js";

const UNITS = { picture: 0, mask: 1, matte: 2, light: 3 };
const STREAK_TAPS = 12;
const FAR = 1000; // In shares of the print.
const ALL_SEEN = { data: Uint8Array.of(255), width: 1, height: 1 };
const PLAIN_LIGHT = { data: new Uint8Array(3).fill(UNIT_GAIN), width: 1, height: 1 };
const NO_MASK = new ImageData(Uint8ClampedArray.of(255, 255, 255, 255), 1, 1);

export class Painter {
  canvas = make("canvas");
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #uniforms = new Map();
  /** @type {WebGL2RenderingContext} */
  #gl;
  /** @type {WebGLProgram} */
  #program;
  #textures;

  constructor() {
    const gl = this.canvas.getContext("webgl2", { depth: false });
    if (!gl) throw new Error("WebGL 2 is not available");
    this.#gl = gl;
    this.#program = gl.createProgram();
    this.#textures = new Textures(gl);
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
    for (const attribute of [0, 1]) gl.enableVertexAttribArray(attribute);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 4 * NODE, 0);
    gl.vertexAttribPointer(1, 2, gl.FLOAT, false, 4 * NODE, 4 * 3);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    for (const [name, unit] of Object.entries(UNITS)) gl.uniform1i(this.#uniform(name), unit);
  }

  get isLost() {
    return this.#gl.isContextLost();
  }

  /** @param {View} view Of the next frame. */
  clear({ left, top, width, height, pixels }) {
    const gl = this.#gl;
    resize(this.canvas, pixels);
    gl.viewport(0, 0, pixels.width, pixels.height);
    gl.uniform4f(this.#uniform("view"), left, top, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    this.#textures.nextFrame();
  }

  /**
   * Returns whether it drew, which it does not until a film has a frame.
   * @param {Placement} placement
   * @param {Layer} layer
   * @param {Source} source
   * @param {Source} [mask]
   */
  paint(placement, { box, fit, alpha }, source, mask) {
    const { region, turn, streak, meshes, matte, light } = placement;
    const [gl, textures, stacked] = [this.#gl, this.#textures, alpha === "stacked"];
    if (!textures.bind(UNITS.picture, source)) return false;
    textures.bind(UNITS.mask, mask ?? NO_MASK);
    textures.bindPlane(UNITS.matte, matte ?? ALL_SEEN);
    textures.bindPlane(UNITS.light, light ?? PLAIN_LIGHT);

    const area = fitted(placement, aspectOf(source) * (stacked ? 2 : 1), fit);
    gl.uniform4fv(this.#uniform("area"), area);
    gl.uniform4fv(this.#uniform("edges"), edgesOf(placement, area));
    gl.uniform4fv(this.#uniform("region"), region);
    gl.uniform2fv(this.#uniform("streak"), streak);
    gl.uniform1f(this.#uniform("turn"), Number.isFinite(turn) ? turn : 0);
    gl.uniform1i(this.#uniform("taps"), streak.some(Boolean) ? STREAK_TAPS : 1);
    gl.uniform1i(this.#uniform("stacked"), Number(stacked));
    gl.uniform1i(this.#uniform("cut"), Number(box.join() === "0,0,1,1"));
    for (const mesh of meshes) {
      const corners = trianglesOf(mesh);
      gl.bufferData(gl.ARRAY_BUFFER, mesh.nodes, gl.STREAM_DRAW);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, corners, gl.STREAM_DRAW);
      gl.drawElements(gl.TRIANGLES, corners.length, gl.UNSIGNED_SHORT, 0);
    }
    return true;
  }

  /** @param {string} name */
  #uniform(name) {
    return cached(this.#uniforms, name, () => this.#gl.getUniformLocation(this.#program, name));
  }
}

/**
 * Returns the middle and the size of a picture of these proportions, in shares of the print.
 * @type {(placement: Placement, aspect: number, fit: Layer["fit"]) => number[]}
 */
function fitted({ sides: [left, top, right, bottom], size }, aspect, fit) {
  const [width, height] = [right - left, bottom - top];
  const wider = (aspect * size[1] * height) / (size[0] * width);
  const [across, down] = fit === "stretch" ? [1, 1] : (fit === "cover") === wider > 1 ? [wider, 1] : [1, 1 / wider];
  return [left + width / 2, top + height / 2, across * width, down * height];
}

/**
 * Returns where a picture ends inside its mesh. An edge that is the mesh's own is put far off, or it would fade twice.
 * @type {(placement: Placement, area: number[]) => number[]}
 */
function edgesOf({ sides, edges, streak, turn }, area) {
  return edges.map((edge, i) => {
    const [axis, outwards] = [i % 2, i < 2 ? -1 : 1];
    const [own, length] = [area[axis + 2], sides[axis + 2] - sides[axis]];
    if (own < length) return area[axis] + (outwards * own) / 2;
    return streak[axis] && (axis || length < turn) ? edge : outwards * FAR;
  });
}

/** @type {(source: Source) => number} */
const aspectOf = (source) =>
  source instanceof HTMLImageElement
    ? source.naturalWidth / source.naturalHeight
    : source.videoWidth / source.videoHeight;

/**
 * Returns the numbers of the nodes of each triangle that faces the camera.
 * @param {Mesh} mesh
 */
function trianglesOf({ nodes, rows, columns }) {
  const corners = new Uint16Array(6 * rows * columns);
  let count = 0;
  for (let quad = 0; quad < rows * columns; quad++) {
    const a = quad + Math.floor(quad / columns);
    const b = a + columns + 1;
    if (!Number.isFinite(nodes[NODE * a] + nodes[NODE * (a + 1)] + nodes[NODE * b] + nodes[NODE * (b + 1)])) continue;
    corners.set([a, a + 1, b, b, a + 1, b + 1], count);
    count += 6;
  }
  return corners.subarray(0, count);
}

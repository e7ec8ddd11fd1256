// Gives a film its transparency back. iPhones play no video with alpha, so a site's films have theirs in the lower half.

const VERTICES = `
attribute vec2 corner;
varying vec2 place;
void main() {
  place = vec2(0.5, -0.5) * corner + 0.5;
  gl_Position = vec4(corner, 0.0, 1.0);
}`;
// The alpha is read as brightness, which the colours across the seam do not tint. It is stretched by three levels at
// each end, so that compression leaves neither a haze nor holes. The colours come multiplied by it.
const PIXELS = `
precision highp float;
uniform sampler2D film;
uniform float edge;
varying vec2 place;
void main() {
  vec2 upper = vec2(place.x, clamp(place.y / 2.0, edge, 0.5 - edge));
  float brightness = dot(texture2D(film, upper + vec2(0.0, 0.5)).rgb, vec3(0.25, 0.65, 0.1));
  float alpha = clamp((255.0 * brightness - 3.0) / 249.0, 0.0, 1.0);
  gl_FragColor = vec4(min(texture2D(film, upper).rgb, alpha), alpha);
}`;

/** @type {ReturnType<typeof start> | undefined} One serves all films, as a page may have only a few. */
let painter;

/**
 * Returns a canvas with the picture that a stacked film now shows. It is valid until the next call.
 * @param {HTMLVideoElement} film
 */
export function unstacked(film) {
  if (!painter || painter.gl.isContextLost()) painter = start(); // A phone takes it from a page that is out of sight.
  const { canvas, gl, edge } = painter;
  const [width, height] = [film.videoWidth, film.videoHeight / 2];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  gl.viewport(0, 0, width, height);
  gl.uniform1f(edge, 0.5 / film.videoHeight);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, film);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
  return canvas;
}

function start() {
  const canvas = document.createElement("canvas");
  const gl = canvas.getContext("webgl", { antialias: false, depth: false });
  if (!gl) throw new Error("This browser cannot show a transparent film, because WebGL is turned off.");
  const program = gl.createProgram();
  for (const [kind, source] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, VERTICES],
    [gl.FRAGMENT_SHADER, PIXELS],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.bindAttribLocation(program, 0, "corner");
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([-1, -1, 3, -1, -1, 3]), gl.STATIC_DRAW); // It covers the canvas.
  gl.enableVertexAttribArray(0);
  gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE); // Alpha is no colour: a screen's curve would bend it.
  return { canvas, gl, edge: gl.getUniformLocation(program, "edge") };
}

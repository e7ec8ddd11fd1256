// How a picture is laid on a mesh. Colours come multiplied by their alpha.
import { UNIT_GAIN } from "../../runtime/drawing/matte.js";
import { AT_EDGE, BLEED } from "../../runtime/drawing/meshes.js";

// What covers the print's edge goes on outwards, as in recognizer/drawing/gains.py. Both are shares of the print.
const [FADE, LEAST_DEPTH] = [0.5, 0.06];

export const VERTICES = `#version 300 es
layout(location = 0) in vec3 node;
layout(location = 1) in vec2 uv;
uniform vec4 view;
out vec2 place; // In shares of the print.
void main() {
  place = uv;
  gl_Position = vec4(vec2(2.0, -2.0) * ((node.xy - view.xy * node.z) / view.zw - 0.5 * node.z), 0.0, node.z);
}`;

// iPhones play no video with alpha, so a stacked film has its own in the lower half. It is read as brightness, which
// the colours across the seam do not tint, and stretched by three levels at each end, so that compression leaves
// neither a haze nor holes.
export const PIXELS = `#version 300 es
precision highp float;
uniform sampler2D picture, mask, matte, light;
uniform vec4 area; // The picture's middle and size, in shares of the print.
uniform vec4 edges; // The left, top, right and bottom of what is shown of it.
uniform vec4 region; // The print's, in the mask.
uniform vec2 streak;
uniform float turn; // The way round a label, or 0.
uniform int taps;
uniform bool stacked, cut;
in vec2 place;
out vec4 colour;

vec4 colourAt(vec2 at) {
  if (!stacked) return texture(picture, at);
  float edge = max(0.5 / float(textureSize(picture, 0).y), fwidth(at.y));
  vec2 upper = vec2(at.x, clamp(at.y / 2.0, edge, 0.5 - edge));
  float brightness = dot(texture(picture, upper + vec2(0.0, 0.5)).rgb, vec3(0.25, 0.65, 0.1));
  float alpha = clamp((255.0 * brightness - 3.0) / 249.0, 0.0, 1.0);
  return vec4(min(texture(picture, upper).rgb, alpha), alpha);
}

vec2 onPrint(vec2 at) {
  return turn > 0.0 ? vec2(mod(at.x - 0.5 + turn / 2.0, turn) + 0.5 - turn / 2.0, at.y) : at;
}

float maskAt(vec2 at) {
  vec2 rim = 2.0 / vec2(textureSize(mask, 0)); // Keeps out what lies between the faces of a box.
  vec2 shrunk = (onPrint(at) - 0.5) / (1.0 + vec2(turn == 1.0 ? 0.0 : 2.0, 2.0) * ${BLEED}) + 0.5;
  return textureLod(mask, min(max(shrunk * region.zw, rim), region.zw - rim) + region.xy, 0.0).a;
}

// The matte takes a streaked edge for cover, so there it has the say of what lies just inside.
float seenAt(vec2 at) {
  vec2 inner = clamp(at, abs(streak), 1.0 - abs(streak));
  return max(max(textureLod(matte, at, 0.0).r, textureLod(matte, inner, 0.0).r), cut ? 0.0 : 1.0 - maskAt(at));
}

// Past the edge, cover fades. A layer that lies apart from the print has none.
float opacityAt(vec2 at) {
  vec2 gap = abs(onPrint((edges.xy + edges.zw) / 2.0) - 0.5) - (1.0 + edges.zw - edges.xy) / 2.0;
  if (max(gap.x, gap.y) > ${AT_EDGE}) return 1.0;
  vec2 edge = clamp(at, 0.0, 1.0), beyond = at - edge;
  if (beyond == vec2(0.0)) return seenAt(at);
  vec2 fade = cos(${Math.PI / 2} * min(abs(beyond) / ${FADE}, 1.0));
  float seen = max(seenAt(edge), seenAt(edge - clamp(beyond, -${LEAST_DEPTH}, ${LEAST_DEPTH})));
  return mix(1.0, seen, pow(max(fade.x * fade.y, 0.0), 2.0));
}

void main() {
  vec2 pixel = fwidth(place);
  colour = vec4(0.0);
  for (int tap = 0; tap < taps; tap++) {
    vec2 at = place + streak * ((float(tap) + 0.5) / float(taps) - 0.5);
    vec2 inside = clamp(min(at - edges.xy, edges.zw - at) / pixel + 0.5, 0.0, 1.0);
    colour += colourAt((at - area.xy) / area.zw + 0.5) * inside.x * inside.y * (cut ? maskAt(at) : 1.0);
  }
  colour /= float(taps);
  vec3 gains = textureLod(light, onPrint(place), 0.0).rgb * ${(255 / UNIT_GAIN).toFixed(4)};
  colour = vec4(min(colour.rgb * gains, colour.a), colour.a) * opacityAt(onPrint(place));
}`;

"""3D models, on a wall or a table."""

import numpy as np
import pytest

from recognizer import Layer
from tests.artwork import BOX_M, faces, label
from tests.chromium import needs_three
from tests.staging import CAMERA, clutter, stage
from tests.tracking import test_solids as solids
from tests.web.page.visitor import TURNED, UPRIGHT, Shot
from tests.web.props import compressed_solid, embedded, shrinking_solid, solid, still
from tools.shapes import box, cup, held

pytestmark = needs_three

UPRIGHT_NODE = [{"mesh": 0, "rotation": [0.5**0.5, 0, 0, 0.5**0.5]}]  # Turns the square, which lies flat, to face +z.
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
# A triangle in the unit square, which is made three times as wide halfway through an animation, in each of three ways.
BOUNDS = """async (way) => {
  const [THREE, { boundsOf }] = [await import("three"), await import("./page/solids/motion.js")];
  const floats = (values, size) => new THREE.Float32BufferAttribute(values, size);
  const many = (last) => [...Array(30001 * 3).fill(0.5), ...last, 0, 0, 0, 0, 1, 0];
  const geometry = new THREE.BufferGeometry().setAttribute("position", floats(many([1, 0, 0]), 3));
  geometry.morphAttributes.position = [floats(many([3, 0, 0]), 3)];
  const each = (values) => floats(Array(30004).fill(values).flat(), 4);
  geometry.setAttribute("skinIndex", each([0, 0, 0, 0])).setAttribute("skinWeight", each([1, 0, 0, 0]));
  const [mesh, bone] = [new THREE[way === "skin" ? "SkinnedMesh" : "Mesh"](geometry), new THREE.Bone()];
  mesh.add(Object.assign(bone, { name: "bone" })).bind?.(new THREE.Skeleton([bone]));
  const [name, values] = {
    node: [".scale[x]", [1, 3, 1]], skin: ["bone.scale[x]", [1, 3, 1]], morph: [".morphTargetInfluences[0]", [0, 1, 0]],
  }[way];
  const clip = new THREE.AnimationClip("", 1, [new THREE.NumberKeyframeTrack(name, [0, 0.51, 1], values)]);
  return boundsOf(mesh, [clip]).getSize(new THREE.Vector3()).toArray();
}"""


def middle(shot, side=0.8, x=0.5):
    """Return the outline of a square on the coffee's print, whose side is a share of that one's height."""
    return shot.outline(x - side / 3, 0.5 - side / 2, side * 2 / 3, side)


def two_actions(path):
    """Two unit squares in one place. The animation "left" holds one at x = -1, and "right" the other at 1."""
    corners = np.float32([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [-1, 0, -1], [1, 0, 1], [1, 0, -1]]) / 2
    arrays = corners, np.float32([[0], [9]]), np.float32([[-1, 0, 0]] * 2), np.float32([[1, 0, 0]] * 2)
    bounds = [{"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()} for array in arrays]
    return solid(
        path,
        scenes=[{"nodes": [0, 1]}],
        nodes=[{"mesh": 0}, {"mesh": 0}],
        animations=[
            {
                "name": name,
                "channels": [{"sampler": 0, "target": {"node": node, "path": "translation"}}],
                "samplers": [{"input": 1, "output": 2 + node}],
            }
            for node, name in enumerate(["left", "right"])
        ],
        accessors=[
            {"bufferView": i, "componentType": 5126, "count": len(each), "type": "SCALAR" if i == 1 else "VEC3"}
            | bounds[i]
            for i, each in enumerate(arrays)
        ],
        bufferViews=[{"buffer": i, "byteLength": each.nbytes} for i, each in enumerate(arrays)],
        buffers=[{"byteLength": each.nbytes, "uri": embedded(each.tobytes())} for each in arrays],
    )


def test_compressed_models_lie_in_their_boxes(anyone, tmp_path):
    files = [compressed_solid(tmp_path / f"{decoder}.glb", decoder) for decoder in ("draco", "meshopt")]
    anyone.publish(*(Layer(file=file, box=(n / 2, 0, 0.5, 1)) for n, file in enumerate(files)))
    anyone.start((shot := Shot(width_px=380, tilt=20)).frame, TURNED)
    anyone.sees(middle(shot, 0.6, 0.25), middle(shot, 0.6, 0.75))


def test_a_model_hangs_on_a_wall_at_its_scale_and_keeps_its_texture(visitor, tmp_path):
    hung = Layer(file=solid(tmp_path / "a.glb", nodes=UPRIGHT_NODE), stand="wall", scale=0.5, box=(-0.25, 0, 1, 1))
    visitor.publish(hung, Layer(file=shrinking_solid(tmp_path / "b.glb"), box=(0.5, 0, 0.5, 1)))
    visitor.start((shot := Shot(upright=True, width_px=380, tilt=20)).frame, UPRIGHT)
    visitor.sees(middle(shot, 0.4, 0.25), middle(shot, 0.6, 0.75))


def test_a_model_turns_anticlockwise_about_its_upright_axis(visitor, tmp_path):
    visitor.publish(Layer(file=solid(tmp_path / "a.glb"), turn=30))
    scene = stage("coffee", width_px=400)
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    corners = np.c_[SQUARE @ [[cos, -sin], [sin, cos]] * 320 + (300, 200), np.ones(4)] @ scene.homography.T
    visitor.start(scene.frame)
    visitor.sees(corners[:, :2] / corners[:, 2:])


@pytest.mark.parametrize("animation", [None, "right"])
def test_all_animations_play_or_the_named_one_and_their_whole_motion_sets_the_size(visitor, tmp_path, animation):
    visitor.publish(Layer(file=two_actions(tmp_path / "a.glb"), animation=animation))
    visitor.start((shot := Shot(width_px=460, tilt=20)).frame)
    if animation:
        visitor.sees(middle(shot, 0.4, 0.5 - 0.4 / 3), middle(shot, 0.4, 0.5 + 0.4 / 3))
    else:
        visitor.sees(*(middle(shot, 0.8 / 3, 0.5 + side * 1.6 / 9) for side in (-1, 1)), overlap=0.85)


def test_a_motion_is_measured_with_its_skins_and_morphs(visitor, tmp_path):
    visitor.publish(solid(tmp_path / "a.glb"))
    visitor.open()
    for way in "node", "skin", "morph":
        assert visitor.run(f"({BOUNDS})('{way}')") == pytest.approx([3, 1, 0.5], abs=0.01), way


@pytest.mark.parametrize(("name", "place"), [("can", "top"), ("box", "top"), ("can", "side"), ("box", "side")])
def test_a_model_stands_on_top_of_a_can_or_a_box_or_hangs_on_its_side(visitor, tmp_path, name, place):
    side, height = (0.076, 0.1) if name == "can" else (0.08, 0.16)
    pose, rng = held(190, 1.3 * side, 20, 50 if place == "top" else 15), np.random.default_rng(0)
    if place == "top":
        layer = Layer(file=solid(tmp_path / "a.glb"))
        corners = np.insert(SQUARE * 0.8 * side, 1, -height / 2, axis=1)
    else:
        placing = {"face": "front"} if name == "box" else {"box": (0.3, 0.25, 0.4, 0.5)}
        layer = Layer(file=solid(tmp_path / "a.glb", nodes=UPRIGHT_NODE), stand="wall", **placing)
        corners = np.insert(SQUARE * 0.8 * (BOX_M[0] if name == "box" else height / 2), 2, -side / 2, axis=1)
    visitor.publish(layer, models=[visitor.saved(solids.model(name))])
    if name == "can":
        visitor.start(cup(label(), clutter(), pose, rng, diameters=solids.CAN, height=height).frame)
    else:
        visitor.start(box(faces(), clutter(), pose, rng, sizes=BOX_M).frame)
    visitor.sees(CAMERA.project(pose.apply(corners)), overlap=0.8)


def test_the_print_shows_through_glass(visitor, tmp_path):
    red = {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0}
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_specular": {"specularFactor": 0}}
    visitor.publish(solid(tmp_path / "a.glb", materials=[{"pbrMetallicRoughness": red, "extensions": clear}]))
    visitor.start(frame := stage("coffee", width_px=420).frame, (400, 480))
    wanted = frame[150:330, 230:410] * (0, 0, 1)
    visitor.screen_until(lambda shot: np.abs(shot[150:330, 110:290] - wanted).mean() < 12)


def test_a_picture_and_a_lit_model_come_back_when_webgl_is_lost(visitor, tmp_path):
    metal = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 1], "roughnessFactor": 1}}  # Black in no light.
    model = Layer(file=solid(tmp_path / "a.glb", materials=[metal]), box=(0.5, 0, 0.5, 1))
    visitor.publish(Layer(file=still(tmp_path / "a.png"), box=(0, 0, 0.5, 1)), model)
    visitor.start(Shot(width_px=400, tilt=0, roll=0).frame)

    def are_purple(shot):
        return all(blue > green + 60 < red for blue, green, red in shot[240, [220, 420]].tolist())

    visitor.screen_until(are_purple)
    visitor.run("""window.lost = [...document.querySelectorAll('#overlays > *, #solids > *')];
        for (const canvas of lost) canvas.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()""")
    visitor.until("lost.length === 2 && lost.every(({ isConnected }) => !isConnected)")
    visitor.screen_until(are_purple)

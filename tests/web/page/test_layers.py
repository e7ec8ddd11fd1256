"""Pictures lie on their prints as they do in a video."""

import shutil

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Layer
from tests.staging import FIXTURES, asset, clutter, stage
from tests.tracking import test_solids as solids
from tests.web.page.visitor import TURNED, UPRIGHT, Shot, filled, painted
from tests.web.props import MAGENTA, still
from tools.shapes import sheet

SKIN = 130, 150, 195
SURFACES = {
    "coffee": lambda: stage("coffee", tilt=35, width_px=280),
    "astronaut": lambda: sheet(asset("astronaut"), clutter(), 70, np.random.default_rng(0), 0),  # It is bent.
    "can": lambda: solids.round_shot(170, width_px=240),  # Its seam is in view.
    "half": lambda: solids.round_shot(50, degrees=180, width_px=240),
    "fan": lambda: solids.round_shot(30, solids.CUP, width_px=240),
    "box": lambda: solids.box_shot(35, 25),
    "some": lambda: solids.box_shot(55, pictures=solids.SOME),
}
PLACED = {
    "coffee": [{"box": (-0.3, -0.2, 0.7, 0.6)}, {"box": (0.2, 0.2, 0.8, 1.1), "fit": "contain"}],
    "astronaut": [{}, {"box": (0.6, 0.7, 0.5, 0.4), "fit": "stretch"}],
    "can": [{}, {"box": (0.9, -0.2, 0.2, 0.5)}],
    "half": [{"fit": "stretch"}, {"box": (-0.3, 0.6, 1.6, 0.6)}],
    "fan": [{}, {"box": (0.4, 0.8, 0.2, 0.4)}],
    "box": [{"fit": "contain"}, {"box": (0.5, 0.6, 0.8, 0.3), "face": "front"}],
    "some": [{}, {"face": "front", "box": (0, 0, 1, 0.5)}],  # That face has no print.
}


def model_of(visitor, name):
    return name if name in ("coffee", "astronaut") else visitor.saved(solids.model(name))


def chequers(path, colours):
    cv2.imwrite(str(path), np.uint8(colours)[np.indices((3, 8)).sum(axis=0) % 2].repeat(100, 0).repeat(100, 1))
    return path


def test_the_camera_fills_the_screen_either_way_up_and_a_picture_stays_on_its_print(anyone, tmp_path):
    anyone.publish(still(tmp_path / "a.png"))
    anyone.start(clutter(), UPRIGHT)
    for screen, upright in (UPRIGHT, True), (TURNED, True), (TURNED, False):
        anyone.engine.resize(*screen)
        anyone.aim((shot := Shot(upright=upright, at=(20, -20))).frame)
        anyone.sees(shot.outline())
    anyone.look_away()
    anyone.sees()


@pytest.mark.parametrize("name", SURFACES)
def test_layers_follow_the_surface_and_pass_its_edge_as_in_a_video(visitor, tmp_path, name):
    files = (
        chequers(tmp_path / "a.png", [MAGENTA, (0, 255, 0)]),
        chequers(tmp_path / "b.png", [(255, 0, 0), (0, 255, 255)]),
    )
    layers = [Layer(file=file, **placing) for file, placing in zip(files, PLACED[name], strict=True)]
    visitor.publish(*layers, models=[model_of(visitor, name)], matte=False)
    visitor.start(SURFACES[name]().frame)
    visitor.sees_the_video()


def test_a_layer_that_reaches_behind_the_camera_is_drawn_up_to_the_screens_edge(visitor, tmp_path):
    visitor.publish(Layer(file=still(tmp_path / "a.png"), box=(-4, 1.1, 9, 10), fit="stretch"))
    visitor.start(stage("coffee", tilt=-55, axis=0, roll=0, width_px=340).frame)
    visitor.screen_until(lambda shot: painted(shot)[400:].all() and not painted(shot)[:260].any())


def test_the_prints_light_falls_on_a_layer_and_goes_on_past_its_edge(visitor, tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.png"), np.full((9, 9, 3), 220, np.uint8))
    visitor.publish(Layer(file=path, box=(-0.2, 0, 1.4, 1)), light=True)
    shade = np.linspace(0.45, 1, 640)[:, None] * (0.7, 0.9, 1)
    visitor.start(np.uint8(stage("coffee", tilt=0, roll=0, width_px=400).frame * shade))

    def means(image):
        return np.array([image[200:280, x - 15 : x + 15].mean(axis=(0, 1)) for x in (70, 220, 420, 570)])

    wanted = means(visitor.video())
    assert wanted[0, 0] < 0.75 * wanted[3, 0] < 0.7 * wanted[3, 2]
    visitor.screen_until(lambda shot: np.abs(means(shot) - wanted).max() < 14)


def test_a_layer_is_streaked_as_its_print_is(visitor, tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.png"), np.uint8([[0, 255]]).repeat(200, 0).repeat(150, 1))
    visitor.publish(path, matte=False)
    with (visitor.site / "page" / "worker.js").open("a") as worker:
        worker.write("performance.now = () => 0;")  # On a slow machine, the blur is the first thing to be left out.
    sharp = [stage("coffee", tilt=0, roll=0, width_px=400, at=(x, 0)).frame for x in (0, 20)]

    def edge_px(shot):
        row = shot[240, 280:380, 1]
        return ((row > 25) & (row < 230)).sum() / 0.8 if row[0] < 9 and row[-1] > 246 else np.nan

    visitor.start(sharp[0])
    visitor.screen_until(lambda shot: edge_px(shot) < 4)
    visitor.aim(*(cv2.blur(frame, (13, 1)) for frame in sharp))
    visitor.screen_until(lambda shot: 9 <= edge_px(shot) <= 16)


def test_a_finger_stays_in_front_and_fades_past_the_edge_as_in_a_video(visitor, tmp_path):
    visitor.publish(Layer(file=still(tmp_path / "a.png"), box=(0, 0, 1, 1.4)))
    shot, finger = (
        Shot(width_px=340, at=(0, -40)),
        cv2.line(np.zeros((480, 640), np.uint8), (280, 479), (330, 190), 255, 60),
    )
    shot.frame[finger > 0] = SKIN
    visitor.start(shot.frame, query="?matte=always")
    visitor.sees(
        shot.outline(0, 0, 1, 1.4), hidden=finger & filled(shot.frame, shot.outline(0, 0, 1, 1.3)), overlap=0.93
    )
    video, past = visitor.video(), cv2.erode(finger & filled(shot.frame, shot.outline(0, 1, 1, 0.4)), np.ones((25, 25)))
    video, past = visitor.on_screen(video), visitor.on_screen(past) > 127
    visitor.screen_until(lambda screen: np.median(cv2.absdiff(screen, video).max(axis=2)[past]) < 15)


@pytest.mark.parametrize("name", ["can", "box"])
def test_a_finger_stays_in_front_of_a_solid_and_no_seam_shows(visitor, tmp_path, name):
    frame, finger = SURFACES[name]().frame, cv2.line(np.zeros((480, 640), np.uint8), (240, 479), (340, 290), 255, 40)
    inside = filled(frame, recognizer.Detector([solids.model(name)]).detect(frame)[0].outline)
    seen, hidden = (cv2.erode(area, np.ones((13, 13))) > 0 for area in (inside & ~finger, inside & finger))
    frame[finger > 0] = SKIN
    visitor.publish(still(tmp_path / "a.png"), models=[model_of(visitor, name)])
    visitor.start(frame, query="?matte=always")

    def right(shot):
        there = painted(shot)
        return there[seen].mean() > 0.97 and there[hidden].mean() < 0.1 and there[190:230, 260:380].all()

    visitor.screen_until(right)


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (0, 0, 1, 0.9)], ids=["cut", "whole"])
def test_a_mask_cuts_only_a_layer_whose_box_is_the_print(visitor, tmp_path, box):
    visitor.publish(
        Layer(file=still(tmp_path / "a.png"), box=box), models=[str(FIXTURES / "ferns" / "version-2.ferns")]
    )
    visitor.start(stage("coffee", width_px=400).frame, query="?matte=always")
    visitor.sees_the_video()


def test_a_print_without_layers_is_outlined(visitor):
    visitor.publish(models=[model_of(visitor, "can")])
    visitor.start((shot := SURFACES["can"]()).frame)
    visitor.until("$('#outlines path').getAttribute('d')")
    drawn = visitor.run("$('#outlines path').getAttribute('d').slice(1, -1).split(' ').map((xy) => xy.split(','))")
    assert solids.overlap(np.array(drawn, float), *solids.seen_strips(shot.pose)) > 0.95


def test_without_webgl_a_print_is_outlined_and_the_page_says_why(visitor, tmp_path):
    visitor.publish(still(tmp_path / "a.png"))
    visitor.open()
    visitor.run("""{
      const { getContext } = HTMLCanvasElement.prototype;
      HTMLCanvasElement.prototype.getContext = function (kind) {
        return kind === "2d" ? getContext.call(this, kind) : null;
      };
    }""")
    visitor.aim(Shot().frame)
    visitor.click("#start")
    visitor.reads("WebGL is turned off", "#note")
    assert visitor.run("$('#outlines path').getAttribute('d')")


def test_version_1_of_site_json_is_shown(visitor, coffee, tmp_path):
    visitor.publish(still(tmp_path / "a.png"), models=[visitor.saved(coffee.with_name("café"))])
    shutil.copy(FIXTURES / "site" / "version-1" / "site.json", visitor.site)
    visitor.start((shot := Shot()).frame)
    visitor.sees(shot.outline())

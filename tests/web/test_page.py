"""The exported page, end to end, on a screen of a phone's size."""

import json
import shutil
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer.drawing import Canvas, Overlay
from recognizer_app.web import export_site, served
from tests.artwork import BOX_M, faces, label
from tests.chromium import THREE, needs_three, new_tab
from tests.staging import CAMERA, FIXTURES, asset, clutter, stage
from tests.test_docs import ROOT, blocks
from tests.tracking import test_solids as solids
from tests.web.props import MAGENTA, bands, clip, film, shrinking_solid, solid, still
from tools.shapes import box, cup, held, sheet
from tools.web.chromium import wait_until

UPRIGHT, TURNED = (390, 844), (844, 390)
SPY = """
window.streams = [];
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wishes) => streams[streams.push(await open((window.wishes = wishes))) - 1];
"""
# Chromium's fake camera plays one file. This one shows what it is told to, at any size.
STAND_IN = """
const lens = document.createElement("canvas");
window.aim = async (address) => {
  window.sight = await createImageBitmap(await (await fetch(address)).blob());
  Object.assign(lens, { width: sight.width, height: sight.height });
};
setInterval(() => window.sight && lens.getContext("2d").drawImage(sight, 0, 0), 50);
navigator.mediaDevices.getUserMedia = async () => (window.stream = lens.captureStream());
"""
# The filter paints all that the manual's example draws in magenta.
EXAMPLE_PAGE = """<meta name="viewport" content="width=device-width">
<script type="importmap">{"imports": {"three": "./three/build/three.module.js"}}</script>
<style>body > * { position: fixed; top: 0; left: 0 } canvas { filter: url(#paint) }</style>
<svg><filter id="paint"><feColorMatrix values="0 0 0 0 1  0 0 0 0 0  0 0 0 0 1  0 0 0 1 0"/></filter></svg>
<video playsinline muted></video><canvas></canvas><script type="module">SCRIPT</script>"""


class Phone:
    def __init__(self, tab, folder, address, clip):
        self.tab, self.folder, self.address, self._clip = tab, folder, address, clip

    def visit(self, screen=UPRIGHT, script="", query=""):
        self.tab.resize(*screen, mobile=True)
        added = self.tab.call("Page.addScriptToEvaluateOnNewDocument", source=script)
        self.tab.call("Page.navigate", url=self.address + query)
        wait_until(lambda: self.tab.evaluate("location.protocol + document.readyState") == "http:complete", "the page")
        self.tab.call("Page.removeScriptToEvaluateOnNewDocument", **added)

    def film(self, frame):
        """Load the fake camera."""
        header = f"YUV4MPEG2 W{frame.shape[1]} H{len(frame)} F10:1 Ip A1:1 C420jpeg\nFRAME\n"
        self._clip.write_bytes(header.encode() + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())

    def aim(self, frame):
        cv2.imwrite(str(self.folder / "view.png"), frame)
        self.tab.evaluate("aim('view.png')")

    def tap(self):
        self.until("!document.getElementById('start').hidden")
        box = self.tab.evaluate("document.getElementById('start').getBoundingClientRect().toJSON()")
        assert box["height"] >= 48
        assert box["bottom"] <= self.tab.evaluate("innerHeight")
        for kind in "mousePressed", "mouseReleased":
            self.tab.call(
                "Input.dispatchMouseEvent", type=kind, x=box["x"] + 99, y=box["y"] + 9, button="left", clickCount=1
            )

    def until(self, expression):
        wait_until(lambda: self.tab.evaluate(expression), expression)

    def shows(self, frame, outline, screen, hidden=None):
        """Wait until the screen has the whole frame, with the overlay on an outline in it, except where hidden."""
        scale = min(np.divide(screen, frame.shape[1::-1]))
        placing = np.c_[np.eye(2) * scale, (np.add(screen, scale - 1) - scale * np.array(frame.shape[1::-1])) / 2]
        area = cv2.fillPoly(np.zeros(frame.shape[:2], np.uint8), [np.rint(outline).astype(np.int32)], 255)
        area = area if hidden is None else area & ~hidden
        wanted, view, inside = (cv2.warpAffine(each, placing, screen) for each in (area, frame, area * 0 + 255))

        def right():
            shot = self.tab.screenshot()
            cv2.imwrite(str(self.folder.parent / "screenshot.png"), shot)
            painted = np.abs(shot - np.array(MAGENTA)).max(axis=2) < 70
            overlap = (painted & (wanted > 127)).sum() / max((painted | (wanted > 127)).sum(), 1)
            return overlap > 0.92 and cv2.absdiff(shot, view)[(inside == 255) & ~painted].mean() < 12

        wait_until(right, f"the overlay; see {self.folder.parent / 'screenshot.png'}")


@pytest.fixture(scope="module")
def handset(tmp_path_factory):
    clip = tmp_path_factory.mktemp("camera") / "clip.y4m"
    flags = "--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"
    with new_tab(*flags, "--autoplay-policy=user-gesture-required") as tab:  # As on iOS, each film needs a tap.
        tab.call("Page.enable")
        yield tab, clip


@pytest.fixture
def phone(handset, tmp_path):
    tab, clip = handset
    tab.call("Browser.grantPermissions", permissions=["videoCapture"])
    with served(tmp_path / "site") as address:
        yield Phone(tab, tmp_path / "site", address, clip)
        tab.call("Page.navigate", url="about:blank")
    uncaught, tab.exceptions = tab.exceptions, []
    assert not uncaught


def view_of(model, upright):
    """Return a frame with a print, and its outline."""
    scene = stage("coffee", tilt=30, at=(40, -30), width_px=340)
    outline = cv2.perspectiveTransform(model.corners[None], scene.homography)[0]
    if upright:
        return cv2.rotate(scene.frame, cv2.ROTATE_90_CLOCKWISE), np.c_[479 - outline[:, 1], outline[:, 0]]
    return scene.frame, outline


@pytest.mark.parametrize("screen", [UPRIGHT, TURNED], ids=["upright", "turned"])
def test_a_picture_lies_on_the_print_and_the_whole_frame_is_in_view(phone, coffee, tmp_path, screen):
    export_site([coffee], phone.folder, {None: still(tmp_path / "a.png")})
    frame, outline = view_of(coffee, screen == UPRIGHT)
    phone.film(frame)
    phone.visit(screen, SPY)
    phone.until("document.querySelector('#hint img')?.naturalWidth")
    assert phone.tab.evaluate("streams.length") == 0
    cv2.imwrite(str(tmp_path / "start.png"), phone.tab.screenshot())
    phone.tap()
    phone.shows(frame, outline, screen)
    assert phone.tab.evaluate("wishes.video.facingMode") == "environment"
    fetched = phone.tab.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
    assert all(address.startswith(phone.address) and "solids" not in address for address in fetched)


def test_the_overlay_stays_on_the_print_when_the_phone_is_turned(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {"coffee": still(tmp_path / "a.jpg")})
    phone.visit(UPRIGHT, STAND_IN)
    phone.tap()
    for screen, upright in (UPRIGHT, True), (TURNED, True), (TURNED, False), (UPRIGHT, True):
        phone.tab.resize(*screen, mobile=True)
        frame, outline = view_of(coffee, upright)
        phone.aim(frame)
        phone.shows(frame, outline, screen)


def test_a_film_plays_inline_with_sound_and_pauses_when_its_target_is_lost(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {None: film(tmp_path / "a.mp4")})
    (frame, outline), it = view_of(coffee, False), "document.querySelector('body > video')"
    phone.visit(TURNED, STAND_IN)
    phone.aim(clutter())
    phone.tap()
    phone.until("document.body.dataset.state === 'searching' && document.getElementById('camera').videoWidth")
    phone.tab.wait_for("Point the camera")
    cv2.imwrite(str(tmp_path / "searching.png"), phone.tab.screenshot())
    assert phone.tab.evaluate(f"{it}.paused && [...document.querySelectorAll('video')].every((v) => v.playsInline)")
    for _ in range(2):
        phone.aim(frame)
        phone.until(f"!{it}.paused && {it}.currentTime > 0")
        phone.shows(frame, outline, TURNED)
        assert not phone.tab.evaluate(f"{it}.muted")
        phone.aim(clutter())
        phone.until(f"{it}.paused && document.getElementById('stage').hidden")


@pytest.mark.parametrize("name", ["a.mov", "a.png", "a.svg"])
def test_the_print_shows_through_an_overlay_as_it_does_in_a_video(phone, coffee, tmp_path, name):
    picture, path = bands((32, 192, 64)), tmp_path / name
    if name == "a.mov":
        clip(path, [picture] * 5, "prores_ks", "yuva444p10le")
    elif name == "a.png":
        Image.fromarray(picture).save(path, save_all=True, append_images=[Image.fromarray(picture ^ 1)], duration=200)
    else:
        rects = '<rect width="9" height="2"/><rect y="2" width="9" height="2" opacity=".5"/>'
        path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 6" fill="#20c040">{rects}</svg>')
    export_site([coffee], phone.folder, {None: path}, matte=False)
    frame = stage("coffee", width_px=400).frame
    canvas, sighting = Canvas(frame), recognizer.Detector([coffee]).detect(frame)[0]
    with Overlay(path, [coffee], matte=False, light=False) as overlay:
        canvas.overlay(sighting, overlay)
    phone.visit((640, 480), STAND_IN)
    phone.aim(frame)
    phone.tap()

    def means(image):
        return np.array([image[y - 20 : y + 20, 200:440].mean(axis=(0, 1)) for y in (151, 240, 329)])

    np.testing.assert_allclose(means(canvas.image)[[0, 2]], [(64, 192, 32), means(frame)[2]], atol=3)
    wait_until(lambda: np.abs(means(phone.tab.screenshot()) - means(canvas.image)).max() < 4, "a video's colours")


@pytest.mark.parametrize("version", [1, 2])
def test_every_version_of_site_json_is_shown(phone, coffee, tmp_path, version):
    magenta = np.full((240, 360, 4), (*MAGENTA, 250), np.uint8)
    overlay = still(tmp_path / "a.png") if version == 1 else clip(tmp_path / "a.mov", [magenta] * 5, "qtrle", "argb")
    export_site([coffee.with_name("café")], phone.folder, {None: overlay})
    shutil.copy(FIXTURES / "site" / f"version-{version}" / "site.json", phone.folder)
    frame, outline = view_of(coffee, False)
    phone.film(frame)
    phone.visit(TURNED)
    phone.tap()
    phone.shows(frame, outline, TURNED)


def test_a_finger_stays_in_front(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {None: still(tmp_path / "a.png")})
    (frame, outline), finger = (
        view_of(coffee, False),
        cv2.line(np.zeros((480, 640), np.uint8), (300, 479), (350, 190), 255, 60),
    )
    frame[finger > 0] = 130, 150, 195
    phone.film(frame)
    phone.visit(TURNED, query="?matte=always")
    phone.tap()
    phone.shows(frame, outline, TURNED, hidden=finger)


def test_a_shaped_target_gets_an_overlay_of_its_shape(phone, coffee, tmp_path):
    model, scene = recognizer.load(FIXTURES / "ferns" / "version-2.ferns"), stage("coffee", width_px=400)
    export_site([model], phone.folder, {None: still(tmp_path / "a.png")})
    (edge,), _ = cv2.findContours(cv2.resize(model.mask, coffee.size), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    phone.film(scene.frame)
    phone.visit(TURNED)
    phone.tap()
    phone.shows(scene.frame, cv2.perspectiveTransform(edge.astype(float), scene.homography)[:, 0], TURNED)


SURFACES = {
    "sheet": lambda: sheet(asset("astronaut"), clutter(), 70, np.random.default_rng(0), 0),
    "can": lambda: solids.round_shot(170, width_px=240),  # Its seam is in view.
    "half": lambda: solids.round_shot(50, degrees=180, width_px=240),
    "fan": lambda: solids.round_shot(30, solids.CUP, width_px=240),
    "box": lambda: solids.box_shot(35, 25),
    "some": lambda: solids.box_shot(55, pictures=solids.SOME),
}


@pytest.mark.parametrize(("name", "fit"), [*product(SURFACES, ["cover"]), ("box", "contain"), ("half", "stretch")])
def test_a_picture_follows_the_surface_as_in_a_video(phone, astronaut, tmp_path, name, fit):
    model, frame = astronaut if name == "sheet" else solids.model(name), SURFACES[name]().frame
    squares = np.uint8([MAGENTA, (0, 255, 0)])[np.indices((3, 8)).sum(axis=0) % 2].repeat(100, 0).repeat(100, 1)
    cv2.imwrite(str(path := tmp_path / "a.png"), squares)
    export_site([model], phone.folder, {None: path}, fit=fit, matte=False)
    canvas, tracker = Canvas(frame), recognizer.Tracker([model])
    with Overlay(path, [model], fit=fit, matte=False, light=False) as overlay:
        canvas.overlay([tracker.update(frame) for _ in range(3)][-1][0], overlay)
    painted = (cv2.absdiff(canvas.image, frame).max(axis=2) > 30).sum()
    assert painted > 10_000
    phone.visit((640, 480), STAND_IN)
    phone.aim(frame)
    phone.tap()

    def alike():
        cv2.imwrite(str(tmp_path / "both.png"), np.hstack([shot := phone.tab.screenshot(), canvas.image]))
        wrong = np.uint8(cv2.absdiff(shot, canvas.image).max(axis=2) > 64)
        return cv2.erode(wrong, np.ones((4, 4))).sum() < 0.005 * painted  # Edges differ, as the bleeds do.

    wait_until(alike, f"a video's overlay; see {tmp_path / 'both.png'}")


@pytest.mark.parametrize("name", ["can", "box"])
def test_a_finger_stays_in_front_of_a_solid_and_no_seam_shows(phone, tmp_path, name):
    frame, finger = SURFACES[name]().frame, cv2.line(np.zeros((480, 640), np.uint8), (240, 479), (340, 290), 255, 40)
    (sighting,) = recognizer.Detector([solids.model(name)]).detect(frame)
    inside = cv2.fillPoly(np.zeros_like(finger), [np.int32(sighting.outline)], 255)
    seen, hidden = (cv2.erode(area, np.ones((13, 13))) > 0 for area in (inside & ~finger, inside & finger))
    frame[finger > 0] = 130, 150, 195
    export_site([solids.model(name)], phone.folder, {None: still(tmp_path / "a.png")})
    phone.visit((640, 480), STAND_IN, "?matte=always")
    phone.aim(frame)
    phone.tap()

    def right():
        cv2.imwrite(str(tmp_path / "screenshot.png"), shot := phone.tab.screenshot())
        painted = np.abs(shot - np.array(MAGENTA)).max(axis=2) < 70
        return painted[seen].mean() > 0.97 and painted[hidden].mean() < 0.1 and painted[190:230, 260:380].all()

    wait_until(right, f"the overlay; see {tmp_path / 'screenshot.png'}")


@needs_three
@pytest.mark.parametrize(("name", "side", "height"), [("can", 0.076, 0.1), ("box", 0.08, 0.16)])
def test_a_model_stands_on_top_of_a_can_or_a_box(phone, tmp_path, name, side, height):
    export_site([solids.model(name)], phone.folder, {None: solid(tmp_path / "a.glb")}, three_js=THREE)
    pose, rng = held(190, 1.3 * side, 20, 50), np.random.default_rng(0)
    if name == "can":
        frame = cup(label(), clutter(), pose, rng, diameters=solids.CAN, height=height).frame
    else:
        frame = box(faces(), clutter(), pose, rng, sizes=BOX_M).frame
    square = np.array([[-1, -1, -1], [1, -1, -1], [1, -1, 1], [-1, -1, 1]]) * (0.4 * side, height / 2, 0.4 * side)
    wanted = cv2.fillPoly(np.zeros((480, 640), np.uint8), [np.int32(CAMERA.project(pose.apply(square)))], 1) > 0
    phone.visit((640, 480), STAND_IN)
    phone.aim(frame)
    phone.tap()

    def right():
        cv2.imwrite(str(tmp_path / "screenshot.png"), shot := phone.tab.screenshot())
        painted = np.abs(shot - np.array(MAGENTA)).max(axis=2) < 70
        return (painted & wanted).sum() > 0.8 * (painted | wanted).sum()

    wait_until(right, f"the model; see {tmp_path / 'screenshot.png'}")


def test_a_collection_of_solids_is_shown_by_their_fronts_and_outlined(phone, tmp_path):
    export_site([recognizer.Collection([solids.model("can"), solids.model("some")])], phone.folder)
    hint = cv2.imread(str(phone.folder / "targets" / "some.jpg"))
    assert cv2.absdiff(hint, cv2.resize(faces()["right"], hint.shape[1::-1], interpolation=cv2.INTER_AREA)).mean() < 15
    frame = SURFACES["can"]().frame
    phone.visit((640, 480), STAND_IN)
    phone.aim(frame)
    phone.tap()
    phone.tab.wait_for("Found can")
    cv2.imwrite(str(tmp_path / "named.png"), phone.tab.screenshot())
    drawn = phone.tab.evaluate("[...document.querySelector('polygon').points].map(({x, y}) => [x, y])")
    assert solids.overlap(np.array(drawn), *solids.seen_strips(SURFACES["can"]().pose)) > 0.95


@needs_three
def test_a_solid_stands_in_the_middle_of_the_print(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {None: solid(tmp_path / "a.glb")}, three_js=THREE / "build")
    scene = stage("coffee", width_px=420)
    square = np.array([[[-1.0, -1], [1, -1], [1, 1], [-1, 1]]]) * 0.4 * min(coffee.size) + np.divide(coffee.size, 2)
    phone.film(scene.frame)
    phone.visit(TURNED)
    phone.tap()
    phone.shows(scene.frame, cv2.perspectiveTransform(square, scene.homography)[0], TURNED)


@needs_three
def test_a_solid_keeps_its_texture_and_its_animation(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {None: shrinking_solid(tmp_path / "a.glb")}, three_js=THREE)
    scene = stage("coffee", width_px=420)
    square = np.array([[[-1.0, -1], [1, -1], [1, 1], [-1, 1]]]) * 0.2 * min(coffee.size) + np.divide(coffee.size, 2)
    phone.film(scene.frame)
    phone.visit(TURNED)
    phone.tap()
    phone.shows(scene.frame, cv2.perspectiveTransform(square, scene.homography)[0], TURNED)


@needs_three
def test_the_print_shows_through_glass(phone, coffee, tmp_path):
    red = {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0}
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_specular": {"specularFactor": 0}}
    glass = solid(tmp_path / "a.glb", materials=[{"pbrMetallicRoughness": red, "extensions": clear}])
    export_site([coffee], phone.folder, {None: glass}, three_js=THREE, matte=False)
    frame, middle = stage("coffee", width_px=420).frame, np.s_[150:330, 230:410]
    phone.visit((640, 480), STAND_IN)
    phone.aim(frame)
    phone.tap()
    wanted = frame[middle] * (0, 0, 1)
    wait_until(lambda: np.abs(phone.tab.screenshot()[middle] - wanted).mean() < 12, "the print's red")


@needs_three
def test_the_manuals_example_stands_a_cube_on_the_print(phone, coffee):
    export_site([coffee], phone.folder, three_js=THREE)
    script = "".join(code for language, code in blocks(ROOT / "docs/reference/web.md") if language == "js")
    (phone.folder / "index.html").write_text(EXAMPLE_PAGE.replace("SCRIPT", script))
    frame = stage("coffee", tilt=40, width_px=400).frame
    tracker = recognizer.Tracker([coffee])
    pose = tracker.update(frame)[0].pose
    cube = 0.025 * np.array(list(product((-1, 1), (-1, 1), (-2, 0))))
    outline = cv2.convexHull(tracker.camera.project(pose.apply(cube)).astype(np.float32))[:, 0]
    phone.film(frame)
    phone.visit((640, 480))
    phone.shows(frame, outline, (640, 480))


def test_the_camera_is_off_while_another_tab_is_shown_and_comes_back(phone, coffee, tmp_path):
    export_site([coffee], phone.folder, {None: film(tmp_path / "a.mp4")})
    phone.film(view_of(coffee, True)[0])
    phone.visit(UPRIGHT, SPY)
    phone.tap()
    phone.tab.wait_for("Found coffee")
    other = phone.tab.call("Target.createTarget", url="about:blank")
    phone.until("document.hidden && !streams[0].active && document.querySelector('body > video').paused")
    frame, outline = view_of(coffee, False)
    phone.film(frame)
    phone.tab.call("Target.closeTarget", **other)
    phone.tab.call("Page.bringToFront")
    phone.shows(frame, outline, UPRIGHT)
    assert phone.tab.evaluate("streams.map((stream) => stream.active)") == [False, True]


def test_a_blocked_camera_is_explained_and_can_be_tried_again(phone, coffee, tmp_path):
    export_site([coffee], phone.folder)
    phone.film(view_of(coffee, True)[0])
    phone.tab.call("Browser.setPermission", permission={"name": "camera"}, setting="denied")
    phone.visit()
    phone.tap()
    phone.tab.wait_for("The camera is blocked")
    cv2.imwrite(str(tmp_path / "blocked.png"), phone.tab.screenshot())
    phone.tab.call("Browser.grantPermissions", permissions=["videoCapture"])
    phone.tap()
    phone.tab.wait_for("Found coffee")


@pytest.mark.parametrize(
    ("name", "words"), [("NotFoundError", "No camera"), ("NotReadableError", "The camera is busy")]
)
def test_a_missing_or_busy_camera_is_explained(phone, coffee, name, words):
    export_site([coffee], phone.folder)
    phone.visit(script=f"navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', '{name}'))")
    phone.tap()
    phone.tab.wait_for(words)


def test_a_camera_that_is_taken_away_is_explained(phone, coffee):
    export_site([coffee], phone.folder)
    phone.visit(script=STAND_IN)
    phone.aim(view_of(coffee, True)[0])
    phone.tap()
    phone.tab.wait_for("Found coffee")
    phone.tab.evaluate("stream.getTracks()[0].dispatchEvent(new Event('ended'))")
    phone.tab.wait_for("The camera has stopped")


def test_a_page_without_https_says_so(phone, coffee):
    export_site([coffee], phone.folder)
    with ExitStack() as stack:
        handler = partial(SimpleHTTPRequestHandler, directory=phone.folder)
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        stack.callback(server.shutdown)
        phone.address = f"http://insecure.test:{server.server_port}/"  # The browser takes this name for 127.0.0.1.
        phone.visit()
        phone.tab.wait_for("The camera only works on a secure page")


def test_a_damaged_model_is_named_on_the_page(phone, coffee):
    export_site([coffee], phone.folder)
    (phone.folder / "targets" / "coffee.ferns").write_bytes(b"PK" + bytes(99))
    phone.visit()
    phone.tab.wait_for(f"{phone.address}targets/coffee.ferns: the file is truncated or damaged")


def test_names_stay_text(phone, coffee, tmp_path):
    name = "</script><img id=x src=x onerror=alert(1)>"
    export_site([coffee.with_name(name)], phone.folder)
    phone.film(view_of(coffee, True)[0])
    phone.visit()
    phone.tap()
    phone.tab.wait_for(f"Found {name}")
    cv2.imwrite(str(tmp_path / "named.png"), phone.tab.screenshot())
    texts = f"['#hint', '.name'].every((place) => document.querySelector(place).textContent === {json.dumps(name)})"
    assert phone.tab.evaluate(f"{texts} && !document.getElementById('x')")

"""The exported page tracks a print and shows an overlay on it in Chromium, Firefox and WebKit."""

import os

import cv2
import numpy as np
import pytest

from recognizer_app.web import export_site, served
from tests.staging import clutter, stage
from tests.web.props import MAGENTA, clip, film, still
from tools.web.chromium import ScriptError, wait_until
from tools.web.engines import ENGINES, missing_programs, open_engine

UPRIGHT, TURNED = (390, 844), (844, 390)
CYAN = (255, 255, 0)  # BGR.
MIN_OVERLAP = 0.92  # Intersection over union. An overlay reaches 1% beyond each edge, which alone costs 0.04.
CAMERA = """{
  const lens = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  let sight;
  window.aim = async (address) => void (sight = await createImageBitmap(await (await fetch(address)).blob()));
  const pen = lens.getContext("2d");
  setInterval(() => sight && pen.drawImage(sight, 0, 0), 100);
  MediaDevices.prototype.getUserMedia = async () => lens.captureStream(10); // With no rate, WebKit stalls.
  window.uncaught = [];
  addEventListener("error", ({ message }) => uncaught.push(message));
  addEventListener("unhandledrejection", ({ reason }) => uncaught.push(String(reason)));
}"""


class Visitor:
    """Someone with a phone, a print and the address of a site."""

    def __init__(self, engine, model, folder, address):
        self.engine, self._model, self._folder, self._address = engine, model, folder, address

    def start(self, overlay, screen):
        export_site([self._model], self._folder, {None: overlay})
        self.engine.resize(*screen)
        self.engine.open(self._address)
        self.engine.evaluate(CAMERA)
        self.look_away()
        self.engine.click("#start")

    def look_away(self):
        self._aim(clutter(), np.zeros((480, 640), np.uint8))

    def look_at_print(self, upper_share=1.0, **view):
        """The overlay is expected on that share of the print's height."""
        scene, corners = stage("coffee", **view), self._model.corners * (1, upper_share)
        outline = np.rint(cv2.perspectiveTransform(corners[None], scene.homography)).astype(np.int32)
        self._aim(scene.frame, cv2.fillPoly(np.zeros((480, 640), np.uint8), outline, 255))

    def _aim(self, frame, area):
        self._frame, self._area = frame, area
        cv2.imwrite(str(self._folder / "view.png"), frame)
        self.engine.evaluate("aim('view.png')")

    def sees(self, colour=MAGENTA):
        """Wait until the screen shows the whole frame, with that colour just where the overlay is expected."""
        screen = self.engine.evaluate("[innerWidth, innerHeight]")
        scale = min(np.divide(screen, (640, 480)))
        placing = np.c_[np.eye(2) * scale, (np.add(screen, scale - 1) - np.multiply(scale, (640, 480))) / 2]
        layers = self._frame, self._area, np.full_like(self._area, 255)
        view, area, inside = (cv2.warpAffine(layer, placing, screen) for layer in layers)
        wanted, path = area > 127, self._folder.parent / "screenshot.png"

        def right():
            cv2.imwrite(str(path), shot := self.engine.screenshot())
            state, status = self.engine.evaluate("[document.body.dataset.state, document.body.innerText]")
            assert state != "failed", status
            painted = np.abs(shot - np.array(colour)).max(axis=2) < 70
            placed = (painted & wanted).sum() >= MIN_OVERLAP * (painted | wanted).sum()
            return placed and np.median(cv2.absdiff(shot, view)[(inside == 255) & ~painted]) < 8

        wait_until(right, f"the overlay; see {path}")


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    if missing := missing_programs(request.param):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {' and '.join(missing)}; .ci/run names Debian's packages")
    with open_engine(request.param) as opened:
        yield opened


@pytest.fixture
def visitor(engine, coffee, tmp_path):
    with served(tmp_path / "site") as address:
        yield Visitor(engine, coffee, tmp_path / "site", address)
        uncaught = engine.evaluate("window.uncaught")
        engine.open("about:blank")
    assert not uncaught


def test_a_picture_follows_the_print_and_goes_with_it(visitor, tmp_path):
    visitor.start(still(tmp_path / "a.png"), UPRIGHT)
    visitor.look_at_print(tilt=30, at=(40, -30), width_px=340)
    visitor.sees()
    visitor.look_at_print(tilt=20, at=(10, 0), width_px=370)
    visitor.sees()
    visitor.look_away()
    visitor.sees()


def test_a_film_plays_on_the_print(visitor, tmp_path):
    """Only a film that plays turns cyan. It then stays so, for a busy machine may miss a colour that passes."""
    pictures = [np.full((48, 64, 3), colour[::-1], np.uint8) for colour in [MAGENTA] * 5 + [CYAN] * 300]
    visitor.start(clip(tmp_path / "a.mp4", pictures), TURNED)
    visitor.look_at_print(tilt=30, at=(40, -30), width_px=340)
    visitor.sees(CYAN)


def test_a_film_with_sound_lies_on_the_print(visitor, tmp_path):
    visitor.start(film(tmp_path / "a.mp4"), TURNED)
    visitor.look_at_print(tilt=30, at=(40, -30), width_px=340)
    visitor.sees()


def test_the_print_shows_through_a_transparent_film(visitor, tmp_path):
    picture = np.full((240, 360, 4), (*MAGENTA, 255), np.uint8)
    picture[160:] = 0
    visitor.start(clip(tmp_path / "a.mov", [picture] * 10, "qtrle", "argb"), TURNED)
    visitor.look_at_print(upper_share=2 / 3, tilt=30, at=(40, -30), width_px=340)
    visitor.sees()


@pytest.mark.parametrize("setting", ["", "window.VideoFrame = undefined"], ids=["as it is", "without video frames"])
def test_a_bitmap_is_read_as_red_green_and_blue(visitor, tmp_path, setting):
    visitor.start(still(tmp_path / "a.png"), TURNED)
    read = """(async () => {
      const [{ pixelsOf }, canvas] = [await import("./page/pixels.js"), new OffscreenCanvas(3, 2)];
      Object.assign(canvas.getContext("2d"), { fillStyle: "rgb(200 100 30)" }).fillRect(0, 0, 3, 2);
      return [...(await pixelsOf(canvas.transferToImageBitmap())).data].filter((_, i) => i % 4 < 3);
    })()"""
    assert visitor.engine.evaluate(f"{setting}; {read}") == [200, 100, 30] * 6


def test_every_engine_is_driven_alike(engine):
    for screen in TURNED, (320, 568), UPRIGHT:
        engine.resize(*screen)
        assert engine.screenshot().shape[1::-1] == screen
    assert engine.evaluate("Promise.resolve({a: [1.5, 'é', null]})") == {"a": [1.5, "é", None]}
    assert engine.evaluate("undefined") is None
    with pytest.raises(ScriptError, match="on purpose"):
        engine.evaluate("Promise.reject(new Error('on purpose'))")

"""Someone with a phone, a print and the address of a site."""

import base64
import json
import threading

import cv2
import numpy as np

import recognizer
from recognizer.drawing import Canvas, Stage
from recognizer_app.web import export_site
from recognizer_app.web.serving import Server
from tests.chromium import THREE
from tests.staging import clutter, stage
from tests.web.props import MAGENTA, showing
from tools.web.chromium import wait_until

UPRIGHT, TURNED, SMALL, FRAME = (390, 844), (844, 390), (320, 450), (640, 480)
CYAN = (255, 255, 0)  # BGR.
MIN_OVERLAP = 0.9  # Intersection over union. An overlay reaches 1% beyond each edge, which alone costs 0.04.
RECORDER = """{
  [window.heard, window.uncaught] = [[], []];
  for (const kind of ["found", "lost", "tap"]) {
    addEventListener(`recognizer:${kind}`, ({ detail }) => heard.push({ kind, ...detail }));
  }
  addEventListener("error", ({ message }) => uncaught.push(message));
  addEventListener("unhandledrejection", ({ reason }) => uncaught.push(String(reason)));
  window.$ = (selector) => document.querySelector(selector);
  window.media = () => [...document.querySelectorAll("body > :is(video, audio)")].filter(({ src }) => src);
  window.playing = () => media().filter(({ paused }) => !paused);
}"""
# It shows its pictures in turn, each once the page has taken the last, so that a busy machine skips none.
CAMERA = """{
  const [lens, draw] = [document.createElement("canvas"), OffscreenCanvasRenderingContext2D.prototype.drawImage];
  let [sights, turn] = [[], 0];
  window.aim = async (pictures) => {
    sights = await Promise.all(pictures.map(async (data) => createImageBitmap(await (await fetch(data)).blob())));
    if (lens.width !== sights[0].width) Object.assign(lens, { width: sights[0].width, height: sights[0].height });
  };
  OffscreenCanvasRenderingContext2D.prototype.drawImage = function (picture, ...place) {
    if (picture.id === "camera") turn++;
    draw.call(this, picture, ...place);
  };
  setInterval(() => sights.length && lens.getContext("2d").drawImage(sights[turn % sights.length], 0, 0), 100);
  [window.streams, window.wishes] = [[], []];
  MediaDevices.prototype.getUserMedia = async ({ video }) => {
    wishes.push(video);
    if (window.refusal) throw new DOMException("", refusal);
    return streams[streams.push(lens.captureStream(10)) - 1]; // With no rate, WebKit stalls.
  };
}"""


class _Unplugged(Exception):
    pass


class Host:
    """A server that notes what it is asked for, and can hold a file back."""

    def __init__(self, folder):
        self.asked, self._folder, self._held = [], folder, {}
        self.server, self._is_unplugged = Server("127.0.0.1", 0, self._file_of), False
        self.server.handle_error = lambda *_: None

    def _file_of(self, name):
        if self._is_unplugged:
            raise _Unplugged
        self.asked.append(name)
        if name in self._held:
            self._held[name].wait()
        return self._folder / name

    def hold(self, name):
        self._held[name] = threading.Event()

    def release(self, *names):
        for name in names or self._held:
            self._held[name].set()

    def unplug(self):
        """From now on, each connection is dropped unanswered."""
        self._is_unplugged = True


class Visitor:
    def __init__(self, engine, folder, host):
        self.engine, self.scratch, self.site, self.host = engine, folder, folder / "site", host
        self.run, self.until, self.click = engine.evaluate, engine.until, engine.click
        self.project, self._frame = None, None

    def saved(self, model):
        model.save(path := self.scratch / "model.ferns")
        return str(path)

    def publish(self, *layers, **settings):
        """Export a project, as `showing` makes it. Light would tint the colours by which the tests tell."""
        self.project = showing(*layers, **{"light": False} | settings)
        has_solids = any(layer.is_3d for target in self.project.targets for layer in target.layers)
        export_site(self.project, self.site, three_js=THREE if has_solids else None)

    def open(self, screen=FRAME, query="", camera=CAMERA):
        self.engine.resize(*screen)
        self.engine.open(self.host.server.url + query)
        self.run(f"{RECORDER}{camera}; null")

    def start(self, frame, screen=FRAME, query=""):
        self.open(screen, query)
        self.aim(frame)
        self.click("#start")

    def aim(self, *frames):
        self._frame = frames[0]
        self.run(f"aim({json.dumps([_address_of(frame) for frame in frames])})")

    def look_away(self):
        self.aim(cv2.resize(clutter(), self._frame.shape[1::-1]))
        self.until("document.body.dataset.state === 'searching' && $('#stage').hidden")

    def reads(self, text, place="#status"):
        self.until(f"document.querySelector('{place}').textContent.includes({json.dumps(text)})")

    def on_screen(self, picture):
        """Return a picture of the frame's size, as the screen crops and enlarges the camera's."""
        screen, size = self.run("[innerWidth, innerHeight]"), np.array(picture.shape[1::-1])
        scale = max(screen / size)
        placing = np.c_[np.eye(2) * scale, (np.add(screen, scale - 1) - scale * size) / 2]
        return cv2.warpAffine(picture, placing, screen, borderMode=cv2.BORDER_REPLICATE)

    def screen_until(self, holds):
        """Wait until something holds of the camera's view, without the controls on it."""
        self.run("void ($('main').style.opacity = 0)")
        path = self.scratch / "screenshot.png"

        def right():
            cv2.imwrite(str(path), shot := self.engine.screenshot())
            assert self.run("document.body.dataset.state") != "failed", self.run("document.body.innerText")
            return holds(shot)

        wait_until(right, f"the right picture; see {path}")
        self.run("void ($('main').style.opacity = '')")

    def sees(self, *outlines, colour=MAGENTA, hidden=None, overlap=MIN_OVERLAP):
        """Wait until the frame fills the screen, with a colour just inside these outlines, except where hidden."""
        area = filled(self._frame, *outlines)
        wanted, view = self.on_screen(area if hidden is None else area & ~hidden) > 127, self.on_screen(self._frame)

        def right(shot):
            there = painted(shot, colour)
            is_placed = (there & wanted).sum() >= overlap * (there | wanted).sum()
            return is_placed and np.median(cv2.absdiff(shot, view)[~there]) < 8

        self.screen_until(right)

    def video(self):
        """Return the frame as a video of the project shows it."""
        tracker = recognizer.Tracker(self.project.models)
        with Stage(self.project) as layers:
            for _ in range(8):
                canvas = Canvas(self._frame)
                canvas.stage(tracker.update(self._frame), layers)
        cv2.imwrite(str(self.scratch / "video.png"), canvas.image)
        return canvas.image

    def sees_the_video(self):
        video = self.video()
        covered = (cv2.absdiff(video, self._frame).max(axis=2) > 30).sum()
        assert covered > 5_000

        def alike(shot):
            wrong = np.uint8(cv2.absdiff(shot, video).max(axis=2) > 48)
            return cv2.erode(wrong, np.ones((4, 4))).sum() < 0.005 * covered  # Edges differ, as the bleeds do.

        self.screen_until(alike)


def _address_of(frame):
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", frame)[1]).decode()


def painted(picture, colour=MAGENTA):
    return np.abs(picture - np.array(colour)).max(axis=2) < 70


def filled(frame, *outlines):
    area = np.zeros(frame.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(area, [np.rint(outline).astype(np.int32)], 255)
    return area


class Shot:
    """A frame with the coffee's print in it."""

    def __init__(self, *, upright=False, **view):
        self._scene, self._upright = stage("coffee", **{"tilt": 30, "width_px": 260} | view), upright
        self.frame = cv2.rotate(self._scene.frame, cv2.ROTATE_90_CLOCKWISE) if upright else self._scene.frame

    def outline(self, left=0.0, top=0.0, width=1.0, height=1.0):
        """Return where a box on the print lies."""
        square = np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]]) * (width, height) + (left, top)
        xy = cv2.perspectiveTransform(square * (600.0, 400.0) - 0.5, self._scene.homography)[0]
        return np.c_[479 - xy[:, 1], xy[:, 0]] if self._upright else xy


def pair(*, coffee=True, astronaut=True):
    """Return a frame with the coffee's print on the left and the astronaut's on the right."""
    frame = stage("coffee", at=(-150, 0), width_px=260).frame if coffee else clutter()
    return stage("astronaut", at=(150, 0), width_px=220, background=frame).frame if astronaut else frame

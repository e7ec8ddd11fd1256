"""The three.js helper and the A-Frame components, by their examples, with a camera that shows a known pose."""

import itertools
import json
import re
import shutil

import cv2
import numpy as np
import pytest

from recognizer import Collection, Project, Target, load
from recognizer_app.streams.three import THREE_URL
from recognizer_app.web import export_site, served
from recognizer_app.web.index import INDEX_NAME, SUFFIX, write_index
from tests.artwork import BOX_M
from tests.chromium import THREE, needs_three, new_tab
from tests.staging import clutter, stage
from tests.test_docs import ROOT
from tests.tracking import test_solids as solids
from tools.scenes import intrinsics
from tools.web.chromium import ScriptError, wait_until

AFRAME = THREE.with_name("aframe")
UPRIGHT, WIDE = (390, 700), (800, 380)
BLOCK = np.array(list(itertools.product((-0.25, 0.25), (-0.15, 0.15), (0, 0.2))))  # The examples', in widths.
CAMERA = """
const lens = document.createElement("canvas");
window.aim = async (address) => {
  window.sight = await createImageBitmap(await (await fetch(address)).blob());
  Object.assign(lens, { width: sight.width, height: sight.height });
};
setInterval(() => window.sight && lens.getContext("2d").drawImage(sight, 0, 0), 100);
window.streams = [];
if (location.host) navigator.mediaDevices.getUserMedia = async () => {
  if (window.refusing) throw new DOMException("Permission denied", "NotAllowedError");
  return streams[streams.push(lens.captureStream()) - 1];
};
window.isFilming = () => streams.some((stream) => stream.active);
window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 100); // There is no GPU here.
window.cancelAnimationFrame = clearTimeout;
"""
needs_aframe = pytest.mark.skipif(not AFRAME.is_dir(), reason="needs A-Frame's bundle, which .ci/run fetches")
EXAMPLES = [pytest.param("three", marks=needs_three), pytest.param("a-frame", marks=needs_aframe)]
CONTROLS = {"three": "view", "a-frame": "document.querySelector('a-scene').components.recognizer"}


class Visit:
    """A page in an exported site, whose targets are the coffee and the astronaut."""

    def __init__(self, tab, folder, address):
        self.tab, self.folder, self._address = tab, folder, address
        self.run = tab.evaluate

    def example(self, name, *edits, screen=UPRIGHT):
        page = (ROOT / "examples" / name / "index.html").read_text("utf-8")
        page = re.sub(r"https://[\w./]+/aframe@[\d.]+/", "./aframe/", page.replace(THREE_URL, "./three/"))
        for old, new in edits:
            assert old in page
            page = page.replace(old, new)
        self.open(page.replace("const view =", "const view = window.view ="), screen)

    def open(self, page, screen=UPRIGHT):
        (self.folder / "index.html").write_text(page, "utf-8")
        self.tab.resize(*screen, mobile=True)
        self.tab.call("Page.navigate", url=self._address)
        self.until("location.protocol + document.readyState === 'http:complete'")

    def aim(self, frame):
        cv2.imwrite(str(self.folder / "view.png"), frame)
        self.run("aim('view.png')")

    def until(self, expression):
        wait_until(lambda: self.run(expression), expression)

    def shows(self, frame, area, room, least_overlap=0.94):
        """Wait until the frame fills a room (left, top, width, height) of the screen, with magenta on an area of it."""
        left, top, *size = room
        scale = max(np.divide(size, frame.shape[1::-1]))
        placing = np.c_[np.eye(2) * scale, (np.add(size, scale - 1) - scale * np.array(frame.shape[1::-1])) / 2]
        view, wanted = cv2.warpAffine(frame, placing, size), cv2.warpAffine(area, placing, size) > 127

        def is_right():
            cv2.imwrite(str(self.folder.parent / "screenshot.png"), shot := self.tab.screenshot())
            shot = shot[top : top + size[1], left : left + size[0]]
            painted = shot[..., ::2].min(axis=2).astype(int) - shot[..., 1] > 70
            overlap = (painted & wanted).sum() / (painted | wanted).sum()
            return overlap > least_overlap and cv2.absdiff(shot, view)[~painted].mean() < 10

        wait_until(is_right, f"the block; see {self.folder.parent / 'screenshot.png'}")


@pytest.fixture(scope="module")
def tab():
    with new_tab() as opened:
        opened.call("Page.enable")
        opened.call("Page.addScriptToEvaluateOnNewDocument", source=CAMERA)
        yield opened


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anchors") / "site"
    export_site(Project(targets=[Target(model="coffee"), Target(model="astronaut")]), folder)
    for library, part in (THREE, "build"), (AFRAME, "dist"):
        if library.is_dir():
            shutil.copytree(library / part, folder / library.name / part)
    return folder


@pytest.fixture
def visit(tab, site):
    with served(site) as address:
        yield Visit(tab, site, address)
        tab.call("Page.navigate", url="about:blank")
    uncaught, tab.exceptions = tab.exceptions, []
    assert not uncaught


def area_of(points, rotation, translation):
    """Return where a convex body lies in a frame. Its points have an anchor's axes: y up, and z out of the print."""
    xyz = (points * [1, -1, -1] @ rotation.T + translation) @ intrinsics().T
    hull = cv2.convexHull(np.rint(16 * xyz[:, :2] / xyz[:, 2:]).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), hull, 255, shift=4)


def block_on(name):
    scene = stage(name, tilt=35, at=(20, -30), width_px=300)
    return scene.frame, area_of(BLOCK, scene.rotation, scene.translation)


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_stands_its_block_on_the_print_and_can_stop_and_start(visit, example):
    frame, area = block_on("coffee")
    visit.example(example)
    visit.aim(frame)
    visit.tab.wait_for("Found coffee")
    visit.shows(frame, area, (0, 0, *UPRIGHT))
    visit.tab.resize(*WIDE, mobile=True)
    visit.shows(frame, area, (0, 0, *WIDE))

    visit.aim(clutter())
    visit.tab.wait_for("Lost coffee")
    visit.aim(frame)
    visit.tab.wait_for("Found coffee")
    status = "document.getElementById('status').textContent"
    assert visit.run(f"{CONTROLS[example]}.stop(), [isFilming(), {status}]") == [False, "Lost coffee"]
    visit.run(f"Promise.all([{CONTROLS[example]}.start(), {CONTROLS[example]}.start()])")
    visit.shows(frame, area, (0, 0, *WIDE))
    assert visit.run(f"[streams.length, {status}]") == [2, "Found coffee"]


@needs_three
def test_three_fills_a_container_and_takes_files_and_names_and_a_camera_that_has_moved(visit):
    frame, area = block_on("astronaut")
    room = '<div id="room" style="margin: 50px 20px; width: 300px; height: 420px; background: white"></div>'
    visit.example(
        "three",
        ("<p id", f'<body style="margin: 0; display: flow-root">{room}<p id'),
        ('targets: "./"', 'container: room, targets: ["targets/coffee.ferns", "targets/astronaut.ferns"]'),
        ("view.anchor(0);", 'view.anchor("astronaut"); view.camera.position.y = view.camera.rotation.x = 1;'),
    )
    visit.aim(frame)
    visit.shows(frame, area, (20, 50, 300, 420))
    assert visit.run("[view.anchor(0).visible, view.anchor('astronaut').children.length]") == [False, 1]
    assert visit.run("view.dispose(), [isFilming(), room.children.length]") == [False, 0]


@needs_aframe
def test_a_frame_takes_files_and_names_and_its_usual_camera_and_waits_to_be_started(visit):
    frame, area = block_on("astronaut")
    visit.example(
        "a-frame",
        ('"targets: ./"', '"targets: targets/coffee.ferns, targets/astronaut.ferns; autoStart: false"'),
        ('<a-camera look-controls="enabled: false" wasd-controls="enabled: false"></a-camera>', ""),
        ('"index: 0"', '"name: astronaut"'),
    )
    visit.aim(frame)
    visit.until("document.querySelector('a-scene').renderStarted")
    assert visit.run("streams.length") == 0
    visit.run(f"{CONTROLS['a-frame']}.start()")
    visit.shows(frame, area, (0, 0, *UPRIGHT))
    visit.run("document.querySelector('a-scene').remove()")
    assert not visit.run("isFilming()")


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("name", ["can", "box"])
def test_a_solid_has_its_anchor_at_its_centre_and_hides_what_is_behind_it(visit, example, name):
    """The block becomes a plate behind the solid, which shows on both sides of it."""
    solids.model(name).save(visit.folder / "solid.ferns")
    if name == "can":
        shot, width, turn = solids.round_shot(20), solids.CAN[0], np.linspace(0, 2 * np.pi, 90)
        body = np.vstack([np.c_[np.cos(turn) / 2, turn * 0 + y, np.sin(turn) / 2] for y in (-0.66, 0.66)])
    else:
        shot, width = solids.box_shot(20), BOX_M[0]
        body = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * BOX_M / width
    pose = shot.pose.rotation, shot.pose.translation / width
    plate = np.array(list(itertools.product((-1.5, 1.5), (-0.4, 0.4), (-0.7, -0.6))))
    edits = {
        "three": [('"./" }', '"solid.ferns" }'), ("0.5, 0.3, 0.2", "3, 0.8, 0.1"), ("z = 0.1", "z = -0.65")],
        "a-frame": [
            ('"targets: ./"', '"targets: solid.ferns"'),
            ('"0.5" height="0.3" depth="0.2" position="0 0 0.1"', '"3" height="0.8" depth="0.1" position="0 0 -0.65"'),
        ],
    }
    visit.example(example, *edits[example], screen=(640, 480))
    visit.aim(shot.frame)
    # A can leaves the focal length at its guess, which is 8% short here. That tells on what lies far behind it.
    visit.shows(shot.frame, area_of(plate, *pose) & ~area_of(body, *pose), (0, 0, 640, 480), 0.9)


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_refused_camera_is_reported_and_may_be_asked_for_again(visit, example):
    visit.example(example, ("<title>", "<script>refusing = true</script><title>"))
    visit.tab.wait_for("Permission denied")
    visit.aim(block_on("coffee")[0])
    visit.run(f"refusing = false, {CONTROLS[example]}.start()")
    visit.tab.wait_for("Found coffee")


@needs_three
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("anchor(0)", 'anchor("tea")'), 'no target "tea" among the 2: 0 is "coffee", 1 is "astronaut"'),
        (("anchor(0)", "anchor(2)"), "no target 2"),
        (('"./" }', '"nowhere" }'), "nowhere/site.json"),
        (('"./" }', '"none.ferns" }'), "none.ferns"),
        (('"./" }', "[] }"), "expected `targets`"),
        (('"./" }', '"./", smoothing: "firm" }'), "unknown smoothing firm"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_camera_off(visit, edit, words):
    visit.example("three", edit, ("view.start()", "Promise.resolve()"))
    visit.aim(clutter())
    with pytest.raises(ScriptError, match=re.escape(words)):
        visit.run("view.start()")
    visit.until("!isFilming()")


@needs_three
def test_a_missing_file_costs_one_target_and_a_camera_that_is_taken_away_is_an_event(visit):
    listen = 'window.errors = []; view.addEventListener("error", ({ message }) => errors.push(message)); view.start()'
    files = '["none.ferns", "targets/coffee.ferns"] }'
    visit.example("three", ('"./" }', files), ("anchor(0)", "anchor(1)"), ("view.start()", listen))
    visit.aim(block_on("coffee")[0])
    visit.tab.wait_for("Found coffee")
    assert ["none.ferns" in error for error in visit.run("errors")] == [True]
    visit.run("streams[0].getTracks()[0].dispatchEvent(new Event('ended'))")
    visit.tab.wait_for("Lost coffee")
    assert visit.run("[errors.length, isFilming()]") == [2, False]


@needs_three
def test_a_site_with_an_index_in_another_folder_and_a_tab_that_is_left(visit):
    (other := visit.folder / "other").mkdir()
    write_index(Collection([load("coffee"), load("astronaut")]), ["0" + SUFFIX, "1" + SUFFIX], other / INDEX_NAME)
    targets = [{"name": "coffee"}, {"name": "astronaut"}]
    (other / "site.json").write_text(json.dumps({"version": 2, "index": INDEX_NAME, "targets": targets}))
    visit.example("three", ('"./" }', '"other" }'), ("anchor(0)", "anchor(1)"))
    visit.aim(block_on("astronaut")[0])
    for hidden, status in ("false", "Found astronaut"), ("true", "Lost astronaut"), ("false", "Found astronaut"):
        visit.run(f"void Object.defineProperty(document, 'hidden', {{value: {hidden}, configurable: true}})")
        visit.run("document.dispatchEvent(new Event('visibilitychange'))")
        visit.tab.wait_for(status)
        assert visit.run("isFilming()") == (hidden == "false")


@needs_aframe
def test_a_frame_lets_targets_come_and_go_and_change_while_it_runs(visit):
    visit.example("a-frame")
    visit.aim(block_on("astronaut")[0])
    visit.run(f"{CONTROLS['a-frame']}.start()")
    visit.run("window.entity = document.querySelector('[recognizer-target]'), null")
    visit.run("entity.setAttribute('recognizer-target', 'name', 'tea')")
    visit.tab.wait_for('there is no target "tea"')
    visit.run("entity.setAttribute('recognizer-target', 'name', 'astronaut')")
    visit.tab.wait_for("Found astronaut")
    visit.run("entity.removeAttribute('recognizer-target')")
    visit.tab.wait_for("Lost astronaut")
    visit.run("""entity.insertAdjacentHTML('afterend', '<a-entity recognizer-target="index: 1"></a-entity>')""")
    visit.tab.wait_for("Found astronaut")

"""The three.js page, in headless Chromium."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognizer_app.streams import WebSocketStream, frame_record
from recognizer_app.streams.three import THREE_VERSION
from tests.chromium import THREE, needs_three, new_tab
from tests.sources.stand_in import wait_until

pytestmark = needs_three


@pytest.fixture
def tab():
    with new_tab() as tab:
        yield tab


def changed(screenshot, image):
    mask = np.abs(cv2.blur(screenshot, (3, 3)).astype(int) - cv2.blur(image, (3, 3))).max(axis=2) > 30
    mask[:50] = False  # The status line.
    return mask


def test_the_page_stands_an_object_on_the_target_and_follows_the_stream(scene, tab, tmp_path):
    frame, sighting, camera = scene
    name = "<img src=x onerror=alert(1)> café"
    seen, unseen = frame_record(frame, [replace(sighting, name=name)], camera), frame_record(frame, [], camera)
    labels = "[...document.querySelectorAll('.label:not([hidden])')].map((label) => label.textContent)"
    assert json.loads((THREE / "package.json").read_text("utf-8"))["version"] == THREE_VERSION

    with WebSocketStream(0, three_js=THREE / "build") as stream:
        tab.call("Page.navigate", url=stream.url)
        tab.wait_for("Tracking", lambda: stream.send(seen, frame.image))
        tracking = tab.screenshot()
        cv2.imwrite(str(tmp_path / "page.png"), tracking)
        assert (tab.evaluate(labels), tab.evaluate("document.images.length")) == ([name], 0)

        copies = frame_record(frame, [replace(sighting, id=1), replace(sighting, id=2)], camera)
        wait_until(lambda: stream.send(copies, frame.image) or tab.evaluate(labels) == ["coffee", "coffee"], 60)
        unseen["events"] = [{"kind": "lost", "name": "coffee", "id": number, "time": 0} for number in range(3)]

        tab.wait_for("Searching", lambda: stream.send(unseen, frame.image))
        assert changed(tab.screenshot(), frame.image).mean() < 0.002
        assert tab.evaluate("document.querySelectorAll('.label').length") == 0
    tab.wait_for("Not connected")
    with WebSocketStream(stream.port) as restarted:
        tab.wait_for("Tracking", lambda: restarted.send(seen, frame.image))
    assert tab.exceptions == []

    for x, y in np.rint((sighting.outline + np.roll(sighting.outline, 1, axis=0)) / 2).astype(int)[[0, 2]]:
        np.testing.assert_allclose(tracking[y, x], (40, 190, 255), atol=40)  # The outline's sides.

    # The gem of page.js, projected here by the library: z is out of the print there, and into it here.
    tips = np.array([[0.2, 0, 0], [0, 0.2, 0], [0, 0, 0.3]])
    gem = (np.vstack([tips, -tips]) - (0, 0, 0.36)) * min(sighting.size)
    outline = cv2.convexHull(np.rint(camera.project(sighting.smoothed_pose.apply(gem))).astype(np.int32))
    expected = cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), outline, 1) > 0
    green = cv2.inRange(cv2.cvtColor(tracking, cv2.COLOR_BGR2HSV), (72, 120, 30), (88, 255, 255)) > 0
    assert (green & expected).sum() / (green | expected).sum() > 0.88

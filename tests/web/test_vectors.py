"""Both runtimes pass the test vectors of docs/file-formats.md."""

import json

import numpy as np
import pytest

import recognizer
from tests.web.plain_reader import Reader
from tools.web.vectors import FOLDER, FRAME, MODEL, VECTORS, crc32, digest, rounded, stages, unpacked

EXPECTED = json.loads(VECTORS.read_text())
STAGES = """async (address, frame, perCell) => {
  const files = ["looks", "filters", "corners", "describe", "pattern"].map((name) => `./runtime/features/${name}.js`);
  const f = Object.assign({}, ...(await Promise.all(files.map((file) => import(file)))));
  const [{ pattern, store }, pyramid] = [await load(address), new f.Pyramid(await frameOf(frame))];
  const rows = (values, n) => Array.from({ length: values.length / n }, (_, i) => [...values.slice(i * n, i * n + n)]);
  const grey = pyramid.level(0);
  const found = { grey: rows(grey.data, grey.width), halved: rows(pyramid.level(1).data, pyramid.level(1).width) };
  const upright = new f.Pattern(pattern.turnedPoints.slice(0, 2 * pattern.points), pattern.pairs, pattern.ferns, true);
  for (const [name, tests] of [["turned", pattern], ["upright", upright]]) {
    const smoothed = f.smooth(grey, pyramid.buffers.words("smoothed", grey.width, grey.height), tests.upright);
    const xy = f.findCorners(smoothed, f.marginFor(tests), perCell, pyramid.buffers);
    const { angles, leaves } = f.describe(smoothed, xy, tests);
    const { best, scores } = store.predict(leaves);
    found[name] = {
      smoothed: rows(smoothed.data, grey.width), margin: f.marginFor(tests), corners: rows(xy, 2), angles: [...angles],
      leaves: rows(leaves, tests.ferns), keypoints: [...best], sums: [...scores],
    };
  }
  return found;
}"""
UNPACKED = """async (address) => {
  const { picture, printSize, keypoints: [{ u, v, scale, angle }], store, mask } = await load(address);
  const classes = Array.from(store.entries, (entry) => entry >> 8);
  return [[picture.width, picture.height], printSize, [u, v, scale, angle], classes, mask && [...mask.data]];
}"""


def check_sighting(sighting):
    np.testing.assert_allclose(sighting["corners"], EXPECTED["sighting"]["corners"], atol=0.5)
    np.testing.assert_allclose(sighting["pose"]["translation"], EXPECTED["sighting"]["translation"], atol=0.003)


@pytest.mark.parametrize("name", ["version-1.ferns", "version-2.ferns"])
def test_every_reader_unpacks_the_same(browser, name):
    path, expected = FOLDER / name, EXPECTED["files"][name]
    assert unpacked(recognizer.load(path)) == Reader(path).unpacked() == expected
    size, print_size, keypoint, classes, mask = browser.run(UNPACKED, browser.file(path.read_bytes()))
    found = [size, rounded(print_size), rounded(keypoint), crc32(classes, "<u2"), mask and crc32(mask, "u1")]
    assert found == list(expected.values())


def test_a_reader_that_knows_only_the_page_passes():
    assert Reader(MODEL).stages(FRAME, EXPECTED["stages"]["per_cell"]) == EXPECTED["stages"]


def test_python_passes():
    model, frame = recognizer.load(MODEL), recognizer.read_picture(FRAME)
    assert stages(model, frame) == EXPECTED["stages"]
    check_sighting(recognizer.Tracker([model]).update(frame)[0].to_dict())


def test_the_browser_passes(browser):
    frame, per_cell = recognizer.read_picture(FRAME), EXPECTED["stages"]["per_cell"]
    found = browser.run(STAGES, browser.file(MODEL.read_bytes()), browser.frame(frame), per_cell)
    found |= {"per_cell": per_cell, "grey": digest(found["grey"], "u1"), "halved": digest(found["halved"], "u1")}
    for name in "turned", "upright":
        found[name]["smoothed"] = digest(found[name]["smoothed"], "<u2")
    assert found == EXPECTED["stages"]
    check_sighting(browser.finder("Tracker", [recognizer.load(MODEL)])(frame)[0])

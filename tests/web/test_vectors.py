"""Both runtimes pass the test vectors of docs/reference/file-formats.md."""

import json

import numpy as np
import pytest

import recognizer
from tests.web.plain_reader import Reader
from tools.web.vectors import FOLDER, FRAME, MODEL, VECTORS, crc32, digest, rounded, stages, unpacked

EXPECTED = json.loads(VECTORS.read_text())
STAGES = """async (address, frame, cornersPerCell) => {
  const files = ["features/pyramid", "features/pattern", "tracking/search/matching", "kernels"];
  const f = Object.assign({}, ...(await Promise.all(files.map((file) => import(`./runtime/${file}.js`)))));
  const [{ pattern, ferns }, pyramid] = [await load(address), f.pyramidOf(await frameOf(frame))];
  const rows = (values, n) => Array.from({ length: values.length / n }, (_, i) => [...values.slice(i * n, i * n + n)]);
  const [{ width, height }, { points, pairs }] = [pyramid, pattern.tests];
  const unturned = Int8Array.from(points.data.slice(0, 2 * points.shape[1]));
  const upright = new f.Pattern(unturned, pairs.data.slice(), pattern.ferns, true);
  const [found, view] = [{}, { level: 0, cornersPerCell, squeeze: 1, direction: 0 }];
  for (const [name, each] of [["turned", pattern], ["upright", upright]]) {
    const pool = new f.Pool(each, [{ views: [view, { ...view, level: 1, squeeze: 2 }] }], pyramid, 0);
    pool.add(pyramid, view, []);
    const [{ count, room, corners }, votes] = [pool, pool.votes(name).rows];
    f.classify(ferns, corners.leaves, corners.live, 0, count, votes);
    const leaves = rows(corners.leaves.data, room);
    found[name] = {
      smoothed: rows(corners.smoothed.data, width), margin: each.tests.margin,
      corners: rows(corners.xy.data, 2).slice(0, count), angles: [...corners.angles.data.slice(0, count)],
      leaves: rows(votes.data, 2).map((_, i) => leaves.map((fern) => fern[i])),
      keypoints: rows(votes.data, 2).map(([keypoint]) => keypoint), sums: rows(votes.data, 2).map(([, sum]) => sum),
    };
    pool.add(pyramid, { ...view, level: 1 }, []);
  }
  const [levels, half] = [pyramid.pixels.data, Math.ceil(width / 2)];
  const halved = rows(levels.slice(width * height), half).slice(0, Math.ceil(height / 2));
  return { ...found, grey: rows(levels, width).slice(0, height), halved };
}"""
UNPACKED = """async (address) => {
  const { picture, printSize, keypoints, ferns, mask } = await load(address);
  const first = [...keypoints.data.slice(0, 4)];
  return [[picture.width, picture.height], printSize, first, [...ferns.classes.data], mask && [...mask.data]];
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

"""What differs between the browsers' engines, and between their drivers."""

import pytest

from tests.web.page.visitor import SMALL, TURNED, UPRIGHT
from tools.web.chromium import ScriptError


@pytest.mark.parametrize("setting", ["", "window.VideoFrame = undefined"], ids=["as it is", "without video frames"])
def test_a_bitmap_is_read_as_red_green_and_blue(anyone, setting):
    anyone.publish()
    anyone.open()
    read = """(async () => {
      const [{ pixelsOf }, canvas] = [await import("./page/pixels.js"), new OffscreenCanvas(3, 2)];
      Object.assign(canvas.getContext("2d"), { fillStyle: "rgb(200 100 30)" }).fillRect(0, 0, 3, 2);
      return [...(await pixelsOf(canvas.transferToImageBitmap())).data].filter((_, i) => i % 4 < 3);
    })()"""
    assert anyone.run(f"{setting}; {read}") == [200, 100, 30] * 6


def test_every_engine_is_driven_alike(anyone):
    engine = anyone.engine
    for screen in TURNED, SMALL, UPRIGHT:
        engine.resize(*screen)
        assert engine.screenshot().shape[1::-1] == screen
    assert engine.evaluate("Promise.resolve({a: [1.5, 'é', null]})") == {"a": [1.5, "é", None]}
    assert engine.evaluate("undefined") is None
    with pytest.raises(ScriptError, match="on purpose"):
        engine.evaluate("Promise.reject(new Error('on purpose'))")

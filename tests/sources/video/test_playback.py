import base64

import numpy as np
import pytest

from recognizer.sources import Recorder, open_source
from tests.chromium import new_tab
from tests.sources.clips import beeps, write_clip

PLAY = """(async (url) => {
  const video = Object.assign(document.createElement("video"), { src: url, muted: true });
  await video.play();
  await new Promise((resolve) => (video.onended = resolve));
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(video, 0, 0, 1, 1);
  const [r, g, b] = context.getImageData(0, 0, 1, 1).data;
  return { seconds: video.duration, bgr: [b, g, r], heard: video.webkitAudioDecodedByteCount > 0 };
})"""


def test_chromium_plays_a_copy_with_its_sound_and_in_the_sources_colours(tmp_path):
    images = [np.full((96, 128, 3), (40, 170, 220), np.uint8)] * 10
    tags = {"colorspace": 1, "color_primaries": 1, "color_trc": 1}
    clip = write_clip(tmp_path / "clip.mp4", images, sound=("aac", beeps(0.5, [0.1])), **tags)
    with open_source(clip) as source, Recorder(tmp_path / "copy.mp4", source.fps, source=source) as recorder:
        for frame in source:
            recorder.write(frame.image, frame.time_s)

    with new_tab() as tab:
        original, copy = (
            tab.evaluate(f"{PLAY}('data:video/mp4;base64,{base64.b64encode(path.read_bytes()).decode()}')")
            for path in (clip, recorder.path)
        )

    assert (copy["heard"], copy["seconds"]) == (True, pytest.approx(0.5, abs=0.05))
    np.testing.assert_allclose(copy["bgr"], original["bgr"], atol=2)
    np.testing.assert_allclose(copy["bgr"], (40, 170, 220), atol=15)

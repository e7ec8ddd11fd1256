"""A photo or a short film of the screen."""

import base64
import io

import av
import cv2
import numpy as np
import pytest

from recognizer import Layer, Target
from tests.chromium import needs_three
from tests.web.page.visitor import UPRIGHT, Shot, filled, painted
from tests.web.props import guide, solid, still

SAVED = """fetch($('#save').href).then((response) => response.blob()).then((blob) => new Promise((resolve) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split("base64,")[1]) });
  reader.readAsDataURL(blob);
}))"""
CAN_RECORD = """try {
  const canvas = document.createElement("canvas");
  canvas.getContext("2d");
  !new MediaRecorder(canvas.captureStream()).start();
} catch {}"""
NOTES = "new MutationObserver(() => heard.push($('#note').textContent)).observe($('#note'), { childList: true })"
FRAMES = """(async () => {
  for (let n = 0; n < 15; n++) await new Promise((go) => $("#camera").requestVideoFrameCallback(go));
})()"""
SHARING = "Object.assign(navigator, { canShare: () => true, share: async ({ files }) => (window.shared = files) }); 0"


def saved(visitor):
    visitor.until("$('#review').open")
    return base64.b64decode(visitor.run(SAVED))


def record(visitor):
    """Return a film of fifteen of the camera's frames."""
    visitor.click("#record")
    visitor.until("$('#record').classList.contains('on')")
    visitor.run(FRAMES)
    visitor.click("#record")
    return av.open(io.BytesIO(saved(visitor)))


def check(picture, visitor, frame, *outlines):
    wanted = visitor.on_screen(filled(frame, *outlines)) > 127
    picture = cv2.resize(picture, wanted.shape[::-1])
    assert (painted(picture) & wanted).sum() > 0.85 * (painted(picture) | wanted).sum()
    assert np.median(cv2.absdiff(picture, visitor.on_screen(frame))[~wanted]) < 10


@needs_three
def test_a_photo_has_the_screens_picture_with_its_layers_and_can_be_shared(anyone, tmp_path):
    anyone.publish(
        Layer(file=still(tmp_path / "a.png"), box=(0, 0, 0.5, 1)),
        Layer(file=solid(tmp_path / "a.glb"), box=(0.5, 0, 0.5, 1)),
    )
    anyone.start((shot := Shot(upright=True)).frame, UPRIGHT)
    outlines = shot.outline(0, 0, 0.5, 1), shot.outline(0.55, 0.2, 0.4, 0.6)
    anyone.sees(*outlines)
    anyone.run(SHARING)
    anyone.click("#photo")
    check(cv2.imdecode(np.frombuffer(saved(anyone), np.uint8), cv2.IMREAD_COLOR), anyone, shot.frame, *outlines)
    anyone.click("#share")
    assert anyone.run("shared.map(({ name, type }) => [name === $('#save').download, name.slice(-4), type])") == [
        [True, ".jpg", "image/jpeg"]
    ]
    anyone.click("#review button")
    anyone.until("!$('#review').open")
    anyone.sees(*outlines)


def test_a_film_has_the_layers(anyone, tmp_path):
    anyone.publish(still(tmp_path / "a.png"))
    anyone.start((shot := Shot(upright=True)).frame, UPRIGHT)
    anyone.sees(shot.outline())
    if not anyone.run(CAN_RECORD):  # WebKitGTK cannot without further plugins of GStreamer's.
        anyone.run(NOTES)
        anyone.click("#record")
        anyone.until("heard.includes('That could not be recorded.')")
        pytest.skip("this browser cannot record, and the page says so")
    with record(anyone) as film:
        pictures = [frame.to_ndarray(format="bgr24") for frame in film.decode(video=0)]
    assert len(pictures) > 1
    check(pictures[-1], anyone, shot.frame, shot.outline())


def test_a_film_has_the_soundtrack_which_rests_while_the_film_is_shown(visitor, tmp_path):
    visitor.publish(models=[Target(model="coffee", sound=guide(tmp_path / "a.wav", seconds=100))])
    visitor.start(Shot().frame)
    visitor.until("$('audio').currentTime")
    with record(visitor) as film:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in film.decode(audio=0)])
        rate = film.streams.audio[0].rate
    assert abs(np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound) - 440) < 15
    visitor.until("$('audio').paused")


def test_a_recorded_film_is_silent_after_stop_and_behind_another_tab(visitor, tmp_path):
    visitor.publish(models=[Target(model="coffee", sound=guide(tmp_path / "a.wav", seconds=100))])
    visitor.start(Shot().frame)
    visitor.until("$('audio').currentTime")
    visitor.click("#record")
    visitor.until("$('#record').classList.contains('on')")
    visitor.run(FRAMES)
    visitor.click("#stop")
    visitor.until("$('#taken video')?.readyState")
    assert visitor.run("[$('#taken video').autoplay, $('#taken video').paused]") == [False, True]
    visitor.tab.call("Runtime.evaluate", expression="$('#taken video').play()", userGesture=True, awaitPromise=True)
    other = visitor.tab.call("Target.createTarget", url="about:blank")
    visitor.until("document.hidden")
    is_paused = visitor.run("$('#taken video').paused")
    visitor.tab.call("Target.closeTarget", **other)
    visitor.tab.call("Page.bringToFront")
    assert is_paused

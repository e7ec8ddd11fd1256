"""Starting, stopping, choosing and losing the camera."""

import json

import cv2
import pytest

from tests.staging import clutter
from tests.web.page.visitor import SMALL, UPRIGHT, Shot
from tests.web.props import film, still

SPY = """{
  window.streams = [];
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wishes) => streams[streams.push(await open(wishes)) - 1];
}"""
# Without a wish for one of them, the first is opened.
LENSES = """(labels) => {
  const open = MediaDevices.prototype.getUserMedia;
  MediaDevices.prototype.enumerateDevices = async () =>
    labels.map((label) => ({ label, deviceId: label, kind: "videoinput" }));
  MediaDevices.prototype.getUserMedia = async (wishes) => {
    if (streams.some(({ active }) => active)) throw new DOMException("", "NotReadableError");
    if (wishes.video.deviceId?.exact === "depth") throw new DOMException("", "NotReadableError");
    const [stream, label] = [await open(wishes), wishes.video.deviceId?.exact ?? labels[0]];
    Object.defineProperty(stream.getTracks()[0], "label", { value: label }).getSettings = () => ({ deviceId: label });
    return stream;
  };
}"""
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
ANDROID = (
    "Mozilla/5.0 (Linux; Android 14; K{}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Mobile Safari/537.36"
)
MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/17.5 Safari/605.1.15"


def load(camera_file, frame):
    header = f"YUV4MPEG2 W{frame.shape[1]} H{len(frame)} F10:1 Ip A1:1 C420jpeg\nFRAME\n"
    camera_file.write_bytes(header.encode() + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())


def test_stop_and_back_each_turn_the_camera_off(anyone):
    anyone.publish()
    anyone.open(UPRIGHT)
    anyone.aim(Shot(upright=True).frame)
    anyone.until("!$('#start').hidden")
    assert anyone.run("streams.length") == 0
    for stop in lambda: anyone.click("#stop"), lambda: anyone.run("history.back()"):
        anyone.click("#start")
        anyone.reads("Picture found")
        stop()
        anyone.until("document.body.dataset.state === 'closed' && !history.state")
        assert anyone.run("streams.every((stream) => stream.getTracks()[0].readyState === 'ended')")
    assert anyone.run("wishes.map(({ facingMode }) => facingMode)") == ["environment"] * 2
    assert anyone.run("heard.map(({ kind }) => kind)") == ["found", "lost"] * 2


@pytest.mark.parametrize(
    "labels",
    [
        ["camera2 2, facing back", "camera2 0, facing back", "camera2 1, facing front"],
        ["Back Ultra Wide Camera", "Back Camera", "Front Camera"],
    ],
    ids=["Android", "iPhone"],
)
def test_the_main_lens_is_preferred_and_another_can_be_chosen(visitor, labels):
    visitor.publish()
    visitor.open()
    visitor.run(f"({LENSES})({json.dumps(labels)})")
    visitor.aim(clutter())
    visitor.click("#start")
    for label in *labels[1:], labels[0]:
        visitor.until(f"$('#camera').srcObject?.getTracks()[0].label === '{label}'")
        visitor.click("#switch")


def test_a_lens_that_will_not_open_does_not_bar_the_way_to_the_next(visitor):
    visitor.publish()
    visitor.open()
    visitor.run(f"({LENSES})(['back', 'depth', 'front'])")
    visitor.aim(clutter())
    visitor.click("#start")
    for opened in 1, 2:
        visitor.until(f"streams.length === {opened} && $('#camera').srcObject")
        visitor.click("#switch")
    visitor.until("streams.length === 3")
    assert visitor.run("streams.map((stream) => stream.getTracks()[0].label)") == ["back", "back", "front"]


def test_stop_does_not_wait_for_the_history(visitor):
    visitor.publish()
    visitor.start(Shot().frame)
    visitor.reads("Picture found")
    visitor.run("history.back = () => {}; null")  # In a frame, the last entry may be the outer page's.
    visitor.click("#stop")
    assert visitor.run("[streams[0].active, document.activeElement.id]") == [False, "start"]


def test_a_blocked_camera_can_be_tried_again_and_is_off_behind_another_tab(visitor, camera_file, tmp_path):
    visitor.publish(film(tmp_path / "a.mp4"))
    load(camera_file, Shot(upright=True).frame)
    visitor.tab.call("Browser.setPermission", permission={"name": "camera"}, setting="denied")
    visitor.open(UPRIGHT, camera=SPY)
    visitor.click("#start")
    visitor.reads("The camera is blocked")
    visitor.reads("Allow Camera for this site", "#steps")
    visitor.tab.call("Browser.grantPermissions", permissions=["videoCapture"])
    visitor.click("#start")
    visitor.until("playing().length")
    other = visitor.tab.call("Target.createTarget", url="about:blank")
    visitor.until("document.hidden && !streams[0].active && !playing().length")
    visitor.tab.call("Target.closeTarget", **other)
    visitor.tab.call("Page.bringToFront")
    visitor.until("playing().length")
    assert visitor.run("streams.map((stream) => stream.active)") == [False, True]


def test_each_refusal_is_explained_with_steps_that_fit_the_browser(visitor):
    visitor.publish()
    visitor.open(SMALL)
    for name, words in ("NotFoundError", "No camera"), ("NotReadableError", "The camera is busy"):
        visitor.run(f"window.refusal = '{name}'")
        visitor.click("#start")
        visitor.reads(words)
    visitor.run("window.refusal = 'NotAllowedError'")
    for agent, touch_points, words in [
        (IPHONE + "Version/17.5 Mobile/15E148 Safari/604.1", 5, "Website Settings"),
        (MAC, 5, "Website Settings"),  # An iPad.
        (MAC, 0, "Click the icon"),
        (IPHONE + "CriOS/126.0 Mobile/15E148 Safari/604.1", 5, "the Settings app"),
        (IPHONE + "Mobile/15E148 Instagram 335.0", 5, "inside another app"),
        (ANDROID.format(""), 5, "Open Permissions"),
        (ANDROID.format("; wv"), 5, "inside another app"),
    ]:
        claims = {"userAgent": agent, "maxTouchPoints": touch_points}
        claims = {name: {"value": value, "configurable": True} for name, value in claims.items()}
        visitor.run(f"void Object.defineProperties(navigator, {json.dumps(claims)})")
        visitor.click("#start")
        visitor.reads(words, "#steps")
        assert visitor.run("$('#copy').hidden") == (words != "inside another app")


@pytest.mark.parametrize(
    "call",
    [
        "track.dispatchEvent(new Event('ended'))",
        "Object.defineProperty(track, 'muted', { value: true }); video.pause()",
    ],
    ids=["Android", "iPhone"],
)
def test_the_camera_comes_back_by_itself_after_a_call(visitor, tmp_path, call):
    visitor.publish(still(tmp_path / "a.png"))
    visitor.start((shot := Shot()).frame)
    visitor.sees(shot.outline())
    visitor.run(f"""window.refusal = 'NotReadableError';
        $('#camera').play = async () => {{}};
        {{ const [video, track] = [$('#camera'), streams[0].getTracks()[0]]; {call} }}""")
    visitor.reads("The camera was interrupted")
    visitor.until("wishes.length > 1")
    visitor.run("delete $('#camera').play; window.refusal = null")
    visitor.sees(shot.outline())


def test_a_page_without_https_says_so(visitor):
    visitor.publish()
    visitor.host.server.hosts.add("insecure.test")  # The browser takes this name for 127.0.0.1.
    visitor.engine.open(visitor.host.server.url.replace("127.0.0.1", "insecure.test"))
    visitor.reads("The camera only works on a secure page")

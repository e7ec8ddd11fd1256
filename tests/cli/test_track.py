"""recognizer-track: in this process where that will do, and as a process for pipes, signals and imports."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from websockets.sync.client import connect

import recognizer
from recognizer.io.pdf import write_page
from recognizer.io.pictures import read_picture, write_picture
from recognizer.sources import DemoClip, Recorder, open_source
from recognizer_app.cli import track
from tests.sources.clips import beeps, heard, number_of, numbered, times_of, write_clip, write_sound
from tests.sources.stand_in import Bench, wait_until

COMMAND = [sys.executable, "-c", "from recognizer_app.cli.track import main; main()"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def demo_frame(index, picture="coffee", resolution=None):
    clip = DemoClip(picture, resolution)
    clip.seek(index)
    return clip.read().image, clip.corners(index)


def count_frames(path):
    with open_source(path) as source:
        return sum(1 for _ in source)


def records_of(stdout):
    return [json.loads(line, parse_constant=pytest.fail) for line in stdout.splitlines()]


@pytest.fixture(scope="module")
def coffee(tmp_path_factory):
    """The path of a model with no printed width."""
    path = tmp_path_factory.mktemp("models") / "coffee.ferns"
    recognizer.load("coffee").with_width(None).save(path)
    return str(path)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs the command in a folder that holds shot.png and clip.mp4, and returns (code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    write_picture("shot.png", demo_frame(40)[0])
    with Recorder("clip.mp4") as recorder:
        for index in range(30, 36):
            recorder.write(demo_frame(index)[0])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recognizer-track", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            track.main()
        stdout, stderr = capfd.readouterr()
        return ended.value.code or 0, stdout, re.sub(r"Compiling .*\n", "", stderr)

    return run


@contextmanager
def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_readmes_first_command(command):
    code, stdout, stderr = command("coffee", "--source", "demo", "--out", "demo.mp4")

    assert (code, stdout, stderr) == (0, "coffee: found in 180 of 180 frames (100%)\nWrote demo.mp4\n", "")
    assert count_frames("demo.mp4") == 180


def test_a_plain_demo_shows_the_bundled_model_that_was_asked_for(command):
    assert "chelsea: found in 180 of 180" in command("chelsea", "--source", "demo")[1]


def test_json_has_a_true_line_for_every_frame(command, coffee):
    code, stdout, stderr = command(coffee, "--source", "demo", "--json", "--width", "20,0 cm", "--smoothing", "off")

    records, clip = records_of(stdout), DemoClip()
    assert (code, stderr, [record["frame"] for record in records]) == (0, "", list(range(180)))
    for index, record in enumerate(records):
        (seen,) = record["sightings"]
        assert (seen["name"], seen["units"], record["camera"]["guessed"]) == ("coffee", "m", False)
        np.testing.assert_allclose(seen["corners"], clip.corners(index), atol=1)
        np.testing.assert_allclose(seen["pose"]["translation"], 0.2 * clip.camera_from_target(index)[:3, 3], atol=0.003)
        assert seen["smoothed_pose"] == seen["pose"]


def test_unrelated_pictures_in_a_folder_are_each_searched(command, coffee, tmp_path):
    (tmp_path / "shots").mkdir()
    shots = {
        "1.png": demo_frame(40),
        "2.png": demo_frame(130),
        "3.bmp": (np.full((480, 640, 3), 128, np.uint8), None),
        "10.jpg": demo_frame(90, resolution=(500, 700)),
    }
    for name, (image, _) in shots.items():
        write_picture(f"shots/{name}", image)

    code, stdout, _ = command(coffee, "--source", "shots", "--json", "--fov", 50, "--out", "new/marked")

    assert (code, [record["file"] for record in records_of(stdout)]) == (0, list(shots))
    for record, (_, corners) in zip(records_of(stdout), shots.values(), strict=True):
        assert [seen["tracked"] for seen in record["sightings"]] == ([] if corners is None else [False])
        assert corners is None or np.abs(record["sightings"][0]["corners"] - corners).max() < 1
    assert {path.name for path in (tmp_path / "new/marked").iterdir()} == {"1.png", "2.png", "3.bmp.jpg", "10.jpg"}
    assert "3.bmp: nothing found\n" in command(coffee, "--source", "shots")[1]


def test_following_can_be_switched_off_for_a_video_and_on_for_a_folder(command, coffee):
    def followed(*arguments):
        return [record["sightings"][0]["tracked"] for record in records_of(command(coffee, "--json", *arguments)[1])]

    assert followed("--source", "clip.mp4", "--each-frame", "--out", "frames/") == [False] * 6
    assert followed("--source", "clip.mp4") == [False] + [True] * 5
    for index in range(6):
        write_picture(f"frames/{index:06d}.jpg", demo_frame(index)[0])
    assert followed("--source", "frames", "--follow") == [False] + [True] * 5


def test_a_picture_is_annotated_and_a_guess_is_called_a_guess(command, coffee):
    code, stdout, _ = command(coffee, "--source", "shot.png", "--out", "marked.png")

    assert code == 0
    assert re.match(r"shot.png: coffee at \(4\d\d, 2\d\d\), confidence .*widths away\n.*60 degrees, is a guess", stdout)
    drawn = (read_picture("marked.png") != read_picture("shot.png")).any(axis=2)
    assert all(drawn[round(y), round(x)] for x, y in demo_frame(40)[1])
    assert not drawn[:, :250].any()


def test_a_calibration_is_rescaled_and_is_no_guess(command, coffee):
    recognizer.Camera(1200, 1200, 639.5, 479.5, 1280, 960).save("lens.yml")

    camera = records_of(command(coffee, "--source", "shot.png", "--json", "--calibration", "lens.yml")[1])[0]["camera"]

    assert (camera["fx"], camera["cx"], camera["width"], camera["guessed"]) == (600, 319.5, 640, False)


@pytest.mark.parametrize(("asked", "width"), [([], 1280), (["--resolution", "640x360"], 640)])
def test_a_camera_is_asked_for_the_size_of_its_calibration(command, coffee, monkeypatch, asked, width):
    recognizer.Camera(1000, 1000, 639.5, 359.5, 1280, 720).save("lens.yml")
    to_json = track.to_json
    monkeypatch.setattr(track, "to_json", lambda record: signal.raise_signal(signal.SIGINT) or to_json(record))

    with Bench(monkeypatch) as bench:
        bench.plug(0, "Lid")
        stdout = command(coffee, "--source", "0", "--json", "--calibration", "lens.yml", *asked)[1]

    camera = records_of(stdout)[0]["camera"]
    assert (camera["width"], camera["fx"]) == (width, 1000 * width / 1280)


def test_a_calibration_without_a_size_serves_at_the_source_s_own(command, coffee):
    np.savez("lens.npz", mtx=[[533, 0, 342], [0, 533, 234], [0, 0, 1]], dist=np.zeros((1, 5)))

    _, stdout, stderr = command(coffee, "--source", "shot.png", "--json", "--calibration", "lens.npz")
    code, _, refusal = command(coffee, "--source", "demo", "--resolution", "1280x720", "--calibration", "lens.npz")

    camera = records_of(stdout)[0]["camera"]
    assert (camera["fx"], camera["cx"], camera["width"], camera["height"]) == (533, 342, 640, 480)
    assert re.fullmatch("warning: .*no frame size.*640 x 480\n", stderr)
    assert (code, "lens.npz" in refusal, "principal point" in refusal) == (1, True, True)


def test_each_model_can_have_its_own_width(command, coffee):
    stdout = command("chelsea", coffee, "--source", "shot.png", "--json", "--width", "1m", "--width", "4in")[1]

    assert [seen["size"][0] for seen in records_of(stdout)[0]["sightings"]] == [0.1016]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.ferns --source demo", "absent.ferns"),
        ("shot.png --source demo", "shot.png"),
        ("--source absent.mp4", "absent.mp4: no such file"),
        ("--source 3", "no camera is connected"),
        ("--source wide.yml", "wide.yml: is not a video"),
        ("--source demo:tea", "demo:tea"),
        ("--source demo --resolution big", "--resolution"),
        ("--source demo --resolution 0x0", "resolution 0x0"),
        ("--source demo --width 21", "--width: '21' has no unit"),
        ("--source demo --fov nan", "field of view"),
        ("--source demo --calibration absent.yml", "absent.yml"),
        ("--source demo --calibration wide.yml --out out.mp4", "wide.yml: .*aspect ratio"),
        ("--source demo --copies 0", "copies"),
        ("--source demo --hold -1", "hold"),
        ("--source demo --overlay absent.png -o out.mp4", "absent.png"),
        ("--source demo --overlay wide.yml -o out.mp4", "wide.yml: is not a video"),
        ("--source demo --overlay tea=shot.png -o out.mp4", "no target is named 'tea'"),
        ("--source demo --overlay absent.wav -o out.mp4", "absent.wav"),
        ("--source demo --overlay coffee=clip.mp4 -o ./clip.mp4", "replace the input"),
        ("--source clip.mp4 --matte-out clip.mp4 --export a.csv", "replace the input"),
        ("--source demo --matte-out a.mp4 -o a.mp4", "same name"),
        ("--source demo --draw sphere -o out.mp4", "--draw"),
        ("--source demo --export a.fbx -o out.mp4", "a.fbx"),
        ("--source demo --export absent/a.glb", "absent/a.glb: cannot write"),
        ("--source demo --osc 9000", "HOST:PORT"),
        ("--source demo --serve --port 70000", "port 70000"),
        ("--source demo --out absent/out.mp4", "absent/out.mp4: cannot write"),
        ("--source demo --out out.png", "many frames to one picture"),
        ("--source demo --out out.xyz", "unknown extension"),
        ("--source demo --out wide.yml/", "cannot write to the folder"),
        ("--source clip.mp4 --out ./clip.mp4", "replace the input"),
        ("--source shot.png --out .", "replace the input"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(command, coffee, tmp_path, monkeypatch, arguments, message):
    recognizer.Camera.guess(1280, 720).save("wide.yml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with Bench(monkeypatch):
        code, stdout, stderr = command(coffee, *arguments.split())

    assert (code, stdout) == (1, "")
    assert re.fullmatch(f"error: .*{message}.*\n", stderr)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    ["--smoothing lots", "--fov 50 --calibration a.yml", "--port 9000", "--overlay shot.png", "--width 1m --width 2m"],
)
def test_bad_usage_is_one_line(command, coffee, arguments):
    code, stdout, stderr = command(coffee, "--source", "demo", *arguments.split())

    assert (code, stdout, stderr.count("\n")) == (2, "", 1)


def test_a_port_in_use_is_one_line(command, coffee):
    with socket.create_server(("127.0.0.1", 0)) as other:
        code, _, stderr = command(coffee, "--source", "demo", "--serve", "--port", other.getsockname()[1])

    assert code == 1
    assert re.fullmatch(r"error: cannot serve on port \d+: it is in use.*\n", stderr)


def test_cameras_are_listed_as_text(command, monkeypatch):
    with Bench(monkeypatch) as bench:
        assert command("--list-cameras")[:2] == (0, "")
        bench.plug(2, "[bold]Desk\x1b[2J")
        assert command("--list-cameras") == (0, "2: [bold]Desk\\x1b[2J\n", "")


def test_a_camera_that_is_unplugged_and_comes_back_at_another_size_is_followed(command, coffee, monkeypatch):
    said, shown = [], []
    monkeypatch.setattr("recognizer_app.cli.playback.say", said.append)
    monkeypatch.setattr("recognizer_app.cli.tracking.report._show", shown.append)

    def meddle():
        try:
            wait_until(lambda: shown, 120)
            bench.unplug(device)
            wait_until(lambda: any("unplugged" in line for line in said))
            bench.plug(1, "Desk", image=np.zeros((360, 640, 3), np.uint8))
            wait_until(lambda: len(shown) > 1)
        finally:
            signal.raise_signal(signal.SIGINT)

    with Bench(monkeypatch) as bench:
        device = bench.plug(0, "Desk", image=demo_frame(40)[0])
        meddler = threading.Thread(target=meddle)
        meddler.start()
        code, _, stderr = command(coffee, "--source", "desk", "--out", "live.mp4")
        meddler.join()

    assert (code, stderr) == (130, "Watching Desk at 640 x 480. Ctrl-C stops.\n")
    assert ("found coffee" in shown[0], "lost coffee" in shown[1]) == (True, True)
    assert said[-1] == "Desk: the camera is running"
    assert count_frames("live.mp4") >= 2


@posix_only
@pytest.mark.parametrize(("ending", "code"), [("SIGINT", 130), ("SIGTERM", 143), ("closed pipe", 0)])
def test_an_early_end_is_quiet_and_the_video_plays(coffee, tmp_path, ending, code):
    with started(coffee, "--source", "demo", "--loop", "--json", "--out", tmp_path / "out.mp4") as process:
        lines = [process.stdout.readline() for _ in range(5)]
        if ending == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(getattr(signal, ending))
            lines += process.stdout.readlines()

        assert (process.wait(60), re.sub(r"Compiling .*\n", "", process.stderr.read())) == (code, "")

    frames = count_frames(tmp_path / "out.mp4")
    assert frames >= 5 if ending == "closed pipe" else frames == len(records_of("".join(lines)))
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]


def test_json_osc_and_websocket_tell_the_same_story_through_a_loop(command, coffee):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(60)
        outputs = "--json", "--serve", "--port", 0, "--osc", f"127.0.0.1:{osc.getsockname()[1]}"
        with started(coffee, "--source", "clip.mp4", "--loop", *outputs) as process:
            port = re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)/\n", process.stderr.readline())[1]
            with connect(f"ws://127.0.0.1:{port}/frames", proxy=None) as client:
                served, jpeg = json.loads(client.recv(120)), next(m for m in client if isinstance(m, bytes))
            records = [json.loads(process.stdout.readline()) for _ in range(8 + round(30 * served["time"]))]
        corners = next(m.params[1:] for m in OscBundle(osc.recv(65536)) if m.address == "/recognizer/corners")

    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (480, 640, 3)
    np.testing.assert_allclose(corners, np.ravel(records[0]["sightings"][0]["corners"]), atol=1e-3)
    assert served in records
    assert [record["frame"] for record in records[:8]] == [0, 1, 2, 3, 4, 5, 0, 1]
    np.testing.assert_allclose([record["time"] for record in records[:8]], np.arange(8) / 30, atol=1e-4)


def test_qt_is_never_imported(coffee, command):
    arguments = coffee, "--source", "shot.png", "--out", "marked.png", "--serve", "--port", "0"

    done = subprocess.run([COMMAND[0], "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True)

    assert (done.returncode, "recognizer.drawing" in done.stderr, "PyQt" in done.stderr) == (0, True, False)


def test_copies_have_ids_and_events(command):
    write_picture("two.png", np.hstack([demo_frame(0)[0], demo_frame(40)[0]]))

    (one,), (two,) = (records_of(command("coffee", "--source", "two.png", "--json", "--copies", n)[1]) for n in (1, 2))

    assert ([seen["id"] for seen in one["sightings"]], [seen["id"] for seen in two["sightings"]]) == ([1], [1, 2])
    assert two["events"] == [{"kind": "found", "name": "coffee", "id": number, "time": 0} for number in (1, 2)]


@pytest.mark.parametrize(("hold", "kinds"), [(0.3, ["found"]), (0, ["found", "lost", "found"])])
def test_a_print_that_is_briefly_missing_is_held(command, hold, kinds):
    with Recorder("blink.mp4") as recorder:
        for index in range(6):
            recorder.write(demo_frame(index)[0] * np.uint8(index != 3))

    records = records_of(command("coffee", "--source", "blink.mp4", "--json", "--hold", hold)[1])

    assert [event["kind"] for record in records for event in record["events"]] == kinds


def test_a_mirror_image_gets_one_hint_and_is_read_with_the_flag(command):
    image, corners = demo_frame(40)
    write_picture("selfie.png", image[:, ::-1])

    assert re.fullmatch(r"Nothing was found.*coffee.*--mirrored.\n", command("coffee", "--source", "selfie.png")[2])
    assert command("chelsea", "--source", "selfie.png")[2] == ""
    _, stdout, stderr = command("coffee", "--source", "selfie.png", "--mirrored", "--json", "-o", "flipped.png")
    command("coffee", "--source", "shot.png", "-o", "plain.png")

    (record,) = records_of(stdout)
    assert (stderr, record["camera"]["mirrored"]) == ("", True)
    np.testing.assert_allclose(record["sightings"][0]["corners"], corners * (-1, 1) + (639, 0), atol=1)
    differs = cv2.absdiff(read_picture("flipped.png")[:, ::-1], read_picture("plain.png")).max(axis=2) > 60
    assert differs[round(corners[:, 1].min()) :].mean() < 0.002  # Above that stands the name, which is not flipped.


@pytest.mark.filterwarnings("default::UserWarning", "ignore::ResourceWarning")
def test_two_models_of_one_name_get_one_line(command, coffee):
    assert re.fullmatch("warning: .*named 'coffee'.*\n", command("coffee", coffee, "--source", "shot.png")[2])


def test_collections_and_folders_are_models(command, coffee):
    recognizer.Collection([recognizer.load("hubble"), recognizer.load("coffee")]).save("both.targets")

    for models in "both.targets", Path(coffee).parent:
        (record,) = records_of(command(models, "--source", "shot.png", "--json", "--width", "10cm")[1])
        assert [(seen["name"], seen["size"][0]) for seen in record["sightings"]] == [("coffee", 0.1)]


def test_from_a_clip_to_a_finished_video(command, tmp_path):
    times = [0, 0.03, 0.11, 0.15, 0.32, 0.45]
    write_clip("phone.mp4", [demo_frame(i)[0] for i in range(6)], times=times, sound=("aac", beeps(0.5, [0.2])))
    write_clip("a=b.mp4", [numbered(4 * index) for index in range(6)], fps=10)
    outputs = "-o", "done.mp4", "--matte-out", "matte.mp4", "--export", "a.glb", "--export", "a.csv"

    code, stdout, _ = command("coffee", "--source", "phone.mp4", "--overlay", "coffee=a=b.mp4", "--no-light", *outputs)

    assert (code, re.findall("Wrote (.*)", stdout)) == (0, list(outputs[1::2]))
    assert (times_of("done.mp4"), heard("done.mp4")[0]) == (pytest.approx(times), pytest.approx([0.2], abs=0.01))
    with open_source("done.mp4") as done, open_source("matte.mp4") as matte:
        middles = [(a.image[220:260, 300:340], b.image) for a, b in zip(done, matte, strict=True)]
    assert [number_of(middle) for middle, _ in middles] == [0, 0, 4, 4, 12, 16]  # No cube stands there.
    assert (middles[0][1][240, 320, 0] > 250, middles[0][1][20, 20, 0] < 5) == (True, True)
    assert (len(Path("a.csv").read_text().splitlines()), Path("a.glb").read_bytes()[:4]) == (7, b"glTF")


@pytest.mark.parametrize(
    ("name", "line"), [("one.mp4", "coffee: found in 1 of 1 frames"), ("one.pdf", "one.pdf: coffee at")]
)
def test_a_video_of_one_frame_and_a_page_get_their_result(command, name, line):
    write_clip("one.mp4", [demo_frame(40)[0]])
    write_page("one.pdf", demo_frame(40)[0], px_per_mm=4)

    code, out, _ = command("coffee", "--source", name)

    assert (code, line in out) == (0, True)


def test_a_project_gives_its_layers_and_its_sound_through_a_loop(command, monkeypatch):
    write_clip(
        "film.mp4", [np.full((48, 64, 3), (255, 0, 255), np.uint8)] * 9, fps=30, sound=("aac", beeps(0.3, [0.1]))
    )
    write_picture("blue.png", np.full((8, 8, 3), (255, 0, 0), np.uint8))
    layers = '[[target.layer]]\nfile = "film.mp4"\n[[target.layer]]\nfile = "blue.png"\nbox = [0.5, 0, 0.5, 1]'
    Path("p.toml").write_text(f'version = 1\nlight = false\n[[target]]\nmodel = "coffee"\n{layers}')
    frames_of = track.frames_of
    monkeypatch.setattr(track, "frames_of", lambda *arguments, **how: islice(frames_of(*arguments, **how), 24))

    code, _, stderr = command("p.toml", "--source", "clip.mp4", "--loop", "-o", "out.mp4")

    assert (code, stderr) == (0, "")
    np.testing.assert_allclose(heard("out.mp4")[0], [0.1, 0.4, 0.7], atol=0.005)
    with open_source("out.mp4") as video:
        image, corners = video.read().image, demo_frame(30)[1]
    x, y = np.int32(np.array([[3, 1, 1, 3], [1, 3, 3, 1]]) @ corners / 8).T
    np.testing.assert_allclose(image[y, x], [(255, 0, 255), (255, 0, 0)], atol=6)


def test_a_guide_is_heard_in_the_video_of_a_silent_clip(command):
    write_sound("guide.wav", beeps(1, [0.1]))

    assert command("coffee", "--source", "clip.mp4", "--overlay", "guide.wav", "-o", "out.mp4")[0] == 0
    np.testing.assert_allclose(heard("out.mp4")[0], [0.1], atol=0.005)


def test_a_3d_model_is_left_out_in_one_line(command):
    Path("figure.glb").write_bytes(b"glTF")

    code, _, stderr = command("coffee", "--source", "clip.mp4", "--overlay", "figure.glb", "-o", "out.mp4")

    assert (code, count_frames("out.mp4")) == (0, 6)
    assert re.fullmatch(r"warning: figure.glb is left out: .*3D models\n", stderr)


def test_a_projects_content_matters_only_to_out(command):
    Path("bad.mp4").write_text("no film")
    Path("p.toml").write_text('version = 1\n[[target]]\nmodel = "coffee"\n[[target.layer]]\nfile = "bad.mp4"')

    code, stdout, stderr = command("p.toml", "--source", "clip.mp4", "--json")
    assert (code, len(records_of(stdout)), stderr) == (0, 6, "")

    code, _, stderr = command("p.toml", "--source", "clip.mp4", "-o", "out.mp4")
    assert (code, Path("out.mp4").exists()) == (1, False)
    assert re.fullmatch(r"error: p.toml: target 1, layer 1: file: bad.mp4: is not a video.*\n", stderr)


def test_a_plain_demo_shows_a_model_that_is_not_bundled(command):
    recognizer.load("chelsea").save("cat.ferns")

    assert "found in 180 of 180" in command("cat.ferns", "--source", "demo")[1]

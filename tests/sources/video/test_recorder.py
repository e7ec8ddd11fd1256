import re
import shutil
import struct
import subprocess
import sys
from itertools import count, islice
from math import inf
from types import SimpleNamespace

import av
import numpy as np
import pytest

from recognizer import InputError, OutputError
from recognizer.sources import Recorder, open_source
from tests.sources.clips import beeps, heard, remux, times_of, write_clip


def flat(shade, shape=(48, 64, 3)):
    return np.full(shape, shade, np.uint8)


def images_of(path):
    with open_source(path) as source:
        return [frame.image for frame in source]


def shades_of(path):
    return [round(image.mean() / 20) * 20 for image in images_of(path)]


@pytest.mark.parametrize("name", ["out.mp4", "Grüße 100%.MOV", "out.mkv", "out.avi"])
def test_the_video_replaces_the_old_file_only_when_it_is_complete(tmp_path, capfd, name):
    path = tmp_path / name
    path.write_bytes(b"old")

    with Recorder(path, 29.97002997) as recorder:
        for shade in (40, 80, 120):
            recorder.write(flat(shade))
        assert path.read_bytes() == b"old"

    assert shades_of(path) == [40, 80, 120]
    assert list(tmp_path.iterdir()) == [path]
    assert capfd.readouterr() == ("", "")


def test_frames_of_other_sizes_and_kinds_are_fitted_without_stretching(tmp_path):
    with Recorder(tmp_path / "out.mp4") as recorder:
        recorder.write(flat(200, (97, 129, 3)))
        recorder.write(flat(200, (400, 200)))
        recorder.write(flat(200, (24, 32, 4)))

    odd, tall, small = images_of(recorder.path)
    assert odd.shape == tall.shape == small.shape == (96, 128, 3)
    assert np.flatnonzero(tall[48, :, 1] > 100).tolist() == list(range(40, 88))
    assert min(odd.min(), small.min()) > 180


@pytest.mark.parametrize(
    ("times", "shades"),
    [
        ([5.0, 5.11, 5.19, 5.31], [20, 40, 60, 80]),
        ([0, 0.3, 0.4], [20, 20, 20, 40, 60]),
        ([0, 0.01, 0.02, 0.1], [20, 80]),
        ([0, 3600, 3600.1], [20] * 11 + [40, 60]),
        ([9, 9.1, 0, 0.1], [20, 40, 60, 80]),
    ],
    ids=["jitter", "dropped frames", "fast camera", "long pause", "loop"],
)
def test_timed_frames_play_at_their_true_speed(tmp_path, times, shades):
    with Recorder(tmp_path / "out.mp4", 10) as recorder:
        for index, time_s in enumerate(times):
            recorder.write(flat(20 + 20 * index), time_s)

    assert shades_of(recorder.path) == shades


CAMERA = SimpleNamespace(live=True)


def cut_short(path, fault, shade=100, **options):
    """Return the notes on a fault that ends a recording of one frame."""

    def record():
        with Recorder(path, **options) as recorder:
            recorder.write(flat(shade))
            assert path.read_bytes() == b"old"
            raise fault

    with pytest.raises(fault) as caught:
        record()
    return getattr(caught.value, "__notes__", [])


@pytest.mark.parametrize(
    ("fault", "source"), [(KeyboardInterrupt, None), (SystemExit, None), (MemoryError, None), (MemoryError, CAMERA)]
)
def test_a_video_that_is_cut_short_replaces_nothing_and_is_kept(tmp_path, fault, source):
    (path := tmp_path / "out.mp4").write_bytes(b"old")
    kept = tmp_path / "out.unfinished.mp4", tmp_path / "out.unfinished-2.mp4"

    notes = [cut_short(path, fault, shade, source=source) for shade in (100, 200)]

    assert notes == [[f"The unfinished video was kept as {file}"] for file in kept]
    assert (path.read_bytes(), *map(shades_of, kept)) == (b"old", [100], [200])
    assert len(list(tmp_path.iterdir())) == 3


def test_stopping_a_cameras_recording_finishes_it(tmp_path):
    (path := tmp_path / "out.mp4").write_bytes(b"old")

    assert cut_short(path, KeyboardInterrupt, source=CAMERA) == []
    assert (shades_of(path), list(tmp_path.iterdir())) == ([100], [path])


@pytest.mark.parametrize("durable", [False, True])
def test_a_discarded_video_leaves_nothing(tmp_path, durable):
    with Recorder(tmp_path / "out.mp4", durable=durable) as recorder:
        recorder.write(flat(100))
        recorder.discard()

    assert list(tmp_path.iterdir()) == []


def test_no_frames_make_no_file(tmp_path):
    with Recorder(tmp_path / "out.mp4") as recorder, pytest.raises(InputError, match="uint8"):
        recorder.write(np.zeros((48, 64)))

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "cause"), [("out.gif", r"\.mp4"), ("absent/out.mp4", "No such file")])
def test_a_bad_path_fails_before_the_first_frame(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause):
        Recorder(tmp_path / name)


def test_a_disk_that_fills_up_ends_the_recording_and_keeps_it(tmp_path, monkeypatch):
    (tmp_path / "out.mp4").write_bytes(b"old")
    with Recorder(tmp_path / "out.mp4") as recorder:
        recorder.write(flat(40))
        recorder.write(flat(80))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_000))
        with pytest.raises(OutputError, match=r"the disk is full; .* kept as .*out\.unfinished\.mp4"):
            recorder.write(flat(120))
        with pytest.raises(OutputError, match="has ended"):
            recorder.write(flat(120))

    assert (recorder.path.read_bytes(), shades_of(recorder.unfinished)) == (b"old", [40, 80])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_writes_that_the_system_refuses_are_reported_and_leave_the_old_file(tmp_path):
    script = """if True:
        import resource, numpy, recognizer.sources
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        for name in "out.mp4", "out.mkv", "out.avi":
            for frames in 5, 200:  # The first fails only as FFmpeg's buffer is flushed, on closing.
                try:
                    with recognizer.sources.Recorder(name) as recorder:
                        for seed in range(frames):
                            recorder.write(numpy.random.default_rng(seed).integers(0, 255, (120, 160, 3), "uint8"))
                except recognizer.OutputError as error:
                    print(error)
    """
    (tmp_path / "out.mp4").write_bytes(b"old")

    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    expected = [f"out.{kind}: cannot write: File too large" for kind in ("mp4", "mkv", "avi") for _ in range(2)]
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.mp4", b"old")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_durable_recording_plays_up_to_a_write_that_the_system_refuses(tmp_path):
    script = """if True:
        import resource, numpy, recognizer.sources
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
        with recognizer.sources.Recorder("out.mp4", durable=True) as recorder:
            for seed in range(500):
                recorder.write(numpy.random.default_rng(seed).integers(0, 255, (120, 160, 3), "uint8"))
    """
    (tmp_path / "out.mp4").write_bytes(b"old")

    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    assert re.search(r"File too large; .* kept as .*out\.unfinished\.mp4\n$", done.stderr)
    assert (tmp_path / "out.mp4").read_bytes() == b"old"
    assert len(images_of(tmp_path / "out.unfinished.mp4")) >= 12


def test_a_durable_recording_outlives_its_process(tmp_path):
    script = """if True:
        import sys
        from recognizer.sources import Recorder, open_source
        source = open_source("a.mp4")
        recorders = [Recorder(name, source.fps, source=source, durable=True) for name in sys.argv[1:]]
        recorders.append(Recorder("silent.mp4", source.fps, durable=True))
        for frame in source:
            for recorder in recorders:
                recorder.write(frame.image, frame.time_s)
        print(flush=True)
        input()
    """
    shades = [20 * (1 + index % 10) for index in range(60)]  # Three seconds.
    write_clip(tmp_path / "a.mp4", [flat(shade) for shade in shades], sound=("aac", beeps(3, [0.25, 1.0])))
    names = ["out.mp4", "out.mov", "out.mkv", "out.avi"]
    (tmp_path / "silent.mp4").write_bytes(b"old")

    command = [sys.executable, "-c", script, *names]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        child.kill()

    for name in (*names, "silent.unfinished.mp4"):
        kept = shades_of(tmp_path / name)
        assert len(kept) >= 48
        assert kept == shades[: len(kept)]
    np.testing.assert_allclose(heard(tmp_path / "out.mp4")[0], [0.25, 1.0], atol=0.03)
    assert (len(list(tmp_path.iterdir())), (tmp_path / "silent.mp4").read_bytes()) == (7, b"old")
    start = (tmp_path / "out.mp4").read_bytes().partition(b"moof")[0]
    assert set(re.findall(rb"stsz.{8}(.{4})", start, re.DOTALL)) == {bytes(4)}  # Firefox would play only those frames.


def copied(path, out, indices=None, durable=False):
    with open_source(path) as source, Recorder(out, source.fps, source=source, durable=durable) as recorder:
        for first, last in indices or [(0, None)]:
            source.seek(first)
            for frame in islice(source, last and last - first):
                recorder.write(frame.image, frame.time_s, cut=frame.index == first)
    return out


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mkv", "libopus")])
@pytest.mark.parametrize("out", ["out.mp4", "out.mov", "out.mkv"])
@pytest.mark.parametrize("durable", [False, True])
def test_a_copy_has_the_sound_and_each_frames_time(tmp_path, name, codec, out, durable):
    times = [0, 0.02, 0.04, 0.3, 0.333, 1.9, 1.95, 2.0]
    clip = write_clip(tmp_path / name, [flat(90)] * 8, times=times, sound=(codec, beeps(2.6, [0.25, 1.0, 2.4])))

    copy = copied(clip, tmp_path / out, durable=durable)

    first_s, (starts, end_s) = times_of(copy)[0], heard(copy)
    np.testing.assert_allclose(np.array(times_of(copy)) - first_s, times, atol=1.1e-3)
    np.testing.assert_allclose(starts - first_s, heard(clip)[0] - times_of(clip)[0], atol=0.003)
    assert end_s == pytest.approx(2.6, abs=0.07)
    with av.open(str(copy)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]


@pytest.mark.parametrize("out", ["out.mp4", "out.avi"])
def test_the_sound_follows_a_seek_and_a_loop_and_ends_with_the_frames(tmp_path, out):
    clip = write_clip(tmp_path / "a.mp4", [flat(90)] * 60, sound=("aac", beeps(3, [0.25, 1.0, 2.4])))

    starts, end_s = heard(copied(clip, tmp_path / out, [(0, 10), (40, 60), (0, 10)]))

    np.testing.assert_allclose(starts, [0.25, 0.9, 1.75], atol=0.003)
    assert (len(times_of(tmp_path / out)), end_s) == (40, pytest.approx(2.0, abs=0.06))


def test_a_trimmed_clips_sound_is_trimmed_too(tmp_path):
    def earlier(packet, _):
        packet.pts, packet.dts = (ticks - round(0.75 / packet.time_base) for ticks in (packet.pts, packet.dts))
        return packet

    clip = write_clip(tmp_path / "a.mp4", [flat(90)] * 40, sound=("aac", beeps(2, [0.25, 1.0])))

    starts, _ = heard(copied(remux(clip, tmp_path / "cut.mp4", earlier), tmp_path / "out.mp4"))

    np.testing.assert_allclose(starts, [0.25], atol=0.003)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le")])
def test_a_copy_has_nothing_from_past_the_end_of_an_edit_list(tmp_path, name, codec):
    clip = write_clip(tmp_path / name, [flat(90)] * 40, sound=(codec, beeps(2, [0.25, 0.905, 1.5])))
    clip.write_bytes(re.sub(rb"(?s)(elst.{8}).{4}", lambda box: box[1] + struct.pack(">I", 900), clip.read_bytes()))

    copy = copied(clip, tmp_path / "out.mp4")

    np.testing.assert_allclose(heard(copy)[0], [0.25], atol=0.003)
    with av.open(str(copy)) as container:
        assert container.streams.video[0].frames == 18


@pytest.mark.parametrize("out", ["out.mp4", "out.mov", "out.mkv", "out.avi"])
@pytest.mark.parametrize("durable", [False, True])
def test_a_copy_does_not_tell_who_filmed_or_where_nor_state_a_bit_rate(tmp_path, out, durable):
    clip = write_clip(tmp_path / "a.mp4", [flat(90)] * 4, sound=("aac", beeps(0.2, [])))
    with av.open(str(clip)) as old, av.open(str(tmp_path / "phone.mov"), "w") as new:
        new.metadata.update(artist="PRIVATE", location="+48.8584+002.2945/")
        streams = [new.add_stream_from_template(stream) for stream in old.streams]
        for stream in streams:
            stream.metadata["handler_name"] = "PRIVATE"
        for packet in (packet for packet in old.demux() if packet.size):
            packet.stream = streams[packet.stream.index]
            new.mux(packet)
    telling = rb"PRIVATE|48\.8584|loci|btrt"

    copy = copied(tmp_path / "phone.mov", tmp_path / out, durable=durable)

    assert set(re.findall(telling, (tmp_path / "phone.mov").read_bytes())) >= {b"PRIVATE", b"48.8584"}
    assert re.findall(telling, copy.read_bytes()) == []


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_an_avis_sound_keeps_its_place_though_frames_are_stored_out_of_order(tmp_path, codec):
    sound = "pcm_s16le", beeps(1, [0.25])
    clip = write_clip(tmp_path / "a.avi", [flat(90)] * 20, codec=codec, options={"bf": "2"}, sound=sound)

    np.testing.assert_allclose(heard(copied(clip, tmp_path / "out.mp4"))[0], [0.25], atol=0.003)


def test_a_cameras_frames_keep_their_times_but_a_pause_is_cut(tmp_path):
    with Recorder(tmp_path / "out.mp4", 10, source=CAMERA) as recorder:
        for time_s in 5.0, 5.03, 5.4, 90.0, 90.1:
            recorder.write(flat(90), time_s)

    np.testing.assert_allclose(times_of(recorder.path), [0, 0.03, 0.4, 1.4, 1.5], atol=1e-4)


@pytest.mark.parametrize(
    ("tags", "stated"),
    [
        ({}, (6, 1, 1)),
        ({"colorspace": 1, "color_primaries": 6, "color_trc": 13}, (1, 6, 13)),
        ({"colorspace": 1, "color_range": 2, "pixels": "yuvj420p"}, (1, 1, 1)),
    ],
)
def test_a_copy_has_the_sources_colours_and_states_them(tmp_path, tags, stated):
    def described(path):
        with av.open(str(path)) as container:
            frame = next(container.decode(video=0))
            codec = container.streams.video[0].codec_context
            return frame.colorspace, codec.color_primaries, codec.color_trc

    colours = np.array([[[40, 40, 220], [40, 200, 40], [220, 60, 40], [128, 128, 128]]], np.uint8)
    clip = write_clip(tmp_path / "a.mp4", [colours.repeat(32, 0).repeat(32, 1)] * 2, **tags)

    copy = copied(copied(clip, tmp_path / "b.mp4"), tmp_path / "c.mp4")

    assert described(copy) == stated
    np.testing.assert_allclose(images_of(copy)[0][16, 16::32].astype(int), colours[0], atol=3)


def leaping(kind, first, last):
    """Return an edit for `remux` that puts some packets of one stream a day ahead."""
    numbers = count()

    def edit(packet, _):
        if packet.stream.type == kind and first <= next(numbers) <= last:
            packet.pts += round(86_400 / packet.time_base)
            packet.dts = packet.pts if last == inf else packet.dts
        return packet

    return edit


@pytest.mark.parametrize(
    ("leap", "beeps_s"),
    [(("video", 5, inf), [0.1, 0.8]), (("audio", 20, 20), [0.1, 0.8]), (("audio", 20, inf), [0.1])],
    ids=["pictures", "one block of sound", "the rest of the sound"],
)
def test_a_clock_that_leaps_makes_no_endless_copy(tmp_path, leap, beeps_s):
    clip = write_clip(tmp_path / "a.mkv", [flat(99)] * 20, options={"bf": "0"}, sound=("aac", beeps(1, [0.1, 0.8])))

    copy = copied(remux(clip, tmp_path / "b.mkv", leaping(*leap)), tmp_path / "c.mp4")

    np.testing.assert_allclose(times_of(copy), np.arange(20) / 20, atol=2e-3)
    starts_s, end_s = heard(copy)
    np.testing.assert_allclose(starts_s, beeps_s, atol=0.03)
    assert end_s < 13

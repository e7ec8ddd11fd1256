import sys
import time

import numpy as np
import pytest
from PIL import Image

from recognizer import Camera, InputError, SourceError
from recognizer.sources.depth_files import open_depth_source, read_depth

MILLIMETRES = np.arange(48 * 64, dtype=np.uint16).reshape(48, 64) + 500


def test_a_folder_gives_each_format_unscaled_and_in_natural_order(tmp_path):
    Image.fromarray(MILLIMETRES).save(tmp_path / "1.PNG")
    Image.fromarray(MILLIMETRES.astype(">u2")).save(tmp_path / "2.tif")
    Image.fromarray(MILLIMETRES.astype(np.float32)).save(tmp_path / "3é.tiff")
    np.save(tmp_path / "10.npy", np.asfortranarray(MILLIMETRES[..., None]))
    with open_depth_source(tmp_path) as source:
        frames = list(source)
    assert [frame.path.stem for frame in frames] == ["1", "2", "3é", "10"]
    np.testing.assert_array_equal([frame.image for frame in frames], [MILLIMETRES] * 4)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("grey.png", lambda path: Image.new("L", (4, 4)).save(path), "8-bit"),
        ("photo.jpg", lambda path: Image.new("RGB", (4, 4)).save(path), "colour"),
        ("text.png", lambda path: path.write_text("hello"), "not a PNG"),
        ("objects.npy", lambda path: np.save(path, np.array([[{}]])), "cannot be read"),
        ("stack.npy", lambda path: np.save(path, np.zeros((2, 8, 8))), "expected one frame"),
        ("huge.png", lambda path: Image.new("1", (6000, 6000)).save(path), "limit of 25 megapixels"),
    ],
)
def test_what_is_not_depth_is_named_with_its_cause(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_depth(tmp_path / name)


def record(rs, path, count):
    """Record frames from the SDK's software camera, whose depth unit is half a millimetre."""
    device, lens, stream = rs.software_device(), rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 64, 48, 60, 61, 31, 23
    stream.type, stream.fmt, stream.intrinsics = rs.stream.depth, rs.format.z16, lens
    stream.width, stream.height, stream.fps, stream.bpp = 64, 48, 30, 2
    sensor = device.add_sensor("Depth")
    profile = sensor.add_video_stream(stream)
    sensor.add_read_only_option(rs.option.depth_units, 0.0005)
    recorder = rs.recorder(str(path), device)
    sensor.open(profile)
    sensor.start(lambda _: None)
    for index in range(count):
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp, frame.depth_units = MILLIMETRES * 2 + 2 * index, 128, 2, 0.0005
        frame.timestamp, frame.frame_number = 1000 + 40 * index, index + 1
        frame.domain, frame.profile = rs.timestamp_domain.hardware_clock, profile.as_video_stream_profile()
        sensor.on_video_frame(frame)
        time.sleep(0.02)
    sensor.stop()
    sensor.close()
    del recorder


def test_a_realsense_recording_gives_every_frame_in_metres_with_its_camera(tmp_path):
    record(pytest.importorskip("pyrealsense2"), tmp_path / "take.db3", 6)
    with open_depth_source(tmp_path / "take.db3") as source:
        frames = list(source)
        source.seek(4)
        again = source.read()
    assert source.camera == Camera(60, 61, 31, 23, 64, 48)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(6) * 0.04)
    np.testing.assert_allclose([f.image for f in frames], [(MILLIMETRES + i) / 1000 for i in range(6)], rtol=1e-6)
    np.testing.assert_array_equal(again.image, frames[4].image)


def test_a_broken_recording_is_an_error(tmp_path):
    pytest.importorskip("pyrealsense2")
    (tmp_path / "take.db3").write_text("hello")
    with pytest.raises(SourceError, match=r"take\.db3: cannot open"):
        open_depth_source(tmp_path / "take.db3")


def test_without_the_sdk_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    with pytest.raises(SourceError, match=r"\.\[realsense\]"):
        open_depth_source("realsense")

"""A video's frames have the colours and the edges that a player shows."""

import struct

import av
import cv2
import numpy as np
import pytest
from PIL import ImageCms

from recognizer.drawing import Film
from recognizer.sources import Recorder, open_source
from recognizer.sources.video.colours import ycbcr_from_bgr
from recognizer.sources.video.decoding import plane_array
from recognizer.sources.video.ycbcr import frame_of, image_of
from tests.sources.clips import write_clip

GREEN = (64, 192, 32)  # BGR, as are the others.
P3_GREEN, THAT_IN_SRGB = (93, 167, 77), (80, 170, 0)


def filled(colour, height=48, width=64):
    return np.full((height, width, len(colour)), colour, np.uint8)


def first_of(path):
    with open_source(path) as source:
        return source.read().image


def with_box(path, kind, content):
    """Add a box to the sample description of a QuickTime file that has one track, and its index at the end."""
    data, box = bytearray(path.read_bytes()), struct.pack(">I4s", 8 + len(content), kind) + content
    start = data.rindex(b"moov")
    for parent in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        start = data.index(parent, start)
        (size,) = struct.unpack_from(">I", data, start - 4)
        struct.pack_into(">I", data, start - 4, size + len(box))
    data[start - 4 + size : start - 4 + size] = box
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(("height", "matrix", "tag"), [(720, "itu709", 1), (718, "itu601", 6)])
def test_a_video_without_tags_is_read_as_browsers_do_and_copied_with_them(tmp_path, height, matrix, tag):
    frame = av.VideoFrame.from_ndarray(filled(GREEN, height), "bgr24").reformat(format="yuv420p", dst_colorspace=matrix)
    with av.open(str(clip := tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 20, {"qp": "4"}, width=64, height=height)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")), *stream.encode()])

    with open_source(clip) as source, Recorder(tmp_path / "b.mp4", source=source) as copy:
        copy.write(source.read().image)

    for image in first_of(clip), Film(clip).picture_at(0), first_of(copy.path):
        np.testing.assert_allclose(image[9, 9], GREEN, atol=5)
    with av.open(str(clip)) as old, av.open(str(copy.path)) as new:
        assert [next(each.decode()).colorspace for each in (old, new)] == [2, tag]


def test_p3_becomes_the_primaries_of_pictures_once(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [filled(P3_GREEN)], colorspace=1, color_primaries=12, color_trc=13)

    with open_source(clip) as source, Recorder(tmp_path / "b.mp4", source=source) as copy:
        copy.write(source.read().image)

    for image in first_of(clip), Film(clip).picture_at(0), first_of(copy.path):
        np.testing.assert_allclose(image[9, 9].astype(int), THAT_IN_SRGB, atol=6)


def test_a_p3_film_keeps_its_transparency(tmp_path):
    image = filled((*P3_GREEN, 255))
    image[:, 32:, 3] = 0
    tags = {"colorspace": 6, "color_primaries": 12, "color_trc": 13}  # They are in the container alone.
    clip = write_clip(tmp_path / "a.mov", [image], codec="prores_ks", pixels="yuva444p10le", **tags)

    shown = Film(clip).picture_at(0).astype(int)

    np.testing.assert_allclose(shown[9, 9, :3], THAT_IN_SRGB, atol=15)  # At the gamut's edge, one level becomes ten.
    assert shown[9, [9, 50], 3].tolist() == [255, 0]


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    clip = with_box(write_clip(tmp_path / "a.mov", [filled((200, 120, 40))] * 2), b"colr", b"prof" + swapped)

    with open_source(clip) as source:
        np.testing.assert_allclose([frame.image[9, 9] for frame in source], [(40, 120, 200)] * 2, atol=3)


@pytest.mark.parametrize(("aperture", "white"), [((40, 24, -4, 2), True), ((900, 24, 0, 0), False)])
def test_a_clean_aperture_is_applied_unless_it_is_a_mistake(tmp_path, capfd, aperture, white):
    if not white and av.library_versions["libavformat"] < (62,):
        pytest.skip("this FFmpeg refuses such a file")
    image = filled((0, 0, 0))
    image[14:38, 8:48] = 255
    clap = b"".join(struct.pack(">2i", value, 1) for value in aperture)  # Width, height, and the centre's offsets.
    clip = with_box(write_clip(tmp_path / "a.mov", [image] * 3), b"clap", clap)

    with open_source(clip) as source:
        source.seek(2)
        shown = source.read().image

    assert (shown.shape[:2], shown.min() > 240) == ((24, 40) if white else (48, 64), white)
    assert (av.logging.get_level(), capfd.readouterr()) == (None, ("", ""))


@pytest.mark.parametrize("size", [(322, 242), (1280, 720)], ids=["BT.601", "BT.709"])
def test_greys_and_colours_come_back_from_a_recording_with_no_drift(tmp_path, size):
    colours = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    colours[0] = np.linspace(0, 255, 8)[:, None]
    with Recorder(tmp_path / "patches.mp4") as recorder:
        recorder.write(cv2.resize(colours, size, interpolation=cv2.INTER_NEAREST))

    with open_source(tmp_path / "patches.mp4") as source:
        errors = cv2.resize(source.read().image, (8, 8), interpolation=cv2.INTER_NEAREST_EXACT) - colours.astype(int)

    assert np.abs(errors).max() <= 3
    assert np.abs(errors.mean(axis=(0, 1))).max() < 0.6
    assert not np.ptp(errors[0], axis=1).any()


@pytest.mark.parametrize("width", [2, 70, 1090])
@pytest.mark.parametrize("matrix", [1, 6])
def test_the_conversions_agree_with_plain_arithmetic(width, matrix):
    image, affine = np.random.default_rng(0).integers(0, 256, (6, width, 3), np.uint8), ycbcr_from_bgr(matrix)
    exact = image @ affine[:, :3].T + affine[:, 3]

    frame = frame_of(image, affine)

    luma, *chroma = map(plane_array, frame.planes)
    np.testing.assert_allclose(luma, exact[..., 0], atol=0.51)
    np.testing.assert_allclose(np.dstack(chroma), exact[..., 1:].reshape(3, 2, -1, 2, 2).mean(axis=(1, 3)), atol=0.51)
    stored = np.dstack([luma, np.dstack(chroma).repeat(2, axis=0).repeat(2, axis=1)])
    back = (stored - affine[:, 3]) @ np.linalg.inv(affine[:, :3]).T
    np.testing.assert_allclose(image_of(frame, affine), back.clip(0, 255), atol=0.51)

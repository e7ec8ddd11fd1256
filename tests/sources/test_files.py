"""Pictures and folders."""

import os

import cv2
import numpy as np
import pytest

from recognizer import InputError, SourceError
from recognizer.io.pictures import write_picture
from recognizer.sources import open_source
from tests.sources.clips import number_of, numbered


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    names = ["a.png", "shot1.png", "Shot2.PNG", "shot10.bmp", "shot11.png"]
    for index, name in enumerate(names):
        write_picture(tmp_path / name, numbered(index))
    (tmp_path / "._shot1.png").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "more.png").mkdir()

    with open_source(tmp_path) as source:
        assert (source.length, source.continuous) == (5, False)
        assert [(frame.path.name, number_of(frame.image)) for frame in source] == list(
            zip(names, range(5), strict=True)
        )
        source.seek(3)
        assert source.read().path.name == "shot10.bmp"


def test_reading_can_go_on_past_a_damaged_picture(tmp_path):
    (tmp_path / "1.png").write_bytes(b"damaged")
    write_picture(tmp_path / "2.png", numbered(2))

    with open_source(tmp_path) as source:
        with pytest.raises(InputError, match=r"1\.png"):
            source.read()
        assert source.read().index == 1


def test_a_picture_is_a_source_of_one_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "one.png"), numbered(3))

    with open_source(str(tmp_path / "one.png")) as source:
        (frame,) = source

    assert (source.length, frame.index, frame.time_s) == (1, 0, 0)
    np.testing.assert_array_equal(frame.image, numbered(3))


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("gone.mp4", "gone.mp4: no such file"), (".", "no pictures"), ("", "empty"), ("x" * 5000, "xxx: ")],
    ids=["missing", "empty folder", "empty name", "long name"],
)
def test_a_source_that_is_not_there_is_named(tmp_path, monkeypatch, spec, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SourceError, match=cause):
        open_source(spec)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(SourceError, match="pipe or a device"):
        open_source(tmp_path / "pipe.mp4")

import contextlib
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer import InputError
from recognizer.depth import read_poses
from recognizer.depth.synthetic.bvh import read_bvh
from recognizer.depth.synthetic.poses import DIRECTIONS

WAVE = Path(__file__).parents[2] / "fixtures" / "forest" / "wave.bvh"
TEXT = WAVE.read_text()


def poses_of(folder, text, encoding="utf-8"):
    (folder / "clip é.bvh").write_bytes(text.encode(encoding))
    return read_poses([folder / "clip é.bvh"])


def test_positions_follow_the_channels_in_their_order():
    motion = read_bvh(WAVE)
    hand = motion.positions[:, motion.names.index("LeftHand")]
    np.testing.assert_allclose(hand, [[73, 140, 0], [18, 195, 0], [5, 140, -73]], atol=1e-9)


def test_poses_are_directions_with_the_heading_taken_out():
    poses = read_poses([WAVE])
    np.testing.assert_allclose(poses[:, DIRECTIONS.index("left_forearm")], [[1, 0, 0], [0, 1, 0], [1, 0, 0]], atol=1e-9)
    np.testing.assert_allclose(poses[:, DIRECTIONS.index("right_shin")], [[0, -1, 0]] * 3, atol=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.rstrip(),
        str.lower,
        str.upper,
        lambda text: text.replace(" ", " \t ").replace("\n", " \n\n"),
        lambda text: re.sub(r"\s*([{}:])\s*", r"\1", text),
        lambda text: re.sub(r"(JOINT|ROOT) ", r"\1 mixamorig:", text),
        lambda text: re.sub(r"(JOINT|ROOT) ", r"\1 mixamorig1_", text),
        lambda text: re.sub(r"(JOINT|ROOT) ", r"\1 Character1_", text),
        lambda text: re.sub(r"JOINT ", r"JOINT Zoë's left rig.", text),
        lambda text: re.sub(r"(JOINT|ROOT) ", r"\1 mixamorig", text),
        lambda text: re.sub(r"JOINT (L|R)(eft|ight)", r"JOINT Bip01 \1 ", text),
    ],
)
def test_other_spellings_read_as_the_clean_file(tmp_path, change):
    np.testing.assert_array_equal(poses_of(tmp_path, change(TEXT)), read_poses([WAVE]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HIERARCHY", "solid cube", "expected HIERARCHY"),
        ("Frames: 3", "Frames: 4", "need 48 values, not 36"),
        ("Frames: 3", "Frames: 999999999", "limit of 5,000,000"),
        ("Frames: 3", "Frames: 2", "need 24 values, not more"),
        ("ROOT Hips", "ROOT " + "a " * 200_000, "limit of 200,000 words"),
        ("ROOT Hips", "ROOT " + "a" * 200_000, "endless word"),
        ("5 90", "nan 90", "expected a number, found 'nan'"),
        ("0.5", "0,5", "expected a number, found '0,5'"),
        ("}\nMOTION", "MOTION", "closing brace is missing"),
        ("Xposition", "Wposition", "unknown channel"),
        ("JOINT Spine", "JOINT a { " * 3000, "limit of 2000 joints"),
        ("LeftForeArm", "Bone7", "unknown skeleton: found no joint for left elbow$"),
        ("OFFSET 30 0 0", "OFFSET 0 0 0", "bones of no length"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"clip é\.bvh: .*{message}"):
        poses_of(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize("shift", range(0, 24, 3))
def test_a_word_may_straddle_two_chunks(tmp_path, shift):
    np.testing.assert_array_equal(poses_of(tmp_path, " " * (65_536 - shift) + TEXT.rstrip()), read_poses([WAVE]))


def test_utf_16_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="UTF-16"):
        poses_of(tmp_path, TEXT, "utf-16")


@settings(max_examples=200)
@given(
    at=st.integers(0, len(TEXT.split()) - 1),
    length=st.integers(0, 3) | st.just(1000),
    word=st.sampled_from(["", "{", "}", "JOINT", "ROOT", "MOTION", "-1", "0", "1e9", "1e999"]) | st.text(max_size=4),
)
def test_any_edit_is_refused_or_gives_unit_directions(tmp_path_factory, at, length, word):
    words = TEXT.split()
    words[at : at + length] = [word]
    with contextlib.suppress(InputError):
        poses = poses_of(tmp_path_factory.getbasetemp(), " ".join(words))
        np.testing.assert_allclose(np.linalg.norm(poses, axis=2), 1)


def test_other_exporters_give_upright_people_who_face_ahead(data):
    clips = sorted((data / "mocap" / "other").glob("*.bvh"))
    assert clips
    for clip in clips:
        mean = dict(zip(DIRECTIONS, read_poses([clip]).mean(axis=0), strict=True))
        assert mean["chest"][1] > 0.8, clip
        assert mean["left_thigh"][1] < -0.5, clip
        assert mean["shoulders"][0] > 0.8, clip
        assert mean["left_foot"][2] + mean["right_foot"][2] > 0.5, clip

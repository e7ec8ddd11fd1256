import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recognizer
from recognizer import InputError
from recognizer.io.container import read_container, write_container
from recognizer.io.pictures import encode_jpeg
from tests.staging import FIXTURES, asset, corner_error, stage

FIXTURE = FIXTURES / "ferns" / "version-1.ferns"
MASKED = FIXTURES / "ferns" / "version-2.ferns"  # The coffee, squeezed into a square picture, and masked to an ellipse.


def test_the_first_format_keeps_its_contents_and_its_answers():
    model, scene = recognizer.load(FIXTURE), stage("coffee")
    leaves = (np.arange(8 * 6).reshape(8, 6) * 37 % 1024).astype(np.uint16)
    (sighting,) = recognizer.Detector([model]).detect(scene.frame)

    assert (model.name, model.size, model.width_m, len(model.keypoints)) == ("caf\xe9", (600, 400), 0.21, 120)
    assert model.store.scores(leaves).sum(axis=1).tolist() == json.loads(FIXTURE.with_suffix(".json").read_text())
    assert corner_error(sighting, scene, model) < 1


def test_the_second_format_keeps_its_mask_its_proportions_and_its_answers(tmp_path):
    model, scene = recognizer.load(MASKED), stage("coffee")
    (sighting,) = recognizer.Detector([model]).detect(scene.frame)
    y, x = np.indices(model.mask.shape)
    model.save(tmp_path / "a.ferns")

    assert (model.size, model.picture.shape, model.print_size) == ((300, 300), (245, 367, 3), pytest.approx((0.3, 0.2)))
    assert (model.mask.astype(bool) != (np.hypot(x / 183 - 1, y / 122 - 1) < 1)).mean() < 0.02
    assert corner_error(sighting, scene, recognizer.load("coffee")) < 1.5
    assert read_container(tmp_path / "a.ferns", "ferns", 2).version == 2
    np.testing.assert_array_equal(recognizer.load(tmp_path / "a.ferns").mask, model.mask)


def test_a_model_comes_back_whole(coffee, tmp_path):
    coffee.with_name("<b>\u732b</b>").with_width(None).save(tmp_path / "\u732b.ferns")
    back = recognizer.load(tmp_path / "\u732b.ferns")

    assert (back.name, back.width_m, back.summary, back.jpeg) == ("<b>\u732b</b>", None, coffee.summary, coffee.jpeg)
    for part in ("starts", "classes", "values"):
        np.testing.assert_array_equal(getattr(back.store, part), getattr(coffee.store, part))
    np.testing.assert_array_equal(back.keypoints.xy, coffee.keypoints.xy)


def test_the_documented_layout_is_enough_to_read_the_leaves():
    with zipfile.ZipFile(FIXTURE) as archive:
        layout = json.loads(archive.read("manifest.json"))["arrays"]
        read = {
            name: np.frombuffer(archive.read(f"{name}.bin"), a["dtype"]).reshape(a["shape"])
            for name, a in layout.items()
        }
    sizes, steps = (read[name][0] + 256 * read[name][1].astype(int) for name in ("leaf_sizes", "class_steps"))
    store = recognizer.load(FIXTURE).store

    np.testing.assert_array_equal(np.cumsum(sizes), store.starts[1:])
    np.testing.assert_array_equal(np.cumsum(steps) % len(read["keypoints"]), store.classes)


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee", "hubble", "tissue"])
def test_a_bundled_model_loads_by_name_and_finds_its_picture(name):
    model, scene = recognizer.load(name), stage(name)
    assert name in recognizer.bundled_models()
    assert model.size == asset(name).shape[1::-1]
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1


def use_or_refuse(path):
    """A file either is refused in one line that names it, or gives a model that is safe to use."""
    try:
        model = recognizer.load(path)
    except InputError as error:
        return str(error)
    for sighting in recognizer.Tracker([model]).update(asset("coffee")[::2, ::2]):
        assert np.isfinite(sighting.corners).all()
    return None


@given(st.integers(0, 10**9), st.integers(1, 255), st.booleans())
def test_a_changed_or_cut_file_is_refused_or_reads_the_same(tmp_path_factory, place, flip, cut):
    data, path = bytearray(FIXTURE.read_bytes()), tmp_path_factory.getbasetemp() / "changed.ferns"
    data[place % len(data)] ^= flip
    path.write_bytes(data[: place % len(data)] if cut else data)
    if (refusal := use_or_refuse(path)) is None:
        np.testing.assert_array_equal(recognizer.load(path).store.values, recognizer.load(FIXTURE).store.values)
    else:
        assert refusal.startswith(f"{path}: ")
        assert "\n" not in refusal


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("width", lambda _: 10**9),
        ("width", lambda _: 6000),
        ("name", lambda _: ""),
        ("name", lambda _: 7),
        ("width_m", lambda _: -1),
        ("sparsity", lambda _: None),
        ("keypoints", lambda a: a[:0]),
        ("keypoints", lambda a: np.resize(a, (5001, 5))),
        ("picture", lambda a: np.append(a, np.tile(np.uint8([0xFF, 0xDA]), 100))),
        ("keypoints", lambda a: a * np.float32("nan")),
        ("keypoints", lambda a: a.astype(np.float64)),
        ("points", lambda a: np.full_like(a, -128)),
        ("points", lambda a: a[:5]),
        ("pairs", lambda a: a[:0]),
        ("pairs", lambda a: a[:, :3]),
        ("leaf_sizes", lambda a: a + 1),
        ("values", lambda a: a[1:]),
        ("picture", lambda a: a[:900]),
        ("print_aspect", lambda _: 0),
        ("print_aspect", lambda _: 3),
        ("print_aspect", lambda _: "wide"),
        ("mask", lambda a: a[1:]),
        ("mask", lambda a: a[:, 1:]),
        ("mask", np.zeros_like),
    ],
)
def test_impossible_contents_with_a_valid_checksum_are_refused(tmp_path, name, change):
    contents = read_container(MASKED if name in ("print_aspect", "mask") else FIXTURE, "ferns", 2)
    fields, arrays = dict(contents.fields), dict(contents.arrays)
    holder = arrays if name in arrays else fields
    holder[name] = change(holder[name])
    write_container(tmp_path / "a.ferns", "ferns", contents.version, fields, arrays)
    with pytest.raises(InputError, match=r"a\.ferns: the file is damaged"):
        recognizer.load(tmp_path / "a.ferns")


def test_foreign_and_newer_files_are_named_as_such(tmp_path):
    write_container(tmp_path / "newer", "ferns", 4, {}, {})
    write_container(tmp_path / "forest", "forest", 1, {}, {})
    np.savez(stream := io.BytesIO(), a=np.zeros(3))
    (tmp_path / "numpy").write_bytes(stream.getvalue())
    (tmp_path / "text").write_text("hello")
    causes = {
        "newer": "upgrade",
        "forest": "is a forest model",
        "numpy": "not a ferns",
        "text": "not a ferns",
        "absent": "No such",
    }
    for name, cause in causes.items():
        assert cause in use_or_refuse(tmp_path / name)


def test_a_picture_narrower_than_training_allows_is_refused(coffee, tmp_path):
    sliver = encode_jpeg(np.zeros((16, 1280, 3), np.uint8), 50)
    dataclasses.replace(coffee, size=(32_000, 400), jpeg=sliver).save(tmp_path / "a.ferns")
    assert "size is impossible" in use_or_refuse(tmp_path / "a.ferns")


def test_a_width_in_words_is_refused_with_its_cause(coffee):
    with pytest.raises(InputError, match=r"must be a number .* got '21cm'"):
        coffee.with_width("21cm")

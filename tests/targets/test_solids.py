import shutil

import numpy as np
import pytest

import recognizer
from recognizer import Box, Collection, Cylinder, InputError
from recognizer.sources import DemoClip
from recognizer.tracking.search.catalogue import MAX_VOTING
from tests.solids import CUP, label
from tests.staging import FIXTURES, QUICK, clutter
from tools import shapes
from tools.fuzz.mutations import archive_of, models_in, opened

CAN = Cylinder(0.066)


def fixture(name):
    return recognizer.load(FIXTURES / "ferns" / f"version-3-{name}.ferns")


def shot_of(name):
    rng, pose = np.random.default_rng(1), shapes.held(190, 0.075, 25, 12, 8)
    if name == "box":
        faces = {path.stem: recognizer.read_picture(path) for path in recognizer.bundled_files("box").picture.iterdir()}
        return shapes.box(faces, clutter(), pose, rng, sizes=(0.08, 0.1, 0.035))
    if name == "cup":
        return shapes.cup(fixture("cup").picture, clutter(), pose, rng, diameters=(0.09, 0.06), height=0.09)
    return shapes.cup(label(), clutter(), pose, rng, diameters=(0.066, 0.066), height=0.09)


def assert_found(models, name, shot):
    (sighting,) = recognizer.Detector(models, camera=recognizer.Camera(600, 600, 319.5, 239.5, 640, 480)).detect(
        shot.frame
    )
    assert sighting.name == name
    np.testing.assert_allclose(sighting.pose.translation, shot.pose.translation, atol=0.004)
    np.testing.assert_allclose(sighting.pose.rotation, shot.pose.rotation, atol=0.04)


def shot_of_the_small_can():
    pose, sizes = shapes.held(190, 0.066, 25, 12), {"diameters": (0.066, 0.066), "height": 0.0652}
    return shapes.cup(label(), clutter(), pose, np.random.default_rng(1), wrap_degrees=260.4, **sizes)


@pytest.mark.parametrize(
    ("name", "shape", "size"),
    [("can", CAN, (483, 210)), ("cup", CUP, (561, 251)), ("box", Box(0.08, 0.1, 0.035), (224, 280))],
)
def test_the_third_format_of_models_keeps_its_contents_and_its_answers(name, shape, size):
    model = fixture(name)
    assert (model.shape, model.size, model.layout.fan is not None) == (shape, size, name == "cup")
    assert_found([model], name, shot_of_the_small_can() if name == "can" else shot_of(name))


def test_the_second_format_of_collections_keeps_its_contents_and_its_answers():
    collection = Collection.load(FIXTURES / "targets" / "version-2.targets")
    assert (collection.names, collection.shapes, collection.widths_m) == (("can", "flat"), (CAN, None), (0.15, 0.21))
    assert_found(collection, "can", shot_of_the_small_can())


def test_shapes_survive_all_that_is_done_to_a_collection_and_only_they_need_the_new_version(tmp_path):
    models = [fixture("cup"), recognizer.load("coffee"), fixture("box")]
    Collection(models).save(path := tmp_path / "all.targets")
    loaded = Collection.load(path)
    loaded[::-1].chosen({"box": "carton", "cup": "cup"}).save(tmp_path / "some.targets")
    loaded[1:2].save(tmp_path / "flat.targets")

    some = Collection.load(tmp_path / "some.targets")
    assert some.shapes == (some["carton"].shape, some.appearance(1).shape) == (models[2].shape, CUP)
    assert (some["cup"].layout.fan, some["carton"].layout.faces) == (models[0].layout.fan, models[2].layout.faces)
    assert [opened((tmp_path / f"{name}.targets").read_bytes())[0]["version"] for name in ("all", "flat")] == [2, 1]
    with pytest.raises(InputError, match="cup: its sizes are those of its shape"):
        loaded.with_widths({"cup": 0.1})


def test_a_model_of_another_shape_than_is_listed_is_damage(tmp_path):
    data = (FIXTURES / "targets" / "version-2.targets").read_bytes()
    manifest, arrays = opened(data)
    del manifest["fields"]["targets"][0]["shape"]
    (tmp_path / "a.targets").write_bytes(archive_of(manifest, arrays, models=models_in(data)))
    with pytest.raises(InputError, match="another shape than is listed"):
        Collection.load(tmp_path / "a.targets")["can"]


@pytest.mark.parametrize("name", ["can", "box"])
def test_a_solid_is_found_through_the_index(tmp_path, name):
    others = [recognizer.load("astronaut").with_name(str(number)) for number in range(MAX_VOTING)]
    Collection([*others, *map(recognizer.load, recognizer.bundled_models())]).save(tmp_path / "many.targets")
    assert_found(Collection.load(tmp_path / "many.targets"), name, shot_of(name))


def test_a_collection_is_trained_again_for_another_shape_and_never_loses_one_in_silence(tmp_path):
    (tmp_path / "cans").mkdir()
    shutil.copy(recognizer.bundled_files("can").picture, tmp_path / "cans")

    def update(options=QUICK, **how):
        done = recognizer.train_collection(tmp_path / "cans", tmp_path / "a.targets", options, processes=1, **how)
        return done.trained, done.collection.shapes, len(done.skipped)

    assert update(shape=CAN) == (("can",), (CAN,), 0)
    assert update(shape=CAN) == update(None) == ((), (CAN,), 0)
    assert update() == ((), (CAN,), 1)
    assert update(shape=Cylinder(0.08)) == (("can",), (Cylinder(0.08),), 0)
    for how, words in ({"shape": Box(1, 1, 1)}, "box on its own"), ({"shape": CUP}, "needs its label's height"):
        with pytest.raises(InputError, match=words):
            update(**how)


def test_a_solid_is_rated_on_its_shape_and_a_label_that_is_half_blank_rates_lower():
    whole, half = recognizer.rate(recognizer.load("can")), label()
    half[:, : half.shape[1] * 3 // 5] = 230
    assert (whole.verdict, recognizer.rate(recognizer.load("box")).verdict) == ("good", "good")
    assert recognizer.rate(recognizer.train(half, QUICK, shape=CAN)).score < whole.score - 20


def test_a_survey_tells_duplicates_from_flavours_and_from_the_flat_label():
    can, flavour = recognizer.load("can"), label()
    flavour[:150, 440:1000] = flavour[:150, 440:1000][::-1, ::-1]
    models = [
        can,
        can.with_name("again"),
        recognizer.train(flavour, QUICK, name="flavour", shape=CAN),
        recognizer.train(label(), QUICK, name="flat"),
        recognizer.load("box"),
        recognizer.load("box").with_name("carton"),
    ]
    found = recognizer.survey(models, weakest=0)
    assert set(found.duplicates) == {("can", "again"), ("box", "carton")}
    assert found.families == (("can", "again", "flavour", "flat"),)


@pytest.mark.parametrize("name", ["can", "box"])
def test_the_demo_clip_turns_a_solid_all_the_way_round_under_one_id(name):
    clip = DemoClip(name)
    tracker, fronts = recognizer.Tracker(map(recognizer.load, recognizer.bundled_models()), clip.camera), []
    for frame in clip:
        (sighting,), truth = tracker.update(frame.image), clip.camera_from_target(frame.index)
        assert (sighting.name, sighting.id) == (name, 1)
        np.testing.assert_allclose(sighting.pose.matrix[:3, 3], truth[:3, 3], atol=0.005)
        np.testing.assert_allclose(sighting.pose.rotation, truth[:3, :3], atol=0.06)
        fronts.append(truth[2, 2])
    assert min(fronts) < -0.9 < 0.9 < max(fronts)


@pytest.mark.parametrize(("index", "value"), [(0, 9e11), (1, -9e11), (2, 1e-9), (2, 1e9)])
def test_a_fan_that_is_off_its_artwork_is_damage(tmp_path, index, value):
    manifest, arrays = opened((FIXTURES / "ferns" / "version-3-cup.ferns").read_bytes())
    manifest["fields"]["fan"][index] = value
    (tmp_path / "a.ferns").write_bytes(archive_of(manifest, arrays))
    with pytest.raises(InputError, match="its fan does not lie on its artwork"):
        recognizer.load(tmp_path / "a.ferns")

import zipfile

import numpy as np
import pytest

import recognizer
from recognizer import Collection, InputError
from recognizer.io.container import write_container
from recognizer.targets import collectionfile, modelfile
from recognizer.tracking.search import catalogue, indexed
from tests.staging import FIXTURES, corner_error, stage

NAMES = ("astronaut", "chelsea", "coffee")


@pytest.fixture(scope="module")
def models():
    return [recognizer.load(name) for name in NAMES]


@pytest.fixture
def saved(models, tmp_path):
    Collection(models).save(tmp_path / "three.targets")
    return tmp_path / "three.targets"


@pytest.fixture
def unpacked(monkeypatch):
    """The origins of the models that are unpacked from here on."""
    origins, unpack = [], modelfile.unpacked

    def spy(data, origin, *rest, **options):
        origins.append(origin)
        return unpack(data, origin, *rest, **options)

    monkeypatch.setattr(modelfile, "unpacked", spy)
    return origins


def test_it_is_a_sequence_that_also_knows_names(models):
    collection = Collection(iter(models))
    assert (list(collection), collection[-1], collection["chelsea"]) == (models, models[2], models[1])
    assert (collection[1:].names, "coffee" in collection, "tea" in collection) == (NAMES[1:], True, False)
    with pytest.raises(InputError, match="no target named 'tea'"):
        collection["tea"]


@pytest.mark.parametrize("wrong", ["coffee", [None], 3])
def test_it_takes_only_models(wrong):
    with pytest.raises(InputError, match="expected a list of models"):
        Collection(wrong)


def test_models_come_back_byte_for_byte(models, saved, tmp_path):
    loaded = Collection.load(saved)
    assert [modelfile.packed(model) for model in loaded] == [modelfile.packed(model) for model in models]
    loaded.save(tmp_path / "again.targets")
    assert (tmp_path / "again.targets").read_bytes() == saved.read_bytes()


def test_loading_joining_and_saving_unpack_nothing(saved, tmp_path, unpacked):
    joined = Collection([Collection.load(saved)[1:], recognizer.load("hubble")])
    joined.save(tmp_path / "joined.targets")
    assert (Collection.load(tmp_path / "joined.targets").names, unpacked) == (("chelsea", "coffee", "hubble"), [])
    assert joined["coffee"] is joined[1]
    assert unpacked == [f"{saved}: target 'coffee'"]


def test_a_detector_takes_it(saved):
    assert [each.name for each in recognizer.Detector(Collection.load(saved)).detect(stage("coffee").frame)] == [
        "coffee"
    ]


def test_widths_change_in_a_copy_and_are_saved(saved):
    original = Collection.load(saved)
    original.with_widths({"coffee": 0.3, "chelsea": None}).save(saved)
    assert [model.width_m for model in Collection.load(saved)] == [0.16, None, 0.3]
    assert original["coffee"].width_m == 0.16
    with pytest.raises(InputError, match="printed width"):
        original.with_widths({"coffee": -1})


def test_a_folder_or_a_single_model_loads_too(models, tmp_path):
    for model, name in zip(models, ("10.ferns", "2.FERNS", "inner/1.ferns"), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        model.save(tmp_path / name)
    (tmp_path / "._2.ferns").write_text("what macOS leaves")
    folder = Collection.load(tmp_path)
    assert folder.names == ("chelsea", "astronaut", "coffee")
    assert Collection.load(tmp_path / "10.ferns").names + Collection.load("hubble").names == ("astronaut", "hubble")
    models[0].save(tmp_path / "2.FERNS")
    with pytest.raises(InputError, match=r"2\.FERNS: the file has changed"):
        folder[0]


def test_namesakes_are_not_saved(coffee, tmp_path):
    with pytest.raises(InputError, match="2 targets are named 'coffee'"):
        Collection([coffee, coffee]).save(tmp_path / "two.targets")
    assert list(tmp_path.iterdir()) == []


def test_an_empty_one_comes_back(tmp_path):
    Collection([]).save(tmp_path / "none.targets")
    assert len(Collection.load(tmp_path / "none.targets")) == 0


def test_too_many_are_refused_before_any_work(coffee):
    with pytest.raises(InputError, match="limited to 10,000 targets"):
        Collection([coffee] * (collectionfile.MAX_TARGETS + 1))


def test_a_model_with_other_tests_is_kept_without_codes(coffee, tmp_path):
    Collection([recognizer.load(FIXTURES / "ferns" / "version-1.ferns"), coffee]).save(tmp_path / "mixed.targets")
    assert Collection.load(tmp_path / "mixed.targets").uncoded == [0]


def test_an_appearance_has_the_picture_without_the_votes(models, saved):
    appearance = Collection.load(saved).appearance(2)
    np.testing.assert_array_equal(appearance.picture, models[2].picture)
    assert (appearance.name, len(appearance.store.values)) == ("coffee", 0)


def test_a_damaged_model_is_named_when_it_is_first_read(saved, monkeypatch):
    with zipfile.ZipFile(saved) as archive:
        middle = archive.getinfo("models/1.ferns").header_offset + 5000
    data = bytearray(saved.read_bytes())
    data[middle] ^= 1
    saved.write_bytes(data)
    monkeypatch.setattr(catalogue, "MAX_VOTING", 0)
    monkeypatch.setattr(indexed, "KEPT", 1)  # As in a large collection, where few are ever unpacked.
    detector = recognizer.Detector(Collection.load(saved))
    with pytest.raises(InputError, match=r"three\.targets: target 'chelsea': the file is damaged"):
        detector.detect(stage("chelsea").frame)
    assert [each.name for each in detector.detect(stage("astronaut").frame)] == ["astronaut"]


def test_each_reader_names_the_other_kind_of_file(saved):
    with pytest.raises(InputError, match="it is a collection of targets"):
        recognizer.load(saved)
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        Collection.load(saved)


def test_the_first_format_keeps_its_contents_and_its_answers(monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_VOTING", 0)
    collection = Collection.load(FIXTURES / "targets" / "version-1.targets")
    assert [(each.name, each.size, each.width_m) for each in collection] == [
        ("caf\xe9", (600, 400), 0.21),
        ("pets/cat", (451, 300), 0.21),
    ]
    for model, scene in zip(collection, (stage("coffee"), stage("chelsea")), strict=True):
        (sighting,) = recognizer.Detector(collection).detect(scene.frame)
        assert (sighting.name, corner_error(sighting, scene, model) < 2) == (model.name, True)


def test_a_newer_format_is_refused(tmp_path):
    write_container(tmp_path / "next.targets", "targets", 3, {}, {})
    with pytest.raises(InputError, match="version 3 is newer"):
        Collection.load(tmp_path / "next.targets")

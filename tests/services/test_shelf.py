import pytest

import recognizer
from recognizer import Collection, InputError
from recognizer.targets.packed import Packed
from recognizer_app.services.shelf import Listed, Shelf


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("shelf") / "both.targets")
    Collection([recognizer.load("coffee"), recognizer.load("hubble")]).save(path)
    return [
        Listed("a", "stars", 0.5, path, "hubble"),
        Listed("b", "cup", None, path, "coffee"),
        Listed("c", "own", 0.2, str(recognizer.bundled_files("coffee").model)),
        Listed("d", "fresh", None, "nowhere.ferns", unsaved=recognizer.load("hubble")),
    ]


def test_the_list_gives_the_order_the_names_and_the_widths_and_members_stay_packed(listed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Packed, "model", lambda _: pytest.fail("unpacked"))
        collection = Shelf().collection(listed)

    collection = Collection(collection)
    assert [(m.name, m.width_m) for m in collection] == [("stars", 0.5), ("cup", None), ("own", 0.2), ("fresh", None)]
    assert collection["stars"].jpeg == Shelf().model(listed[0]).jpeg == recognizer.load("hubble").jpeg


def test_a_missing_file_raises_or_is_left_out(listed):
    targets, complaints = [Listed("e", "gone", None, "gone.ferns"), *listed[:1]], []

    with pytest.raises(InputError, match=r"gone\.ferns"):
        Shelf().collection(targets)
    assert Shelf().collection(targets, complaints.append).names == ("stars",)
    assert len(complaints) == 1


def test_the_models_of_a_long_list_stay_packed(monkeypatch):
    path = str(recognizer.bundled_files("coffee").model)
    monkeypatch.setattr("recognizer_app.services.shelf._MAX_UNPACKED", 2)

    collection = Shelf().collection([Listed(key, key, 0.3, path) for key in "abc"])

    assert all(isinstance(member, Packed) for member in collection._members)
    assert (collection.widths_m, collection["b"].name) == ((0.3, 0.3, 0.3), "b")

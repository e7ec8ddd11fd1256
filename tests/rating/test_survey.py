import recognizer
from recognizer.rating.kinship import Relatives
from tests.staging import FIXTURES, QUICK, asset
from tools import sets


def test_families_duplicates_and_the_weakest_are_named(coffee, astronaut):
    badges = [recognizer.train(sets.badge(asset("chelsea"), seed), QUICK, name=f"badge {seed}") for seed in range(2)]
    feeble = recognizer.train(asset("tissue"), recognizer.TrainingOptions(views=20, keypoints=40), name="feeble")
    found = recognizer.survey([coffee, *badges, astronaut, feeble, coffee.with_name("twin")], weakest=1)
    assert (found.families, found.duplicates) == ((("badge 0", "badge 1"),), (("coffee", "twin"),))
    assert list(found.weakest) == ["feeble"]


def test_a_model_with_other_tests_is_compared_too(coffee, astronaut):
    old = recognizer.load(FIXTURES / "ferns" / "version-1.ferns")
    assert recognizer.survey([astronaut, old, coffee], weakest=0).duplicates == ((old.name, "coffee"),)


def test_the_comparisons_grow_in_step_with_the_targets(coffee, monkeypatch):
    compared, compare = [], Relatives.kinship
    monkeypatch.setattr(Relatives, "kinship", lambda *arguments: compared.append(1) or compare(*arguments))
    (group,) = recognizer.survey([coffee.with_name(str(number)) for number in range(12)], weakest=0).duplicates
    assert (len(group), len(compared)) == (12, 11)

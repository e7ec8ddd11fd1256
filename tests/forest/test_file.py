import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer import InputError
from recognizer.forest import ForestOptions, OnlineForest, table_rows
from recognizer.io.container import Contents, read_container, write_container

FIXTURE = Path(__file__).parents[1] / "fixtures" / "forest" / "rings-v1.forest"
X = np.random.default_rng(0).normal(size=(6000, 3))
Y = np.minimum(np.hypot(X[:, 0], X[:, 1]), 2).astype(int)


def stored():
    contents = read_container(FIXTURE, "forest", 1)
    return dict(contents.fields), dict(contents.arrays)


@pytest.mark.parametrize("cut", [0, 7, 2500])
def test_saving_and_resuming_gives_the_same_file_as_an_unbroken_run(tmp_path, cut):
    whole, first = (OnlineForest(3, 3, ForestOptions(trees=12, fringe=5)) for _ in range(2))
    whole.learn(table_rows(X), Y)
    whole.save(tmp_path / "whole.forest")
    first.learn(table_rows(X[:cut]), Y[:cut])
    first.save(tmp_path / "resumed.forest")

    resumed = OnlineForest.load(tmp_path / "resumed.forest")
    resumed.probabilities(table_rows(X))
    resumed.learn(table_rows(X[cut:]), Y[cut:])
    resumed.save(tmp_path / "resumed.forest")

    assert (tmp_path / "resumed.forest").read_bytes() == (tmp_path / "whole.forest").read_bytes()


def test_without_statistics_it_predicts_the_same_and_still_grows(tmp_path):
    forest = OnlineForest.load(FIXTURE)
    forest.save(tmp_path / "small.forest", statistics=False)
    small = OnlineForest.load(tmp_path / "small.forest")
    np.testing.assert_array_equal(small.probabilities(table_rows(X)), forest.probabilities(table_rows(X)))
    small.learn(table_rows(X), Y)
    assert small.leaf_count > forest.leaf_count


def test_version_1_keeps_its_answers():
    answers = json.loads(FIXTURE.with_suffix(".json").read_text())
    found = OnlineForest.load(FIXTURE).probabilities(table_rows(answers["points"]))
    np.testing.assert_allclose(found, answers["probabilities"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("node_link", 0, "do not form a tree"),
        ("node_link", 10**6, "do not form a tree"),
        ("node_dimension", 3, "dimension that does not exist"),
        ("node_threshold", np.nan, "not a number"),
        ("tree_leaves", 0, "impossible size"),
        ("tree_active", 99, "impossible size"),
        ("fringe0_leaf", 10**6, "statistics are impossible"),
        ("fringe0_dimensions", -1, "statistics are impossible"),
        ("fringe0_left", 60_000, "statistics are impossible"),
    ],
)
def test_impossible_contents_under_a_valid_checksum_are_refused(tmp_path, name, value, message):
    fields, arrays = stored()
    arrays[name].flat[0] = value
    write_container(tmp_path / "bad.forest", "forest", 1, fields, arrays)
    with pytest.raises(InputError, match=rf"bad\.forest: .*{message}"):
        OnlineForest.load(tmp_path / "bad.forest")


@settings(max_examples=300)
@given(st.data())
def test_any_changed_value_is_refused_or_leaves_a_forest_that_works(data):
    fields, arrays = stored()
    if data.draw(st.integers(0, 4)):
        array = arrays[data.draw(st.sampled_from(sorted(arrays)))]
        value = data.draw(st.integers(-3, 40) | st.sampled_from([65_535, 2**31 - 1, -(2**31), 2**62]))
        array.flat[data.draw(st.integers(0, array.size - 1))] = np.array(value).astype(array.dtype)
    else:
        group = data.draw(st.sampled_from([fields, fields["options"]]))
        group[data.draw(st.sampled_from(sorted(group)))] = data.draw(st.integers(-1, 9) | st.floats() | st.text())
    with contextlib.suppress(InputError):
        forest = OnlineForest.from_contents(Contents("changed", 1, fields, arrays))
        forest.learn(table_rows(X[:500]), Y[:500])
        np.testing.assert_allclose(forest.probabilities(table_rows(X[:50])).sum(axis=1), 1, atol=1e-5)


@given(at=st.integers(0, FIXTURE.stat().st_size - 1), byte=st.integers(0, 255), truncate=st.booleans())
def test_damaged_bytes_are_refused_or_harmless(tmp_path_factory, at, byte, truncate):
    path, data = tmp_path_factory.getbasetemp() / "damaged.forest", FIXTURE.read_bytes()
    path.write_bytes(data[:at] if truncate else data[:at] + bytes([byte]) + data[at + 1 :])
    with contextlib.suppress(InputError):
        found = OnlineForest.load(path).probabilities(table_rows(X[:50]))
        np.testing.assert_array_equal(found, OnlineForest.load(FIXTURE).probabilities(table_rows(X[:50])))


def test_the_largest_votes_can_be_overruled():
    fields, arrays = stored()
    arrays["leaf_votes"] = np.full_like(arrays["leaf_votes"], 2**32 - 1)
    forest = OnlineForest.from_contents(Contents("full", 1, fields, arrays))
    forest.overrule(table_rows(X[:1]), [2])
    np.testing.assert_allclose(forest.probabilities(table_rows(X[:1])), [[1 / 7, 1 / 7, 5 / 7]], rtol=1e-5)


def test_a_fringe_that_does_not_fit_in_memory_is_refused(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("recognizer.forest.packing._fill_fringe", exhausted)
    with pytest.raises(InputError, match="not enough memory"):
        OnlineForest.load(FIXTURE)

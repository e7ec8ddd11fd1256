import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

from recognizer import InputError
from recognizer.io.container import read_container, write_container


def test_fields_and_arrays_come_back(tmp_path):
    write_container(tmp_path / "f", "toy", 1, {"n": 3}, {"a": np.arange(6, dtype=">i2").reshape(2, 3).T})
    contents = read_container(tmp_path / "f", "toy", 1)
    assert contents.field("n", float) == 3.0
    assert contents.array("a", np.int16, 3, None).tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(InputError, match="wrong shape"):
        contents.array("a", np.int16, 2, None)


@pytest.mark.parametrize("claimed", [8, 2_000_000_000])
def test_a_member_that_unpacks_to_far_more_is_refused_without_unpacking(tmp_path, claimed):
    manifest = {
        "format": "recognizer-toy",
        "version": 1,
        "fields": {},
        "arrays": {"a": {"dtype": "uint8", "shape": [8]}},
    }
    with zipfile.ZipFile(tmp_path / "f", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr("a.bin", bytes(50_000_000))
    size = struct.pack("<I", 50_000_000)
    (tmp_path / "f").write_bytes((tmp_path / "f").read_bytes().replace(size, struct.pack("<I", claimed)))

    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        read_container(tmp_path / "f", "toy", 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    "manifest", ["[1]", "[" * 100_000, "null", '{"format": "recognizer-toy", "version": 1}', "\xff"], ids=range(5)
)
def test_a_manifest_of_the_wrong_structure_is_refused(tmp_path, manifest):
    with zipfile.ZipFile(tmp_path / "f", "w") as archive:
        archive.writestr("manifest.json", manifest)
    with pytest.raises(InputError, match="damaged"):
        read_container(tmp_path / "f", "toy", 1)


def test_an_archive_of_very_many_members_is_refused_before_they_are_listed(tmp_path):
    directory = (b"PK\x01\x02" + bytes(42)) * 250_000
    (tmp_path / "f").write_bytes(b"PK" + directory + struct.pack("<4s8xII2x", b"PK\x05\x06", len(directory), 2))
    with pytest.raises(InputError, match="too many members"):
        read_container(tmp_path / "f", "toy", 1)


def test_the_many_arrays_of_a_large_forest_come_back(tmp_path):
    write_container(tmp_path / "f", "toy", 1, {}, {f"fringe{i}_thresholds": np.ones((1, 1, 1)) for i in range(12_000)})
    assert len(read_container(tmp_path / "f", "toy", 1).arrays) == 12_000

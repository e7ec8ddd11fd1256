"""The browser's reader of .ferns files, on bad ones."""

import struct
import zipfile

import numpy as np
import pytest

from tests.staging import FIXTURES
from tools.fuzz.mutations import archive_of, opened
from tools.fuzz.web import fuzz
from tools.web.chromium import ScriptError

SOUND = (FIXTURES / "ferns" / "version-1.ferns").read_bytes()


def with_array(name, array, packing=zipfile.ZIP_STORED):
    manifest, arrays = opened(SOUND)
    manifest["arrays"][name] = {"dtype": "uint8", "shape": array.shape}
    return archive_of(manifest, arrays | {name: array}, packing)


def huge_picture():
    jpeg = bytearray(opened(SOUND)[1]["picture"])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    return with_array("picture", np.frombuffer(jpeg, np.uint8))


BAD = {
    "not a ferns model$": lambda: b"<!doctype html>",
    "it is a collection": lambda: (FIXTURES / "targets" / "version-1.targets").read_bytes(),
    "truncated or damaged: its end is missing": lambda: SOUND[:-100],
    "does not match its checksum": lambda: SOUND[:9000] + bytes(8) + SOUND[9008:],
    "format version 4 is newer": lambda: archive_of(opened(SOUND)[0] | {"version": 4}, opened(SOUND)[1]),
    "larger than the limit of 50 MB": lambda: bytes(50_000_001),
    "the limit of 50 MB": lambda: with_array("values", np.zeros(50_000_000, np.uint8), zipfile.ZIP_DEFLATED),
    "more than 4 megapixels": huge_picture,
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_model_is_refused_by_name_and_cause(browser, words):
    with pytest.raises(ScriptError, match=f"(?m)InputError: bad.ferns: .*{words}"):
        browser.run("load", browser.file(BAD[words](), "bad.ferns"))


def test_a_missing_model_is_refused(browser):
    with pytest.raises(ScriptError, match=r"InputError: none\.ferns: it could not be downloaded: .*404"):
        browser.run("load", "none.ferns")


def test_a_model_is_read_from_its_bytes(browser):
    assert browser.run("async (address) => (await load(await bytesOf(address))).name", browser.file(SOUND)) == "caf\xe9"


def test_spoilt_models_are_refused_or_work(browser):
    outcomes = fuzz(browser, 70)
    assert min(outcomes["refused"], outcomes["accepted and found"]) > 5

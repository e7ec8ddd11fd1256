"""What an export reads besides pictures and films: 3D models, guides, and the last export's folder."""

import json
import shutil
import struct
import warnings
from pathlib import Path
from random import Random

from recognizer import InputError, OutputError
from recognizer.sources import check_sound
from recognizer_app.web.folder import Folder
from recognizer_app.web.record import RECORD_NAME
from recognizer_app.web.scratch import Scratch
from recognizer_app.web.solids import Solid
from recognizer_app.web.sounds import write_sound
from tools.fuzz.mutations import spoil_bytes, spoil_json, spoil_text

_SITES = Path(__file__).parents[2] / "tests" / "fixtures" / "site"
_GLB_HEAD = struct.Struct("<4sIII4s")  # The file's header, and that of its JSON.


def spoil_solid(data: bytes, rng: Random) -> bytes:
    if rng.random() < 0.2:
        return spoil_bytes(data, rng)
    end = _GLB_HEAD.size + _GLB_HEAD.unpack_from(data)[3]
    text = json.dumps(spoil_json(json.loads(data[_GLB_HEAD.size : end]), rng)).encode()
    rest = text + data[end:]
    return _GLB_HEAD.pack(b"glTF", 2, _GLB_HEAD.size + len(rest), len(text), b"JSON") + rest


def use_solid(path: Path, _: Random) -> None:
    solid = Solid(path)
    solid.write(path.with_name("written.glb"), solid.animations)


def use_guide(path: Path, _: Random) -> None:
    check_sound(path)
    write_sound(path, written := path.with_name("written.m4a"), lambda: None)
    assert written.stat().st_size < 5_000_000, "a sound of a few kilobytes has made a large file"


def spoil_folder(rng: Random) -> bytes:
    """Return the name of a fixture's record or site.json, and on the next lines what is to take its place."""
    name = f"version-{rng.choice((1, 2))}/{rng.choice((RECORD_NAME, 'site.json'))}"
    seed = (_SITES / name).read_bytes()
    spoilt = spoil_text(seed, rng) if rng.random() < 0.3 else json.dumps(spoil_json(json.loads(seed), rng)).encode()
    return name.encode() + b"\n" + spoilt


def use_folder(path: Path, _: Random) -> None:
    name, spoilt = path.read_bytes().split(b"\n", 1)
    shutil.rmtree(root := path.with_name("sites"), ignore_errors=True)
    shutil.copytree(_SITES, root, ignore=shutil.ignore_patterns("content"))
    (root / name.decode()).write_bytes(spoilt)
    site, out = Scratch(root / "new"), (root / name.decode()).parent
    site.path("site.json").write_bytes((_SITES / "version-2" / "site.json").read_bytes().replace(b"museum", b"gallery"))
    for page in "index.html", "page/page.css":
        site.path(page).touch()
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            folder = Folder(out, [], force=False)
            for fingerprint in json.loads((_SITES / "version-2" / RECORD_NAME).read_bytes())["made"]:
                folder.earlier(fingerprint)
            folder.install(site, {})
    except OutputError as error:
        raise InputError(f"{path}: {error}") from error
    Folder(out, [], force=False)  # The new record can be read.

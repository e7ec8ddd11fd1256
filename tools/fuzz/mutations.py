"""Ways to spoil an input: as bytes, as words, as JSON, and as a model whose checksums stay valid."""

import copy
import io
import json
import math
import re
import struct
import zipfile
from random import Random

import numpy as np

_NUMBERS = (0, 1, -1, 2, 16, 17, 255, 256, 32_000, 65_535, 65_536, 2**31 - 1, 2**31, 2**62, 2**63, 2**64, 10**400)
_REALS = (0.5, -0.0, 1e-4, 1e-40, 1e-300, 9e3, 9e8, 9e11, 1e38, 1e308, math.inf, -math.inf, math.nan)
_OTHERS = (None, True, False, "", "x", "../x", "a\nb", "\0", "\ud800", "\u732b" * 300, [], [[]], [1, 2], {}, {"a": 1})
_WORDS = (
    *(str(number) for number in _NUMBERS + _REALS),
    *"{}[]:,-?!&*<>\"'#%\u0663\u00b2\ufeff\0",
    *("---", "!!binary", "&a", "*a", "<!--", "1,5", "1e999"),
    *("", "\n", "\r", "\t", "9" * 5000, "[" * 3000, "<a>" * 3000, '"\\ud800"', '"\\U99999999"', "&#0;"),
)


def spoil_bytes(data: bytes, rng: Random) -> bytes:
    """Overwrite, cut, drop or repeat a few runs of bytes."""
    spoilt = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 6))):
        # A file's structure is mostly at its ends.
        at = rng.choice((rng.randrange(len(spoilt) + 1), rng.randrange(400), max(len(spoilt) - rng.randrange(900), 0)))
        size = rng.choice((1, 1, 2, 4, 40))
        run = rng.choice((rng.randbytes(size), b"\xff" * size, bytes(size), b"", spoilt[at : at + size] * 3))
        spoilt[at : len(spoilt) if rng.random() < 0.05 else at + size] = run
    return bytes(spoilt)


def spoil_words(text: str, rng: Random) -> str:
    """Replace, repeat or drop a few words or runs of words."""
    words = re.findall(r"[\w.+-]+|\s+|.", text)
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, size = rng.randrange(len(words) + 1), rng.choice((1, 1, 1, 1, 3, 20))
        run = words[at : at + size]
        words[at : at + size] = rng.choice(([rng.choice(_WORDS)], [rng.choice(words or [""])], run * 2, []))
    return "".join(words)


def spoil_text(data: bytes, rng: Random) -> bytes:
    if rng.random() < 0.2:
        return spoil_bytes(data, rng)
    return spoil_words(data.decode(), rng).encode("utf-16" if rng.random() < 0.03 else "utf-8")


def spoil_json(value: object, rng: Random) -> object:
    """Return a copy in which one value, at any depth, is another or is gone."""
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        value, key = copy.copy(value), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.07:
            del value[key]
        else:
            value[key] = spoil_json(value[key], rng)
        return value
    if type(value) in (int, float) and abs(value) < 2**63 and rng.random() < 0.4:
        return rng.choice((value + 1, value - 1, value * 2, value // 2, -value, float(value)))
    return rng.choice(rng.choice((_NUMBERS, _REALS, _OTHERS)))


def spoil_array(array: np.ndarray, rng: Random) -> np.ndarray:
    """Change the shape, the order or the values. Most changes are slight, so that they get past the first checks."""
    choice = rng.random()
    if choice < 0.15 or array.size == 0:
        cuts = array[:0], array[:1], array[1:], array[..., :1], array[..., 1:]
        return rng.choice((*cuts, array.T, array.ravel(), array[None], np.concatenate([array, array])))
    if choice < 0.25:
        return rng.choice((array[::-1], np.roll(array, 1, axis=-1), np.sort(array, axis=-1)))
    if array.dtype == np.uint8 and array.ndim == 1 and choice < 0.7:  # It may be a JPEG.
        return np.frombuffer(spoil_bytes(array.tobytes(), rng), np.uint8)
    flat = array.flatten()
    if array.dtype.kind == "f":
        extremes = (*_REALS, *_NUMBERS[:10])
    else:
        limits = np.iinfo(array.dtype)
        extremes = [n for n in (*_NUMBERS, -32, 32, limits.min, limits.max) if limits.min <= n <= limits.max]
    at, columns = rng.randrange(flat.size), array.shape[-1]
    places = rng.choice((at, at, slice(at, at + 20), slice(at % columns, None, columns), slice(None)))
    with np.errstate(all="ignore"):
        flat[places] = rng.choice((rng.choice(extremes), rng.choice(flat), flat.max()))
    return flat.reshape(array.shape)


def spoil_model(data: bytes, rng: Random) -> bytes:
    """Spoil a container. Four times in five it stays a sound archive, so that only the contents are impossible."""
    choice = rng.random()
    if choice < 0.15:
        return spoil_bytes(data, rng)
    (manifest, arrays), models = opened(data), models_in(data)
    if choice < 0.2:
        return _understated(manifest, arrays, rng)
    if choice < 0.3:
        return archive_of(spoil_json(manifest, rng), arrays, models=models)
    if models and choice < 0.5:
        name = rng.choice(list(models))
        models[name] = spoil_model(models[name], rng) if choice < 0.47 else rng.choice([b"", *models.values()])
        return archive_of(manifest, arrays, models=models)
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        if rng.random() < 0.3:
            manifest["fields"] = spoil_json(manifest["fields"], rng)
        else:
            name = rng.choice(list(arrays))
            array = arrays[name] = spoil_array(arrays[name], rng)
            manifest["arrays"][name] = {"dtype": array.dtype.name, "shape": array.shape}
    return archive_of(manifest, arrays, models=models)


def spoil_shape(data: bytes, rng: Random) -> bytes:
    """Spoil only what a model says of its shape, and of how its artwork lies on that."""
    manifest, arrays = opened(data)
    for _ in range(rng.choice((1, 1, 2))):
        name = rng.choice(("shape", "shape", "fan", "faces", "width_m", "print_aspect"))
        manifest["fields"][name] = spoil_json(manifest["fields"].get(name), rng)
    return archive_of(manifest, arrays)


def spoil_npz(data: bytes, rng: Random) -> bytes:
    """Spoil the archive or, under valid checksums, one array's values or header."""
    if rng.random() < 0.2:
        return spoil_bytes(data, rng)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice(list(members))
    if rng.random() < 0.5:
        np.save(array := io.BytesIO(), spoil_array(np.load(io.BytesIO(members[name])), rng))
        members[name] = array.getvalue()
    else:
        header, _, values = members[name][10:].partition(b"\n")
        header = spoil_words(header.decode().rstrip(), rng).encode() + b"\n"
        members[name] = members[name][:8] + struct.pack("<H", len(header)) + header + values
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return stream.getvalue()


def opened(data: bytes) -> tuple[dict, dict[str, np.ndarray]]:
    """Return a sound container's manifest and arrays."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        return manifest, {
            name: np.frombuffer(archive.read(f"{name}.bin"), entry["dtype"]).reshape(entry["shape"])
            for name, entry in manifest["arrays"].items()
        }


def models_in(data: bytes) -> dict[str, bytes]:
    """Return the files within a sound collection."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(".ferns")}


def archive_of(
    manifest: object,
    arrays: dict[str, np.ndarray],
    packing: int = zipfile.ZIP_STORED,
    models: dict[str, bytes] | None = None,
) -> bytes:
    """Return a container, without the checks of the library's writer."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w", packing, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            archive.writestr(f"{name}.bin", array.tobytes())
        for name, data in (models or {}).items():
            archive.writestr(name, data)
    return stream.getvalue()


def _understated(manifest: dict, arrays: dict[str, np.ndarray], rng: Random) -> bytes:
    """Return an archive in which one member unpacks to a megabyte, and claims another size."""
    name, size = rng.choice(list(arrays)), 1_000_003
    claimed = rng.choice((arrays[name].nbytes, arrays[name].nbytes, 0, 399_000_000, 2**32 - 1))
    data = archive_of(manifest, arrays | {name: np.zeros(size, np.uint8)}, zipfile.ZIP_DEFLATED)
    return data.replace(struct.pack("<I", size), struct.pack("<I", claimed))

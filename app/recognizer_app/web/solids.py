"""A .glb for the page: refused unless three.js draws it rightly, and put together again from only what is drawn."""

import base64
import io
import json
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, JpegImagePlugin

from recognizer import InputError
from recognizer.io import open_input, other_kind

_Json = dict[str, Any]

_MAX_BYTES = 1_000_000_000
_HEADER = struct.Struct("<4sII")  # The file's mark, version and length.
_CHUNK = struct.Struct("<I4s")  # Its length and kind.
_PARTS = (
    *("accessors", "animations", "cameras", "extensions", "images", "materials", "meshes", "nodes", "samplers"),
    *("scene", "scenes", "skins", "textures"),
)
_MATERIALS = (
    *("anisotropy", "clearcoat", "diffuse_roughness", "dispersion", "emissive_strength", "ior", "iridescence"),
    *("sheen", "specular", "transmission", "unlit", "volume"),
)
# What three.js's loader draws. It passes over any other extension in silence, even one that the file requires.
DRAWN = frozenset(
    {f"KHR_materials_{name}" for name in _MATERIALS}
    | {"KHR_lights_punctual", "KHR_mesh_quantization", "KHR_texture_transform"}
    | {"EXT_materials_bump", "EXT_mesh_gpu_instancing", "EXT_texture_avif", "EXT_texture_webp"}
)
_NOTES = {"KHR_xmp", "KHR_xmp_json_ld"}
_DRACO = "KHR_draco_mesh_compression"
DECODERS = {_DRACO: "draco", "EXT_meshopt_compression": "meshopt", "KHR_meshopt_compression": "meshopt"}
# Another form of what the file also holds plainly, unless it requires the extension.
_ALTERNATIVES = {*DECODERS, "KHR_texture_basisu", "MSFT_texture_dds", "MSFT_lod", "KHR_materials_variants"}
_MESHOPT_LAYOUT = ("byteStride", "count", "mode", "filter")
_GLOSS = "KHR_materials_pbrSpecularGlossiness"  # It is one of those only beside a metallic-roughness material.
_TEXTURE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")
_TEXTURE_QUALITY = 95


class Solid:
    """A model without its names, notes and textures' metadata. Its copyright line stays. Failures are InputError."""

    def __init__(self, source: Path) -> None:
        if source.suffix.lower() == ".gltf":
            raise InputError(f"{source}: export the model as a .glb, which holds all its parts")
        self._source = source
        with open_input(source, _MAX_BYTES) as stream, self._refusing():
            self._scene, self._binary = _unpacked(memoryview(stream.read()))
            named = [(each["name"], each) for each in self._scene.get("animations", []) if each.get("name")]
            self.animations: dict[str, _Json] = {}  # Of two with one name, three.js finds the first.
            for name, animation in named:
                self.animations.setdefault(str(name), animation)
            self._compressions = _compressions(self._scene)
            self._bare = _bare(self._scene, self._compressions, source)
        self.decoders = sorted({DECODERS[name] for name in self._compressions})

    def write(self, path: Path, animations: Iterable[str]) -> None:
        """Write it, once. These `animations` keep their names."""
        for name in animations:
            self.animations[name]["name"] = name
        with self._refusing():
            packed = _packed(self._bare, _Buffers(self._scene, self._binary, self._compressions, self._source))
        path.write_bytes(packed)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (struct.error, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            cause = other_kind(self._source, "3D model") or "not a glTF 2 model, or it is truncated"
            raise InputError(f"{self._source}: {cause}") from error


def _unpacked(contents: memoryview) -> tuple[_Json, memoryview]:
    """Return a file's description of its scene, and its binary chunk."""
    mark, version, length = _HEADER.unpack_from(contents)
    if (mark, version) != (b"glTF", 2) or length > len(contents):
        raise ValueError
    chunks, start = {}, _HEADER.size
    while start < length and b"BIN\0" not in chunks:
        size, kind = _CHUNK.unpack_from(contents, start)
        start += _CHUNK.size + size
        chunks[kind] = contents[start - size : start]
    return json.loads(bytes(chunks[b"JSON"])), chunks.get(b"BIN\0", memoryview(b""))


def _compressions(scene: _Json) -> set[str]:
    """Return those without which it cannot be drawn. A file may fail to say that it requires one."""
    needed = set(scene.get("extensionsRequired", []))
    for buffer in scene.get("buffers", []):
        needed.update(
            name for name, use in buffer.get("extensions", {}).items() if name in DECODERS and use.get("fallback")
        )
    for primitive in (each for mesh in scene.get("meshes", []) for each in mesh["primitives"]):
        accessors = [scene["accessors"][index] for index in primitive["attributes"].values()]
        if _DRACO in primitive.get("extensions", {}) and not all("bufferView" in each for each in accessors):
            needed.add(_DRACO)
    return needed & DECODERS.keys()


def _bare(scene: _Json, compressions: set[str], source: Path) -> _Json:
    """Return the description of what is drawn, still without its buffers."""
    bare = {key: scene[key] for key in _PARTS if key in scene}
    required = set(scene.get("extensionsRequired", [])) - _NOTES | compressions
    used = required | DRAWN.intersection(scene.get("extensionsUsed", []))
    for part in _objects(bare):
        part.pop("name", None)
        part.pop("extras", None)
        spare = _NOTES | (_ALTERNATIVES - compressions) | ({_GLOSS} if part.get("pbrMetallicRoughness") else set())
        if extensions := {name: value for name, value in part.pop("extensions", {}).items() if name not in spare}:
            part["extensions"] = extensions
            used.update(extensions)
    if unknown := used - DRAWN - compressions:
        raise InputError(f"{source}: the page cannot draw the extension {min(unknown)[:80]!r}; export it without that")
    for number, node in enumerate(bare.get("nodes", [])):
        node["name"] = f"node{number}"  # three.js finds what an animation moves by its name.
    credit = {key: str(value) for key, value in scene["asset"].items() if key == "copyright"}
    bare |= {"asset": {"version": "2.0", **credit}, "extensionsUsed": sorted(used)}
    return bare | {"extensionsRequired": sorted(required)}


def _objects(value: object) -> Iterator[_Json]:
    """Yield every object in JSON, each before those in it."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _objects(inner)


class _Buffers:
    """Copies what is asked for from a file's buffers into a single new one. What is compressed stays so."""

    def __init__(self, scene: _Json, binary: memoryview, compressions: set[str], source: Path) -> None:
        self.views: list[_Json] = []
        self.contents = bytearray()
        self._scene, self._source = scene, source
        self._meshopts = compressions - {_DRACO}
        self._decoded_bytes = 0
        self._buffers: dict[int, memoryview] = {} if "uri" in scene.get("buffers", [{}])[0] else {0: binary}
        self._copied: dict[int, int] = {}

    @property
    def described(self) -> list[_Json]:
        """The new buffer, and an empty one that stands for what meshopt's decoder gives."""
        stand_in = {
            "byteLength": self._decoded_bytes,
            "extensions": {name: {"fallback": True} for name in self._meshopts},
        }
        return [{"byteLength": len(self.contents)}] + [stand_in] * bool(self._decoded_bytes)

    def copy_view(self, index: int) -> int:
        if index not in self._copied:
            view = self._scene["bufferViews"][index]
            layout = {key: view[key] for key in ("byteStride", "target") if key in view}
            if name := min(self._meshopts.intersection(view.get("extensions", {})), default=None):
                stream = view["extensions"][name]
                moved = self._stored(self._read(stream)) | {
                    key: stream[key] for key in _MESHOPT_LAYOUT if key in stream
                }
                place = {"buffer": 1, "byteOffset": self._decoded_bytes, "byteLength": view["byteLength"]}
                layout["extensions"] = {name: moved}
                self._decoded_bytes += view["byteLength"] + -view["byteLength"] % 4
            else:
                place = self._stored(self._read(view))
            self._copied[index] = self._add(place | layout)
        return self._copied[index]

    def copy_image(self, image: _Json) -> _Json:
        stored = (
            self._embedded(image["uri"])
            if "uri" in image
            else self._read(self._scene["bufferViews"][image["bufferView"]])
        )
        try:
            contents, kind = _plain_texture(stored)
        except Exception as error:  # Each of Pillow's decoders fails in its own way.
            raise InputError(f"{self._source}: a texture is damaged, or is not PNG, JPEG, WebP or AVIF") from error
        return {"bufferView": self._add(self._stored(contents)), "mimeType": f"image/{kind.lower()}"}

    def _add(self, view: _Json) -> int:
        self.views.append(view)
        return len(self.views) - 1

    def _stored(self, contents: memoryview) -> _Json:
        place = {"buffer": 0, "byteOffset": len(self.contents), "byteLength": len(contents)}
        self.contents += contents
        self.contents += bytes(-len(contents) % 4)
        return place

    def _read(self, view: _Json) -> memoryview:
        if (buffer := view["buffer"]) not in self._buffers:
            self._buffers[buffer] = self._embedded(self._scene["buffers"][buffer]["uri"])
        contents = self._buffers[buffer][view.get("byteOffset", 0) :][: view["byteLength"]]
        if len(contents) != view["byteLength"]:
            raise ValueError
        return contents

    def _embedded(self, address: str) -> memoryview:
        if not address.startswith("data:"):
            raise InputError(f"{self._source}: it needs the file {address[:80]!r}; export it with everything embedded")
        return memoryview(base64.b64decode(address.partition(",")[2]))


def _plain_texture(stored: memoryview) -> tuple[memoryview, str]:
    """Return a picture's bare pixels in its own format. By glTF's rules, its profile and orientation do not count."""
    with Image.open(io.BytesIO(stored), formats=_TEXTURE_FORMATS) as image:
        image.load()
        kind, options = str(image.format), dict[str, Any](quality=_TEXTURE_QUALITY, exact=True)
        if isinstance(image, JpegImagePlugin.JpegImageFile):  # With its own tables, it loses next to nothing.
            kind, options = "JPEG", {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
        pixels = image.copy()
    pixels.info = {key: value for key, value in pixels.info.items() if key == "transparency"}
    pixels.save(plain := io.BytesIO(), kind, **options)
    return plain.getbuffer(), kind


def _packed(bare: _Json, buffers: _Buffers) -> bytes:
    for part in _objects([bare.get("accessors"), bare.get("meshes")]):  # A mesh has one where Draco holds it.
        if "bufferView" in part:
            part["bufferView"] = buffers.copy_view(part["bufferView"])
    textures = [part for part in _objects(bare.get("textures")) if "source" in part]
    shown = sorted({texture["source"] for texture in textures})
    bare["images"] = [buffers.copy_image(bare["images"][index]) for index in shown]
    for texture in textures:
        texture["source"] = shown.index(texture["source"])
    bare |= {"bufferViews": buffers.views, "buffers": buffers.described}
    text = json.dumps({key: value for key, value in bare.items() if value != []}, allow_nan=False).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(buffers.contents)}
    body = b"".join(_CHUNK.pack(len(contents), kind) + contents for kind, contents in chunks.items())
    return _HEADER.pack(b"glTF", 2, _HEADER.size + len(body)) + body

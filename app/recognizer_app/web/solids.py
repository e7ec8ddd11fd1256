"""A .glb for the page: refused unless three.js draws it rightly, and put together again from only what is drawn."""

import base64
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, JpegImagePlugin

from recognizer import InputError
from recognizer.io import other_kind

_Json = dict[str, Any]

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
# Another form of what the file also holds plainly, unless it requires the extension.
_ALTERNATIVES = {
    *("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"),
    *("KHR_texture_basisu", "MSFT_texture_dds", "MSFT_lod", "KHR_materials_variants"),
}
_GLOSS = "KHR_materials_pbrSpecularGlossiness"  # It is one of those only beside a metallic-roughness material.
_TEXTURE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")
_TEXTURE_QUALITY = 95


def write_solid(source: Path, path: Path) -> None:
    """Write a model without its names, notes and textures' metadata, or raise InputError. Its copyright line stays."""
    contents = source.read_bytes()
    try:
        scene, binary = _unpacked(memoryview(contents))
        bare = _bare(scene, source)
        packed = _packed(bare, _Buffers(scene, binary, source))
    except InputError:
        raise
    except (struct.error, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = other_kind(source, "3D model") or "not a glTF 2 model, or it is truncated"
        raise InputError(f"{source}: {cause}") from error
    path.write_bytes(packed)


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


def _bare(scene: _Json, source: Path) -> _Json:
    """Return the description of what is drawn, still without its buffers."""
    bare = {key: scene[key] for key in _PARTS if key in scene}
    required = set(scene.get("extensionsRequired", [])) - _NOTES
    used = required | DRAWN.intersection(scene.get("extensionsUsed", []))
    for part in _objects(bare):
        part.pop("name", None)
        part.pop("extras", None)
        spare = _NOTES | _ALTERNATIVES | ({_GLOSS} if part.get("pbrMetallicRoughness") else set())
        if extensions := {name: value for name, value in part.pop("extensions", {}).items() if name not in spare}:
            part["extensions"] = extensions
            used.update(extensions)
    if unknown := used - DRAWN:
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
    """Copies what is asked for from a file's buffers into a single new one."""

    def __init__(self, scene: _Json, binary: memoryview, source: Path) -> None:
        self.views: list[_Json] = []
        self.contents = bytearray()
        self._scene, self._source = scene, source
        self._buffers: dict[int, memoryview] = {} if "uri" in scene.get("buffers", [{}])[0] else {0: binary}
        self._copied: dict[int, int] = {}

    def copy_view(self, index: int) -> int:
        if index not in self._copied:
            layout = {k: v for k, v in self._scene["bufferViews"][index].items() if k in ("byteStride", "target")}
            self._copied[index] = self._add(self._view(index), layout)
        return self._copied[index]

    def copy_image(self, image: _Json) -> _Json:
        stored = self._embedded(image["uri"]) if "uri" in image else self._view(image["bufferView"])
        try:
            contents, kind = _plain_texture(stored)
        except Exception as error:  # Each of Pillow's decoders fails in its own way.
            raise InputError(f"{self._source}: a texture is damaged, or is not PNG, JPEG, WebP or AVIF") from error
        return {"bufferView": self._add(contents, {}), "mimeType": f"image/{kind.lower()}"}

    def _add(self, contents: memoryview, layout: _Json) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self.contents), "byteLength": len(contents), **layout})
        self.contents += contents
        self.contents += bytes(-len(contents) % 4)
        return len(self.views) - 1

    def _view(self, index: int) -> memoryview:
        view = self._scene["bufferViews"][index]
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
    for part in _objects(bare.get("accessors")):
        if "bufferView" in part:
            part["bufferView"] = buffers.copy_view(part["bufferView"])
    textures = [part for part in _objects(bare.get("textures")) if "source" in part]
    shown = sorted({texture["source"] for texture in textures})
    bare["images"] = [buffers.copy_image(bare["images"][index]) for index in shown]
    for texture in textures:
        texture["source"] = shown.index(texture["source"])
    bare |= {"bufferViews": buffers.views, "buffers": [{"byteLength": len(buffers.contents)}]}
    text = json.dumps({key: value for key, value in bare.items() if value != []}, allow_nan=False).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(buffers.contents)}
    body = b"".join(_CHUNK.pack(len(contents), kind) + contents for kind, contents in chunks.items())
    return _HEADER.pack(b"glTF", 2, _HEADER.size + len(body)) + body

"""Overlays of plain colours."""

import base64
import json
import struct
from dataclasses import replace

import av
import cv2
import numpy as np

from recognizer import Layer, Project, Target

MAGENTA = (255, 0, 255)  # In no photograph here, and the same in BGR as in RGB.


def still(path):
    cv2.imwrite(str(path), np.full((90, 120, 3), MAGENTA, np.uint8))
    return path


def film(path, codec="libx264"):
    """Two seconds, with sound."""
    with av.open(path, "w") as container:
        pictures, sound = container.add_stream(codec, 10, width=64, height=48), container.add_stream("aac", 8000)
        for _ in range(20):
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), MAGENTA, np.uint8))))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(16_000, dtype=np.float32))[None] / 4, "fltp", "mono")
        tone.sample_rate = 8000
        container.mux([*sound.encode(tone), *sound.encode(), *pictures.encode()])
    return path


def clip(path, pictures, codec="libx264", pix_fmt="yuv420p", fps=10, first=0, tags=None):
    """RGB or RGBA pictures, without sound. Those whose number, counted from `first`, is negative are trimmed off."""
    with av.open(path, "w") as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, fps, width=pictures[0].shape[1], height=len(pictures[0]), pix_fmt=pix_fmt)
        stream.metadata.update(tags or {})
        for number, picture in enumerate(pictures, first):
            frame = av.VideoFrame.from_ndarray(picture, "rgba" if picture.shape[2] == 4 else "rgb24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def bands(colour=MAGENTA):
    """RGBA: opaque, half clear and clear, from the top down. The green of the last is not to be seen."""
    return np.uint8([(*colour, 255), (*colour, 128), (0, 255, 0, 0)])[:, None].repeat(80, 0).repeat(360, 1)


def embedded(contents):
    return f"data:;base64,{base64.b64encode(contents).decode()}"


def solid(path, **changed):
    """A flat square, far from its file's origin."""
    corners = np.float32([[0, 0, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0], [1, 0, 1], [1, 0, 0]]) * 40 + 100
    material = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 1]}, "extensions": {"KHR_materials_unlit": {}}}
    scene = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [material],
        "accessors": [
            {
                "bufferView": 0,
                "componentType": 5126,
                "count": 6,
                "type": "VEC3",
                "min": [100] * 3,
                "max": [140, 100, 140],
            }
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"byteLength": 72, "uri": embedded(corners.tobytes())}],
    }
    text = json.dumps(scene | changed).encode()
    text += b" " * (-len(text) % 4)
    path.write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text)
    return path


def shrinking_solid(path, names=(None,)):
    """A square that has its colour from a texture, and whose node has no name. Its animation halves its sides.

    It has that once for each of the `names`.
    """
    corners = np.float32([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [-1, 0, -1], [1, 0, 1], [1, 0, -1]])
    arrays = corners, corners[:, ::2] / 2 + 0.5, np.float32([[0], [9]]), np.float32([[0.5] * 3] * 2)
    contents = [array.tobytes() for array in arrays] + [still(path.with_suffix(".jpg")).read_bytes()]
    bounds = [{"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()} for array in arrays]
    kinds = "VEC3", "VEC2", "SCALAR", "VEC3"
    channel = {"sampler": 0, "target": {"node": 0, "path": "scale"}}
    return solid(
        path,
        meshes=[{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        materials=[
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}}
        ],
        textures=[{"source": 0}],
        images=[{"bufferView": 4, "mimeType": "image/jpeg"}],
        animations=[
            {"channels": [channel], "samplers": [{"input": 2, "output": 3}]} | ({"name": name} if name else {})
            for name in names
        ],
        accessors=[
            {"bufferView": i, "componentType": 5126, "count": len(array), "type": kinds[i], **bounds[i]}
            for i, array in enumerate(arrays)
        ],
        bufferViews=[{"buffer": i, "byteLength": len(each)} for i, each in enumerate(contents)],
        buffers=[{"byteLength": len(each), "uri": embedded(each)} for each in contents],
    )


# The square of `solid`, as the Draco and the meshopt encoder wrote it.
DRACO = base64.b64decode(
    "RFJBQ08CAgEBAAAABAIAAgAAAR//AREB/wAAAQAJAwAAAgABAQADAwEgASADACCEKCgBAAAAAP8/AAAAAMhCAADIQgAAyEIAACBCDg=="
)
MESHOPT = base64.b64decode(
    "oAAAAQ/AAACIh4gBCYAAAAAAAAAAAAEz8AAAiIeIhwEhkAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAMhCAADIQgAAyEI="
)


def compressed_solid(path, decoder, **changed):
    """The square of `solid`, for the decoder "draco" or "meshopt". Eight bytes that nothing uses come before it."""
    name = {"draco": "KHR_draco_mesh_compression", "meshopt": "EXT_meshopt_compression"}[decoder]
    stream = DRACO if decoder == "draco" else MESHOPT
    buffer = {"byteLength": 8 + len(stream), "uri": embedded(b"leftover" + stream)}
    view = {"buffer": 0, "byteOffset": 8, "byteLength": len(stream)}
    if decoder == "draco":
        packing = {name: {"bufferView": 1, "attributes": {"POSITION": 0}}}
        primitive = {"attributes": {"POSITION": 0}, "indices": 1, "material": 0, "extensions": packing}
        corners = {"componentType": 5126, "count": 4, "type": "VEC3", "min": [100] * 3, "max": [140, 100, 140]}
        parts = {
            "meshes": [{"primitives": [primitive]}],
            "accessors": [corners, {"componentType": 5123, "count": 6, "type": "SCALAR"}],
            "bufferViews": [{"buffer": 0, "byteLength": 8}, view],
            "buffers": [buffer],
        }
    else:
        packing = {name: view | {"byteStride": 12, "count": 6, "mode": "ATTRIBUTES"}}
        parts = {
            "bufferViews": [{"buffer": 1, "byteLength": 72, "byteStride": 12, "extensions": packing}],
            "buffers": [buffer, {"byteLength": 72, "extensions": {name: {"fallback": True}}}],
        }
    return solid(
        path, **{"extensionsUsed": ["KHR_materials_unlit", name], "extensionsRequired": [name]} | parts | changed
    )


def guide(path, codec="pcm_s16le", rate=8000, layout="mono", seconds=1.0, tags=None):
    """A tone of 440 Hz."""
    with av.open(path, "w") as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, layout=layout)
        stream.metadata.update(tags or {})
        wave = np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate).astype(np.float32) / 4
        tone = av.AudioFrame.from_ndarray(np.tile(wave, (stream.channels, 1)), "fltp", layout)
        tone.sample_rate, tone.pts = rate, 0
        container.mux([*stream.encode(tone), *stream.encode()])
    return path


def showing(*overlays, models=("coffee",), **settings):
    """A project in which each of the `models`, a MODEL or a Target, has these layers or files as layers."""
    layers = [each if isinstance(each, Layer) else Layer(file=each) for each in overlays]
    targets = [each if isinstance(each, Target) else Target(model=each) for each in models]
    return Project(targets=[replace(each, layers=each.layers or layers) for each in targets], **settings)


def description(site):
    return json.loads((site / "site.json").read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

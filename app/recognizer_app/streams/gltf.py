"""A run as a glTF 2.0 scene: a moving camera, and each print in its shape, with its picture."""

import base64
import json
import math
import struct
from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer import Collection, Model, Pose
from recognizer.drawing import triangles_of
from recognizer.io import BLANK_SEAL
from recognizer_app.streams.matchmove import Matchmove, Motion
from recognizer_app.streams.record import CameraRecord, Record

_FLOAT, _VERTICES = 5126, 34962  # OpenGL's constants.
_BARE = {"baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0}  # Where a solid has no picture.
_UNLIT = "KHR_materials_unlit"


class Scene:
    def __init__(self, models: Collection) -> None:
        self._models, self._run = models, Matchmove()
        self.times_s: list[float] = []  # Of all frames, also those in which nothing was found.

    @property
    def camera(self) -> CameraRecord | None:
        return self._run.camera

    def add(self, record: Record) -> None:
        self.times_s.append(record["time"])
        self._run.add(record)

    def encoded(self, *, binary: bool) -> bytes:
        """Return a .glb file, or a .gltf file that holds its own data."""
        document = _Document()
        camera, prints = self._run.solve()
        if self.camera is not None:
            document.node({"name": "Camera", "camera": document.add("cameras", _lens(self.camera))}, camera)
        meshes = {name: document.mesh(self._models[name], size) for name, size in self._run.sizes.items()}
        for (name, number), motion in prints.items():
            document.node({"name": f"{name} {number}" if number else name, "mesh": meshes[name]}, motion)
        return document.encoded(binary)


class _Document:
    def __init__(self) -> None:
        self._lists: defaultdict[str, list[Any]] = defaultdict(list)  # glTF forbids empty ones.
        self._data = bytearray()

    def add(self, kind: str, item: dict[str, Any]) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def node(self, fields: dict[str, Any], motion: Motion) -> None:
        node = self.add("nodes", fields)
        if not motion:
            return
        times, first = np.unique(np.array(list(motion), np.float32), return_index=True)
        matrices = np.array(list(motion.values()))[first]
        turns = np.array([Pose(matrix[:3, :3], matrix[:3, 3]).quaternion for matrix in matrices])
        # q and -q are one rotation, but a program that interpolates each number would spin between them.
        turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
        fields |= {"translation": matrices[0, :3, 3].tolist(), "rotation": turns[0].tolist()}
        if len(times) > 1:
            clock = self._accessor(times[:, None])
            for path, values in ("translation", matrices[:, :3, 3]), ("rotation", turns):
                sampler = self.add("tracks", {"input": clock, "output": self._accessor(values)})
                self.add("channels", {"sampler": sampler, "target": {"node": node, "path": path}})

    def mesh(self, model: Model, size: list[float]) -> int:
        jpeg = cv2.imencode(".jpg", model.picture)[1].tobytes()
        image = self.add("images", {"bufferView": self._view(jpeg), "mimeType": "image/jpeg"})
        surface = {"baseColorTexture": {"index": self.add("textures", {"source": image})}, "metallicFactor": 0}
        material = {"name": model.name, "pbrMetallicRoughness": surface, "extensions": {_UNLIT: {}}}
        xyz, places = triangles_of(model)
        xyz = xyz * (1, -1, -1) * (*np.divide(size, model.print_size), 1)  # The size is the one that was tracked.
        printed = np.isfinite(places).all(axis=(1, 2))
        attributes = {
            "POSITION": self._accessor(xyz[printed].reshape(-1, 3), target=_VERTICES),
            "TEXCOORD_0": self._accessor(places[printed].reshape(-1, 2), target=_VERTICES),
        }
        primitives = [{"attributes": attributes, "material": self.add("materials", material)}]
        if not printed.all():
            bare = self.add("materials", material | {"name": f"{model.name} bare", "pbrMetallicRoughness": _BARE})
            attributes = {"POSITION": self._accessor(xyz[~printed].reshape(-1, 3), target=_VERTICES)}
            primitives.append({"attributes": attributes, "material": bare})
        return self.add("meshes", {"name": model.name, "primitives": primitives})

    def encoded(self, binary: bool) -> bytes:
        root: dict[str, Any] = {"asset": {"version": "2.0", "generator": BLANK_SEAL}, **self._lists}
        if "nodes" in root:
            root |= {"scene": 0, "scenes": [{"nodes": list(range(len(root["nodes"])))}]}
        if "tracks" in root:
            root["animations"] = [{"name": "Track", "samplers": root.pop("tracks"), "channels": root.pop("channels")}]
        if self._data:
            root |= {"buffers": [{"byteLength": len(self._data)}], "extensionsUsed": [_UNLIT]}
            if not binary:
                root["buffers"][0]["uri"] = (
                    f"data:application/octet-stream;base64,{base64.b64encode(self._data).decode()}"
                )
        text = json.dumps(root, allow_nan=False).encode()
        if not binary:
            return text
        chunks = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN", bytes(self._data))
        body = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for kind, chunk in chunks if chunk)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _view(self, data: bytes, **fields: int) -> int:
        start = len(self._data)
        self._data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": len(data), **fields})

    def _accessor(self, rows: ArrayLike, **view: int) -> int:
        values = np.asarray(rows, "<f4")
        count, width = values.shape
        layout = {"componentType": _FLOAT, "count": count, "type": "SCALAR" if width == 1 else f"VEC{width}"}
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": self._view(values.tobytes(), **view), **layout, **bounds})


def _lens(camera: CameraRecord) -> dict[str, Any]:
    across, down = camera["width"] / camera["fx"], camera["height"] / camera["fy"]
    perspective = {"yfov": 2 * math.atan(down / 2), "aspectRatio": across / down, "znear": 0.01, "zfar": 1000}
    return {"name": "Camera", "type": "perspective", "perspective": perspective, "extras": camera}

"""Overlays of one plain colour."""

import base64
import json
import struct

import av
import cv2
import numpy as np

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
        "buffers": [{"byteLength": 72, "uri": f"data:;base64,{base64.b64encode(corners.tobytes()).decode()}"}],
    }
    text = json.dumps(scene | changed).encode()
    text += b" " * (-len(text) % 4)
    path.write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text)
    return path

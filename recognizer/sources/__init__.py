"""Frames from cameras, streams, videos, pictures, depth files and the demo clip, behind one interface; a recorder."""

from recognizer.sources.demo import DemoClip
from recognizer.sources.depth_files import open_depth_source, read_depth, read_labels
from recognizer.sources.devices import CameraDevice, list_cameras
from recognizer.sources.opening import open_source
from recognizer.sources.source import Frame, Source, State, Status
from recognizer.sources.video.recorder import Recorder
from recognizer.sources.video.sound import Cue, check_sound, read_sound

__all__ = [
    "CameraDevice",
    "Cue",
    "DemoClip",
    "Frame",
    "Recorder",
    "Source",
    "State",
    "Status",
    "check_sound",
    "list_cameras",
    "open_depth_source",
    "open_source",
    "read_depth",
    "read_labels",
    "read_sound",
]

"""Give it one picture; it finds and tracks that picture in camera frames.

>>> import recognizer
>>> model = recognizer.load("coffee")
>>> [sighting.name for sighting in recognizer.Tracker([model]).update(model.picture)]
['coffee']
"""

from recognizer.bundled import bundled_files, bundled_models
from recognizer.errors import Cancelled, InputError, OutputError, RecognizerError, SourceError
from recognizer.geometry.camera import Camera
from recognizer.geometry.lengths import format_length, parse_length
from recognizer.geometry.pose import Pose
from recognizer.geometry.rectification import rectify
from recognizer.geometry.shapes import Box, Cone, Cylinder
from recognizer.io.pictures import read_picture
from recognizer.jit import compile_on_all_cores, on_first_compile
from recognizer.progress import Progress
from recognizer.projects.entries import Layer, Target
from recognizer.projects.project import Project
from recognizer.rating.advice import Advice
from recognizer.rating.rating import Rating, rate
from recognizer.rating.survey import Survey, survey
from recognizer.targets.building import CollectionUpdate, train_collection
from recognizer.targets.collection import Collection
from recognizer.targets.explaining import Explanation, explain
from recognizer.targets.folders import named_pictures
from recognizer.targets.model import Model, load
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.training import TradeOff, Training, train
from recognizer.tracking.detector import Detector
from recognizer.tracking.events import Event
from recognizer.tracking.evidence import fern_matches
from recognizer.tracking.sighting import Sighting
from recognizer.tracking.tracker import Tracker

__all__ = [
    "Advice",
    "Box",
    "Camera",
    "Cancelled",
    "Collection",
    "CollectionUpdate",
    "Cone",
    "Cylinder",
    "Detector",
    "Event",
    "Explanation",
    "InputError",
    "Layer",
    "Model",
    "OutputError",
    "Pose",
    "Progress",
    "Project",
    "Rating",
    "RecognizerError",
    "Sighting",
    "SourceError",
    "Survey",
    "Target",
    "Tracker",
    "TradeOff",
    "Training",
    "TrainingOptions",
    "bundled_files",
    "bundled_models",
    "compile_on_all_cores",
    "explain",
    "fern_matches",
    "format_length",
    "load",
    "named_pictures",
    "on_first_compile",
    "parse_length",
    "rate",
    "read_picture",
    "rectify",
    "survey",
    "train",
    "train_collection",
]

"""Give it one picture; it finds and tracks that picture in camera frames.

>>> import recognizer
>>> model = recognizer.load("coffee")
>>> [sighting.name for sighting in recognizer.Tracker([model]).update(model.picture)]
['coffee']
"""

from recognizer.camera import Camera
from recognizer.errors import Cancelled, InputError, OutputError, RecognizerError, SourceError
from recognizer.pictures import read_picture
from recognizer.progress import Progress
from recognizer.rating import Advice, Rating, rate
from recognizer.target.model import Model
from recognizer.target.modelfile import bundled_models, load
from recognizer.target.options import TrainingOptions
from recognizer.target.training import Training, train
from recognizer.tracking.detector import Detector
from recognizer.tracking.pose import Pose
from recognizer.tracking.sighting import Sighting
from recognizer.tracking.tracker import Tracker

__all__ = [
    "Advice",
    "Camera",
    "Cancelled",
    "Detector",
    "InputError",
    "Model",
    "OutputError",
    "Pose",
    "Progress",
    "Rating",
    "RecognizerError",
    "Sighting",
    "SourceError",
    "Tracker",
    "Training",
    "TrainingOptions",
    "bundled_models",
    "load",
    "rate",
    "read_picture",
    "train",
]

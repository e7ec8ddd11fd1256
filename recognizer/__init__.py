"""Give it one picture; it finds and tracks that picture in camera frames."""

from recognizer.camera import Camera
from recognizer.errors import Cancelled, InputError, OutputError, RecognizerError, SourceError

__all__ = ["Camera", "Cancelled", "InputError", "OutputError", "RecognizerError", "SourceError"]

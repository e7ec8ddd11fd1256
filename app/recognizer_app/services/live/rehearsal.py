"""A clip of any target, for trying it with no camera and no print."""

from recognizer import Model
from recognizer.sources import DemoClip

_SIZE = (1280, 720)  # At a smaller one, a narrow picture would have too few pixels.


class Rehearsal(DemoClip):
    def __init__(self, model: Model) -> None:
        super().__init__(model, _SIZE)

"""Drawing sightings and overlays on a frame, and a target on paper."""

from recognizer.drawing.canvas import Canvas
from recognizer.drawing.matte import Matte
from recognizer.drawing.overlay import Overlay
from recognizer.drawing.printing import write_pdf

__all__ = ["Canvas", "Matte", "Overlay", "write_pdf"]

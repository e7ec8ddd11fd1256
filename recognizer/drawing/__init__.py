"""Drawing sightings on a frame, and a target on paper."""

from recognizer.drawing.canvas import Canvas
from recognizer.drawing.printing import write_pdf

__all__ = ["Canvas", "write_pdf"]

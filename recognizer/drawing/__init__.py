"""Drawing sightings and overlays on a frame, and a target on paper."""

from recognizer.drawing.canvas import Canvas
from recognizer.drawing.film import Film
from recognizer.drawing.matte import Matte
from recognizer.drawing.overlay import Overlay
from recognizer.drawing.printing import write_pdf
from recognizer.drawing.solids import triangles_of
from recognizer.drawing.stage import Stage

__all__ = ["Canvas", "Film", "Matte", "Overlay", "Stage", "triangles_of", "write_pdf"]

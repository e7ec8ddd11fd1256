"""The options that say what is drawn."""

from recognizer import InputError, Project
from recognizer_app.loop.artist import SHAPES, usual_shapes


def skipped_models(project: Project) -> str:
    """Return the line that says which 3D models a video leaves out, or nothing."""
    layers = (layer for name in project.models.names for layer in project.target(name).layers)
    if not (files := list(dict.fromkeys(layer.file for layer in layers if layer.is_3d))):
        return ""
    named = f"{files[0].name} is" if len(files) == 1 else f"{files[0].name} and {len(files) - 1:,} more are"
    return f"warning: {named} left out: only a page from recognizer-export shows 3D models"


def shapes_of(option: str | None, *, with_overlay: bool) -> list[str]:
    """Return what --draw asks for."""
    if option is None:
        return usual_shapes(with_overlay=with_overlay)
    asked = {word.strip() for word in option.split(",")} - {"none"}
    if not asked <= SHAPES.keys():
        raise InputError(f"--draw: expected none, or some of {','.join(SHAPES)}; got {option!r}")
    return [shape for shape in SHAPES if shape in asked]

"""The user's own files, which the Live page and an export read."""

from collections.abc import Iterable

from recognizer_app.services.shelf import Listed
from recognizer_app.settings import Settings

# Two of the switches in `Settings.overlays`.
FOR_ALL = "picture"  # Its `overlay_picture` is laid on the targets that have no overlay.
FLAT = "flat"  # Overlays are laid without matte and light.


def overlay_files(targets: Iterable[Listed], settings: Settings) -> dict[str, str]:
    """Return, by name, each target's own overlay, or else the one for all if that is switched on."""
    usual = settings.overlay_picture if FOR_ALL in settings.overlays else ""
    return {target.name: file for target in targets if (file := target.overlay or usual)}

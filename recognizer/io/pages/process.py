"""Drawing in a process of its own: neither PDFium nor resvg can be interrupted, and resvg can overflow its stack."""

import json
import subprocess
import sys

from recognizer.errors import InputError
from recognizer.io.pages import renderers

MAX_DRAWING_S = 60  # A few lines of filters, or of forms within forms, can ask for hours.


def drawn(data: bytes, name: str, kind: str, *arguments: object) -> renderers.Drawn | None:
    """Return what the renderer of a kind of file says of it, and its picture; or None if the renderer fails."""
    command = [sys.executable, "-P", renderers.__file__, kind, *map(str, arguments)]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=MAX_DRAWING_S, check=False)
    except subprocess.TimeoutExpired as error:
        cause = f"the {kind.upper()} takes longer to draw than the limit of {MAX_DRAWING_S} s; export a PNG"
        raise InputError(f"{name}: {cause}") from error
    facts, _, picture = done.stdout.partition(b"\n")
    return None if done.returncode else (json.loads(facts), picture)

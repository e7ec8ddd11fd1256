"""Files, read and written so that a failure is one clear line and loses nothing."""

from recognizer.io.files import atomic_output, open_input
from recognizer.io.folders import Suffixes, files_in
from recognizer.io.kinds import check_replaceable
from recognizer.io.pictures import write_picture

__all__ = ["Suffixes", "atomic_output", "check_replaceable", "files_in", "open_input", "write_picture"]

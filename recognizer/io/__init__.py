"""Files, read and written so that a failure is one clear line and loses nothing."""

from recognizer.errors import hide_passwords
from recognizer.io.files import atomic_output, keep_unfinished, open_input
from recognizer.io.folders import Suffixes, files_in
from recognizer.io.frame_folder import FrameFolder
from recognizer.io.kinds import other_kind
from recognizer.io.marks import BLANK_SEAL, seal
from recognizer.io.outputs import check_replaceable, refuse_clashes
from recognizer.io.pages.pdf import page_names
from recognizer.io.pictures import write_picture

__all__ = [
    "BLANK_SEAL",
    "FrameFolder",
    "Suffixes",
    "atomic_output",
    "check_replaceable",
    "files_in",
    "hide_passwords",
    "keep_unfinished",
    "open_input",
    "other_kind",
    "page_names",
    "refuse_clashes",
    "seal",
    "write_picture",
]

"""Errors and warnings, as a user should meet them."""

import re
import textwrap
import traceback
import warnings

from recognizer import RecognizerError


def cause_of(error: BaseException) -> str:
    """Return the system's or another library's error as a short phrase."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return textwrap.shorten(text[:1000], 200, placeholder=" ...")


def message_for(error: BaseException) -> str:
    """Return an error as a line for the user. One that no input explains also leaves its traceback on stderr."""
    if isinstance(error, RecognizerError):
        line = str(error)
    elif isinstance(error, MemoryError):
        line = "There is not enough memory"
    else:
        traceback.print_exception(error)
        line = f"Something went wrong: {cause_of(error)}"
    return "; ".join([line, *getattr(error, "__notes__", ())])  # A note says where an unfinished file was kept.


def hide_decoder_warnings() -> None:
    """Pillow and NumPy warn of large pictures and odd metadata in files that then read well. Call it before threads."""
    warnings.filterwarnings("ignore", module=r"PIL\.|recognizer\.sources\.depth_files")


def sentence(cause: object) -> str:
    """Return a command's message as the window shows it. A file's name at its start keeps its case."""
    text = str(cause)
    start = text[:1].upper() if re.match(r"[\w']+:?( |$)", text) else text[:1]
    return f"{start}{text[1:]}{'' if text.endswith(('.', '?')) else '.'}"

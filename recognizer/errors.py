"""The errors that a user can mend. Each message is one line that names the thing at fault and the cause."""

import textwrap


class RecognizerError(Exception):
    """The base of every error below."""


class InputError(RecognizerError, ValueError):
    """A picture, model, calibration, frame or option cannot be used."""


class SourceError(RecognizerError):
    """A camera, video or folder does not deliver frames."""


class OutputError(RecognizerError):
    """A file cannot be written, or a stream cannot be opened."""


class Cancelled(RecognizerError):
    """The caller stopped a long job."""


def cause_of(error: BaseException) -> str:
    """Return another library's error as a short phrase, without the errno and file name that OSError adds."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return textwrap.shorten(text[:1000], 200, placeholder=" ...")  # Some quote their whole input.

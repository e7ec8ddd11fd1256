"""The errors that a user can mend. Each message is one line that names the thing at fault and the cause."""

import os
import re
import textwrap

_SCHEME = r"\b(?:rt[sm]p|http)s?[:;/\\]+"
# Where a password stands in a camera's address, however that is mistyped. The first group is what may be shown.
_PASSWORDS = (
    rf"(?is)({_SCHEME})[^\s:]*:(?! ).*(?=@)",  # After a scheme, where it may hold spaces.
    rf"(?i)({_SCHEME})[^\s:/@\[]+:(?!\d{{1,5}}(?:[/:\s]|$))[^\s'\"]*[^\s'\":]",  # The @ is missing: that is no port.
    r"()(?<![^\s'\"=])(?![A-Za-z]:[/\\])[^\s:'\"=]*:(?![/\\]*\.\.\.@)\S+(?=@)",  # No scheme, and no drive's letter.
    r"(?i)([?&;]\w+=|[_/](?:pass\w*|pwd)=)[^\s'\"]*[^\s'\":]",  # In the query or the path.
)


def hide_passwords(text: str) -> str:
    """Return a text in which whatever may be the password of an address is `...`. Names of files stay whole."""

    def hidden(found: re.Match[str]) -> str:
        word = re.split(r": |['\"]|$", found.string[found.start() :])[0]
        return found[0] if os.path.lexists(word) else f"{found[1]}..."

    for pattern in _PASSWORDS:
        text = re.sub(pattern, hidden, text)
    return text


class RecognizerError(Exception):
    """The base of every error below. Its message holds no password, wherever an address was typed by mistake."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(hide_passwords(each) if isinstance(each, str) else each for each in args))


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

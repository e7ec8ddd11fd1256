"""The library's warnings, for the thread that caused them. `catch_warnings` would take those of all threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)


def listen_for_doubts() -> None:
    """Call it once in a process, before its threads."""
    show = warnings.showwarning

    def hear(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
        if category is UserWarning and (heard := _heard.get()) is not None:
            heard.append(str(message))
        else:
            show(message, category, *rest, **more)

    warnings.showwarning = hear
    warnings.filterwarnings("always", category=UserWarning, append=True)


@contextmanager
def doubts() -> Iterator[list[str]]:
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)

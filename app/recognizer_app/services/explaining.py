"""Explaining keypoints for the window."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

from recognizer import Explanation, explain
from recognizer_app.services.shelf import Listed, Shelf


class Explaining:
    """Works on a thread of its own. The last model stays open, so that its votes are counted only once."""

    def __init__(self) -> None:
        self._thread, self._model = ThreadPoolExecutor(1), lru_cache(1)(Shelf().model)

    def submit(self, target: Listed, keypoint: int) -> Future[Explanation]:
        return self._thread.submit(lambda: explain(self._model(target), keypoint))

"""The index of a site with many targets, by which a page fetches only those that the camera may show."""

from collections.abc import Callable, Sequence
from pathlib import Path

from recognizer import Collection

MIN_INDEXED = 9  # Up to 8 targets, each one's ferns vote, which needs the whole of its model.
MAX_TARGETS = 2000  # Their index is just under the 25 MB that some hosts allow a file.
INDEX_NAME, SUFFIX = "index.codes", ".appearance"
# Of a default target's 400 keypoints, the index holds all until it would pass 12 MB, and never fewer than 250.
_KEYPOINTS, _KEYPOINTS_PER_TARGET = 285_000, 250


def write_index(
    models: Collection, addresses: Sequence[str], path: Path, on_target: Callable[[int], None] | None = None
) -> None:
    """Write the index, and each target's own file at its address, which is relative to the index.

    `on_target` is told how many are done, before each.
    """
    keypoints = max(_KEYPOINTS, _KEYPOINTS_PER_TARGET * len(models))
    models.save_index(path, addresses, keypoints=keypoints, on_target=on_target)

"""The online forest: checked input, and trees side by side on a thread pool."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Ints, Singles
from recognizer.errors import InputError
from recognizer.forest import kernels, packing, storage
from recognizer.forest.options import ForestOptions
from recognizer.forest.samples import Samples
from recognizer.io.container import Contents, read_container, write_container
from recognizer.io.files import PathLike

FORMAT_VERSION = 1
NEWEST_VERSION = 2  # It differs only in what a body model adds, so a forest alone is written as version 1.
MAX_CLASSES = 10_000
MAX_DIMENSIONS = 10_000_000
MAX_STATISTICS_BYTES = 32_000_000_000
_MIN_PARALLEL_WORK = 50_000  # Points times trees. Below it, starting threads costs more than they save.


class OnlineForest:
    """A random forest that learns from a stream and can predict at any moment. Threads may share one.

    >>> from recognizer.forest import table_rows
    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> forest = OnlineForest(dimensions=2, classes=2)
    >>> forest.learn(table_rows(x), (x[:, 0] > 0).astype(int))
    >>> forest.probabilities(table_rows([[-1, 0], [1, 0]])).argmax(axis=1).tolist()
    [0, 1]
    """

    def __init__(self, dimensions: int, classes: int, options: ForestOptions | None = None) -> None:
        if not (1 <= dimensions <= MAX_DIMENSIONS and 1 <= classes <= MAX_CLASSES):
            raise InputError(f"a forest takes 1 to {MAX_DIMENSIONS} dimensions and 1 to {MAX_CLASSES} classes")
        self.dimensions, self.classes, self.options = int(dimensions), int(classes), options or ForestOptions()
        self._slot_bytes = storage.slot_bytes(self.options, self.dimensions, self.classes)
        self._most_statistics_bytes = self._slot_bytes * self.options.fringe * self.options.trees
        if self._most_statistics_bytes > MAX_STATISTICS_BYTES:
            raise self._too_large(f"the limit of {MAX_STATISTICS_BYTES / 1e9:g} GB")
        seeds = np.random.SeedSequence(self.options.seed).generate_state(self.options.trees, np.uint64)
        self._trees = [storage.new_tree(self.classes, seed) for seed in seeds]
        self._fringes: dict[int, storage.Fringe] = {}  # By tree; a forest that only predicts needs none.
        self._rules = storage.rules_of(self.options, self.dimensions)
        self._lock = threading.Lock()

    @property
    def points_seen(self) -> int:
        return int(self._trees[0].state["clock"][0])

    @property
    def leaf_count(self) -> int:
        return sum(int(tree.state["leaves"][0]) for tree in self._trees)

    @property
    def statistics_bytes(self) -> int:
        """The memory of the active leaves' split statistics, which the fringe bounds."""
        return self._slot_bytes * sum(int(tree.state["active"][0]) for tree in self._trees)

    def learn(self, samples: Samples, labels: ArrayLike) -> None:
        """Learn N points in order. `labels` holds their classes, from 0."""
        classes = self._checked(samples, labels)
        with self._lock:
            try:
                self._learn(samples, classes)
            except MemoryError as error:
                raise self._too_large() from error

    def overrule(self, samples: Samples, labels: ArrayLike, share: float = 0.8) -> None:
        """Hand `share` of the votes of each leaf that these points reach to their classes.

        This is for a person's corrections, which as ordinary points would be outvoted by thousands of older ones.
        It is no part of the published algorithm.
        """
        classes = self._checked(samples, labels)
        if not 0 <= share <= 1:
            raise InputError(f"share must be from 0 to 1, got {share}")
        with self._lock:
            for tree in self._trees:
                leaves, which = np.unique(tree.nodes["link"][kernels.descend(tree.nodes, samples)], return_inverse=True)
                wanted = np.zeros((len(leaves), self.classes))
                np.add.at(wanted, (which, classes), 1)
                totals = np.maximum(tree.votes[leaves].sum(axis=1), wanted.sum(axis=1))
                wanted *= (totals / wanted.sum(axis=1))[:, None]
                tree.votes[leaves] = np.rint((1 - share) * tree.votes[leaves] + share * wanted).clip(max=2**32 - 1)

    def probabilities(self, samples: Samples, trees: Iterable[int] | None = None) -> Singles:
        """Return (N, classes): the mean of the leaves' class shares, over all trees or over those listed."""
        self._check_dimensions(samples)
        every = np.arange(len(self._trees))
        with self._lock:
            chosen = every if trees is None else every[list(trees)]
            return kernels.probabilities(self._tree_list, chosen, samples, self.classes)

    def save(self, path: PathLike, *, statistics: bool = True) -> None:
        """Write the forest. With its split statistics it resumes exactly; without, the file is far smaller."""
        write_container(path, "forest", FORMAT_VERSION, *self.to_contents(statistics=statistics))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a forest, or raise InputError."""
        return cls.from_contents(read_container(path, "forest", NEWEST_VERSION))

    def to_contents(self, *, statistics: bool) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return the fields and arrays of a file, to which a model that holds a forest adds its own."""
        with self._lock:
            arrays = packing.pack(self._trees, self._fringes if statistics else {})
        return {"dimensions": self.dimensions, "classes": self.classes, "options": asdict(self.options)}, arrays

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Return the forest in a file's contents, after checking every index that a kernel will follow."""
        dimensions, classes = contents.field("dimensions", int), contents.field("classes", int)
        options = contents.field("options", dict)
        try:
            forest = cls(dimensions, classes, ForestOptions(**options))
        except (InputError, TypeError) as error:
            raise contents.damaged(f"impossible options: {error}") from error
        try:
            forest._trees, forest._fringes = packing.unpack(contents, forest.options, dimensions, classes)
        except MemoryError as error:  # A small file can ask for a large fringe.
            raise InputError(f"{contents.path}: there is not enough memory for this forest") from error
        return forest

    def __reduce__(self) -> tuple[Callable[[Contents], Self], tuple[Contents]]:
        """Copy by way of the file's contents, which leave out the lock and the empty statistics."""
        return self.from_contents, (Contents("a copied forest", FORMAT_VERSION, *self.to_contents(statistics=True)),)

    @cached_property
    def _tree_list(self) -> list[storage.Tree]:
        return _listed(self._trees)

    @cached_property
    def _fringe_list(self) -> list[storage.Fringe]:
        """The system commits memory only as it is used, and may then end the process: so refuse beforehand."""
        if self._most_statistics_bytes > _physical_bytes():
            raise self._too_large()
        shape = self.options, self.dimensions, self.classes, self.options.fringe
        self._fringes = {k: self._fringes.get(k) or storage.new_fringe(*shape) for k in range(len(self._trees))}
        return _listed(list(self._fringes.values()))

    def _learn(self, samples: Samples, labels: Ints) -> None:
        count, trees, fringes = len(self._trees), self._tree_list, self._fringe_list
        done = np.zeros(count, np.int64)

        def teach(first: int, end: int) -> None:
            while (first := kernels.learn(trees, fringes, self._rules, samples, labels, done, first, end)) < end:
                self._trees[first] = storage.resized(self._trees[first], len(self._trees[first].leaves) * 3 // 2 + 64)
                kernels.put(trees, first, self._trees[first])

        if samples.size * count < _MIN_PARALLEL_WORK:
            teach(0, count)
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(teach, range(count), range(1, count + 1)))

    def _too_large(self, room: str = "the memory at hand") -> InputError:
        return InputError(
            f"{self.options.trees} trees of {self.classes:,} classes take up to "
            f"{self._most_statistics_bytes / 1e9:.1f} GB of split statistics, which is past {room}; "
            "use fewer trees or a smaller fringe"
        )

    def _check_dimensions(self, samples: Samples) -> None:
        if samples.dimensions != self.dimensions:
            raise InputError(f"the forest has {self.dimensions} dimensions, but the points have {samples.dimensions}")

    def _checked(self, samples: Samples, labels: ArrayLike) -> Ints:
        self._check_dimensions(samples)
        classes = np.asarray(labels)
        if classes.shape != (samples.size,) or (classes.size and classes.dtype.kind not in "iub"):
            raise InputError(f"expected {samples.size} whole-number labels, got {classes.dtype} {classes.shape}")
        if classes.size and not 0 <= classes.min() <= classes.max() < self.classes:
            raise InputError(f"labels must be from 0 to {self.classes - 1}")
        return classes.astype(np.int32)


def _listed(items: list[kernels.Item]) -> list[kernels.Item]:
    listed = kernels.repeated(items[0], len(items))
    for index, item in enumerate(items):
        kernels.put(listed, index, item)
    return listed


def _physical_bytes() -> float:
    """Windows does not say, and need not: it promises no memory that it lacks, so an allocation fails at once."""
    return math.inf if sys.platform == "win32" else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

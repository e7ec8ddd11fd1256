"""What is worth knowing of many targets at once."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from recognizer.progress import ProgressCallback, Reporter
from recognizer.rating.kinship import Kinship, Relatives
from recognizer.rating.rating import Rating, rate
from recognizer.targets.collection import as_collection, labels_of
from recognizer.targets.model import Model

Groups = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Survey:
    """Groups are of names, in the targets' order, and the largest group comes first."""

    weakest: Mapping[str, Rating]  # The lowest score first.
    families: Groups  # Look-alikes, which the search tells apart by where they differ.
    duplicates: Groups  # Pictures that differ too little for that.


def survey(
    models: Iterable[Model],
    *,
    weakest: int = 5,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> Survey:
    """Group the targets that look alike, and rate the `weakest`: those whose ferns recognise the fewest keypoints.

    The time grows in step with the number of targets. `progress` and `cancel` are as for `train`.
    """
    collection, report = as_collection(models), Reporter(progress, cancel)
    relatives, alike, same = Relatives(collection), _Partition(len(collection)), _Partition(len(collection))
    for place in range(len(collection)):
        report("Comparing the pictures", place / len(collection))
        codes = relatives.codes(place)
        for other in relatives.candidates(codes):
            if not same.joins(place, other):
                kinship = relatives.kinship(relatives.reference(place), codes, other)
                if kinship is not Kinship.NONE:
                    alike.join(place, other)
                if kinship is Kinship.SAME:
                    same.join(place, other)

    labels, ratings = labels_of(collection), []
    for place in sorted(range(len(labels)), key=lambda i: labels[i].keypoints * labels[i].recognition_rate)[:weakest]:
        report("Rating the weakest", 1.0)
        ratings.append((collection.names[place], rate(collection[place])))

    def named(groups: Iterable[list[int]]) -> Groups:
        return tuple(tuple(collection.names[place] for place in group) for group in groups)

    return Survey(
        weakest=dict(sorted(ratings, key=lambda entry: entry[1].score)),
        families=named(group for group in alike.groups() if not all(same.joins(group[0], each) for each in group)),
        duplicates=named(same.groups()),
    )


class _Partition:
    """Numbers in groups, which only ever merge."""

    def __init__(self, count: int) -> None:
        self._group_of = [[number] for number in range(count)]

    def joins(self, one: int, other: int) -> bool:
        return self._group_of[one] is self._group_of[other]

    def join(self, one: int, other: int) -> None:
        if not self.joins(one, other):
            small, large = sorted((self._group_of[one], self._group_of[other]), key=len)
            large += small
            for number in small:
                self._group_of[number] = large

    def groups(self) -> list[list[int]]:
        """Return those of two or more, the largest first."""
        distinct = {id(group): group for group in self._group_of if len(group) > 1}
        return sorted(map(sorted, distinct.values()), key=len, reverse=True)

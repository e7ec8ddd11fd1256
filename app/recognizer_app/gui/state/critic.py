"""Rating the targets and finding their look-alikes, in the background."""

import zlib

from PyQt6.QtCore import QObject, QTimer

from recognizer import Rating, Survey
from recognizer_app.gui.state.queue import Trainer
from recognizer_app.gui.state.targets import Target, Targets

_CALM_MS = 500  # The list has stood still for this long before its pictures are compared.
_WAITING = 32  # More rows than a screen shows.
_MAX_DUPLICATES = 5  # That a rating names.


class Critic(QObject):
    """Only targets that have come on show are rated: rating a thousand would keep a core busy for many minutes."""

    def __init__(self, targets: Targets, trainer: Trainer, parent: QObject) -> None:
        super().__init__(parent)
        self._targets, self._trainer = targets, trainer
        self._studied: Target | None = None
        self._unscored: list[Target] = []  # The last to be seen is the last.
        self._failed: set[str] = set()  # The keys of models that are not tried again.
        self._rating = False
        self._comparisons = 0
        self._compare_soon = QTimer(self)
        self._compare_soon.setSingleShot(True)
        self._compare_soon.setInterval(_CALM_MS)
        self._compare_soon.timeout.connect(self._compare)
        for change in targets.list_changed, trainer.jobs_changed:
            change.connect(self._compare_soon.start)
        targets.tracked_changed.connect(self._rate_duplicates_again)
        trainer.workshop.mended.connect(lambda _: self._failed.clear())
        self._compare_soon.start()

    def score(self, target: Target) -> None:
        """Have a target rated, unless the list remembers its score."""
        if target.entry.score is None and target not in self._unscored:
            self._unscored = [*self._unscored, target][-_WAITING:]
            self._rate_next()

    def study(self, target: Target | None) -> None:
        """Have a target's full rating made next, with its advice."""
        self._studied = target
        self._rate_next()

    def _rate_duplicates_again(self) -> None:
        """What a target cannot be told from may have come, gone or changed its name."""
        for target in self._targets.all:
            if target.rating and (target.entry.duplicate or any(a.kind == "look-alike" for a in target.rating.advice)):
                target.rating = None
        self._rate_next()

    def _rate_next(self) -> None:
        self._unscored = [target for target in self._unscored if target.entry.score is None]
        studied = [self._studied] if self._studied and self._studied.rating is None else []
        waiting = (t for t in (*studied, *reversed(self._unscored)) if not t.problem)
        target = next((t for t in waiting if self._targets.listed(t).key not in self._failed), None)
        if self._rating or target is None:
            return
        self._rating, listed, duplicates = True, self._targets.listed(target), self._duplicates_of(target)

        def done(outcome: Rating | str) -> None:
            self._rating = False
            if isinstance(outcome, str):
                self._failed.add(listed.key)
                if target.thumbnail is not None:  # Otherwise its row reports that it cannot be loaded.
                    self._trainer.workshop.failed.emit(outcome)
            elif self._targets.listed(target).key == listed.key and self._duplicates_of(target) == duplicates:
                target.rating = outcome if target is self._studied else None  # Each holds a picture.
                self._targets.edit(target, score=outcome.score, verdict=outcome.verdict)
            self._rate_next()

        others = [self._targets.listed(other) for other in duplicates]
        self._trainer.workshop.call(lambda shop: shop.rate(listed, others), then=done, otherwise=done)

    def _duplicates_of(self, target: Target) -> list[Target]:
        if not target.entry.duplicate:
            return []
        kin = (t for t in self._targets.all if t.entry.family == target.entry.family and t is not target)
        return [t for t in kin if t.entry.duplicate and t.entry.enabled and not t.problem][:_MAX_DUPLICATES]

    def _compare(self) -> None:
        if self._trainer.jobs or all(target.entry.family is not None for target in self._targets.all):
            return
        self._comparisons = number = self._comparisons + 1
        compared = {target.entry.name: (target, target.entry.picture_key) for target in self._targets.all}

        def done(survey: Survey) -> None:
            # A family holds its duplicates. Its number lasts, so that a target which Undo brings back joins no other.
            groups = *survey.duplicates, *survey.families
            families = {name: zlib.crc32(ascii(names[0]).encode()) + 1 for names in groups for name in names}
            duplicates = {name for names in survey.duplicates for name in names}
            found = {
                target: {"family": families.get(name, 0), "duplicate": name in duplicates}
                for name, (target, picture) in compared.items()
                if target.entry.picture_key == picture
            }
            if number == self._comparisons:
                self._targets.edit_all(found)
                self._rate_duplicates_again()

        listed = [self._targets.listed(target) for target in self._targets.all if not target.problem]
        # It fails only if it is outdated. A damaged model is left out, and reported when its row is seen.
        self._trainer.workshop.call(lambda shop: shop.compare(listed), then=done, otherwise=lambda _: None)

"""A file that is added again, after it has changed, takes the place of its old self."""

from collections.abc import Mapping
from pathlib import Path

from recognizer import Model
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.state.entry import Entry, origin_of
from recognizer_app.gui.state.folder import is_copy
from recognizer_app.gui.state.history import History, title_of
from recognizer_app.gui.state.queue import Trainer
from recognizer_app.gui.state.store import Built
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.services.workshop.cut import UNCUT

_OF_THE_MODEL = "key", "source", "score", "verdict", "family", "duplicate", "solid"  # What a new model outdates.


class Updates:
    """A file is known by its path. Its targets keep their places and all that the user has given them."""

    def __init__(self, targets: Targets, history: History, trainer: Trainer, disk: Disk, banner: Banner) -> None:
        self._targets, self._history, self._trainer, self._disk, self._banner = targets, history, trainer, disk, banner

    def pictures(self, paths: Mapping[Target, str]) -> None:
        """Train the targets again whose pictures now differ from the copies in the store, or have no copy there."""
        store, entries = self._targets.store, {target: target.entry for target in paths}

        def look() -> list[Target]:
            return [t for t, e in entries.items() if e.artwork or not is_copy(store.picture_path(e), paths[t])]

        def train(changed: list[Target]) -> None:
            if changed:
                self._trainer.train_again({target: target.entry.cut for target in changed}, paths)
                self._banner.news(f"Training {title_of(changed)} again, from the changed artwork.")
            elif not self._trainer.jobs:
                self._banner.news(f"{title_of(list(paths))}: in the list already, and unchanged.")
            if changed or not self._trainer.jobs:
                self._targets.chosen.emit(changed or list(paths))

        self._disk.run(look, train)

    def model(self, path: str, model: Model) -> Target | None:
        """Give the target that came from a .ferns file this model, and return it, if there is one."""
        origin = origin_of(path)
        if target := next((t for t in self._targets.all if t.entry.origin == origin and not t.entry.member), None):
            solid = model.shape is not None
            width_m = model.width_m if solid or target.entry.solid else target.entry.width_m or model.width_m
            fields = {"width_m": width_m, "solid": solid, "cut": UNCUT, "family": None, "duplicate": False}
            self._history.edit("Update", [target], **self._targets.keep(target.entry, model, None, **fields))
            self._banner.propose(f"{Path(path).name} has changed: 1 updated.", "Undo", self._history.undo)
        return target

    def collection(self, outdated: list[Target], entries: list[Entry], built: Built) -> None:
        """Replace the targets of a collection with those of the rebuilt one, in one step."""
        listed = {(target.entry.key, target.entry.member) for target in self._targets.all}
        new = {entry.member: entry for entry in entries if (entry.key, entry.member) not in listed}
        changes = {}
        for target in outdated:
            if (entry := new.pop((old := target.entry).member, None)) is not None:
                overridden = built.get((old.key, old.member), old).width_m != old.width_m
                width_m = old.width_m if overridden and not entry.solid else entry.width_m
                changes[target] = {name: getattr(entry, name) for name in _OF_THE_MODEL} | {"width_m": width_m}
        added, removed = [Target(entry) for entry in new.values()], [t for t in outdated if t not in changes]
        self._history.rebuild(changes, added, removed)
        self._targets.chosen.emit([*changes, *added])
        counts = {"updated": len(changes), "added": len(added), "removed": len(removed)}
        summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        self._banner.propose(f"{Path(entries[0].origin).name} has changed: {summary}.", "Undo", self._history.undo)


def is_outdated(old: Entry, collection: list[Entry]) -> bool:
    """Whether it came from the same path as a collection's targets, when that held another file."""
    return any(old.origin == new.origin and old.key != new.key for new in collection[:1])

"""What the user does to targets, as steps that can be undone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QUndoCommand, QUndoStack

from recognizer import InputError, Model, Project
from recognizer_app.gui.state.targets import Changes, Target, Targets
from recognizer_app.services.content import Content


def title_of(targets: Sequence[Target]) -> str:
    return f"“{targets[0].entry.name}”" if len(targets) == 1 else f"{len(targets):,} targets"


class History(QUndoStack):
    """A target that finishes training joins the list without a step, so Undo stays on what the user last did."""

    def __init__(self, targets: Targets, parent: QObject) -> None:
        super().__init__(parent)
        self._targets = targets

    def edit(self, verb: str, targets: Sequence[Target], **fields: Any) -> None:
        """Give the targets' entries these values, or raise InputError. `verb` names the step in the menu."""
        Model.check_labels(fields.get("name", verb), fields.get("width_m"))
        if "name" in fields and any(t.entry.name == fields["name"] and t not in targets for t in self._targets.all):
            raise InputError("another target has that name")
        if differing := [t for t in targets if any(getattr(t.entry, name) != fields[name] for name in fields)]:
            self.push(_Edit(_step(verb, differing), self._targets, dict.fromkeys(differing, fields)))

    def switch(self, targets: Sequence[Target]) -> None:
        """Switch the targets on, or off if they all are on."""
        on = not all(target.entry.enabled for target in targets)
        self.edit("Switch On" if on else "Switch Off", targets, enabled=on)

    def dress(self, verb: str, targets: Sequence[Target], change: Callable[[Content], Content]) -> None:
        """Change what is shown on targets, or raise InputError."""
        self.set_contents(verb, {target: change(target.entry.content) for target in targets})

    def set_contents(self, verb: str, contents: Mapping[Target, Content]) -> None:
        if changes := {t: {"content": content} for t, content in contents.items() if content != t.entry.content}:
            self.push(_Edit(_step(verb, list(changes)), self._targets, changes))

    def set_overlays(self, targets: Sequence[Target], paths: Sequence[str]) -> None:
        self.dress("Choose the Overlay of", targets, lambda content: content.with_overlays(paths))

    def clear_layers(self, targets: Sequence[Target]) -> None:
        self.dress("Remove the Layers of", targets, lambda content: replace(content, layers=(), sound=None))

    def edit_project(self, step: str, **values: Any) -> None:
        """Change the project's own keys, or raise InputError."""
        if (project := replace(self._targets.project, **values)) != self._targets.project:
            self.push(_ProjectEdit(step, self._targets, project))

    def remove(self, targets: Sequence[Target]) -> None:
        self.push(_Removal(_step("Remove", targets), self._targets, targets))

    def rebuild(self, changes: Changes, added: Sequence[Target], removed: Sequence[Target]) -> None:
        """Change, add and remove targets in one step."""
        self.beginMacro(_step("Update", [*changes, *added, *removed]))
        self.push(_Edit("", self._targets, changes))
        self.push(_Removal("", self._targets, removed))
        self.push(_Addition(self._targets, added))
        self.endMacro()


def _step(verb: str, targets: Sequence[Target]) -> str:
    title = " ".join(title_of(targets).split())
    return f"{verb} {title if len(title) < 40 else title[:36] + '…”'}".replace("&", "&&")


class _Edit(QUndoCommand):
    """Swaps only its own fields, so that a rating which has arrived meanwhile stays."""

    def __init__(self, text: str, targets: Targets, changes: Changes) -> None:
        super().__init__(text)
        self._targets, self._other = targets, changes

    def redo(self) -> None:
        present = {t: {name: getattr(t.entry, name) for name in fields} for t, fields in self._other.items()}
        self._targets.edit_all(self._other)
        self._other = present

    def undo(self) -> None:
        self.redo()
        self._targets.chosen.emit(list(self._other))


class _ProjectEdit(QUndoCommand):
    def __init__(self, text: str, targets: Targets, project: Project) -> None:
        super().__init__(text)
        self._targets, self._other = targets, project

    def redo(self) -> None:
        other, self._other = self._other, self._targets.project
        self._targets.set_project(other)

    def undo(self) -> None:
        self.redo()


class _Addition(QUndoCommand):
    def __init__(self, targets: Targets, added: Sequence[Target]) -> None:
        super().__init__()
        self._targets, self._places = targets, dict(enumerate(added, len(targets.all)))

    def redo(self) -> None:
        self._targets.insert(self._places)

    def undo(self) -> None:
        self._places = self._targets.remove(list(self._places.values()))


class _Removal(QUndoCommand):
    def __init__(self, text: str, targets: Targets, chosen: Sequence[Target]) -> None:
        super().__init__(text)
        self._targets, self._chosen = targets, list(chosen)
        self._places: dict[int, Target] = {}

    def redo(self) -> None:
        self._places = self._targets.remove(self._chosen)

    def undo(self) -> None:
        self._targets.insert(self._places)
        self._targets.chosen.emit(self._chosen)

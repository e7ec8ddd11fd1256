"""New, Open and Save. Until it is saved, a project is in the app's own folder, so a crash loses none of it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QApplication, QMenu, QWidget

from recognizer import Project
from recognizer_app.gui.kit.dialogs import Answer, ask, patterns
from recognizer_app.gui.kit.widgets import Chooser, Slot, action, fill, menu_text, tooltip
from recognizer_app.gui.project.settings import ProjectForm
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.entry import origin_of
from recognizer_app.gui.state.intake import is_project
from recognizer_app.gui.state.projectfile import Opened, Saved, has_changed, read_project, stamp_of, write_project
from recognizer_app.gui.state.store import Document
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.content import BARE

_MAX_RECENT = 8
_Keys = QKeySequence.StandardKey


class Projects(QObject):
    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(window)
        self._context, self._targets, self._banner, self._window = context, context.targets, context.banner, window
        self._round = 0  # Counts the projects that have been open, or asked for.
        self.new = action(window, "&New Project", lambda: self._leave(self._begin_empty), _Keys.New)
        self.open_other = action(window, "&Open a Project…", self._choose, "Ctrl+Alt+O")
        self.save = action(window, "&Save the Project", self.write, _Keys.Save)
        self.save_as = action(window, "Save the Project &As…", partial(self.write, anew=True), "Ctrl+Alt+S")
        self.settings = action(window, "Project Se&ttings…", lambda: ProjectForm(window, context).open(), "Ctrl+,")
        self.recent = QMenu("Recent Pro&jects", window)
        self.recent.setToolTipsVisible(True)
        self.entries = self.new, self.open_other, self.recent, self.save, self.save_as, self.settings
        self.chooser = Chooser(fill(QMenu(window), *self.entries), "", "app", width=None)
        self.chooser.setObjectName("project")
        self.chooser.setAccessibleName("Project")
        self._listed: tuple[str, ...] | None = None
        self._targets.document_changed.connect(self._show)
        self._targets.settings_changed.connect(self._list_recent)
        self._targets.tracked_changed.connect(self._show)
        context.intake.project_given.connect(self.open, Qt.ConnectionType.QueuedConnection)  # No question in a drop.
        self._show()
        self._list_recent()

    @property
    def name(self) -> str:
        return Path(self._targets.document.path).stem or "Untitled"

    @property
    def has_unsaved_work(self) -> bool:
        targets = self._targets
        if targets.document.path:
            return targets.document.modified
        return targets.project != Project() or not all(target.entry.is_demo for target in targets.all)

    def resume(self, paths: Sequence[str]) -> None:
        """Go on with the project of the last run, or with one among `paths`. The others join it."""
        document, entries = self._targets.document, [target.entry for target in self._targets.all]
        others = [path for path in paths if origin_of(path) != document.path]
        if not document.path or document.modified or any(map(is_project, others)):
            self._context.intake.add_paths(others)
            if document.path and document.modified:
                self._banner.propose(f"“{self.name}” has changes that are not in its file yet.", "Save", self.write)
            return

        def go_on(changed: bool) -> None:
            if changed and self._targets.document == document:
                self._read(document.path, others)
            else:
                self._context.intake.add_paths(others)

        self._context.disk.run(lambda: has_changed(document, entries), go_on)

    def open(self, path: str, others: Sequence[str] = ()) -> None:
        """Open a project, and add some files to it. One that cannot be opened leaves this one as it is."""
        self._leave(lambda: self._read(origin_of(path), others))

    def write(self, then: Slot = lambda: None, *, anew: bool = False) -> None:
        """Save the project, and call `then` if that has worked."""
        if focused := QApplication.focusWidget():  # What is being typed counts.
            focused.clearFocus()
            focused.setFocus()
        path = self._targets.document.path

        def choose() -> None:
            name = Path(path).stem or self._targets.project.title or "project"
            if chosen := self._context.files.save("Save the project", name, ".toml"):
                self._write(origin_of(chosen), then)

        def checked(stamp: str | None) -> None:
            question = f"{Path(path).name} has been changed by another program.", "Replace those changes?"
            if stamp is None:  # It has been moved or deleted.
                choose()
            elif (
                stamp == self._targets.document.stamp
                or ask(self._window, *question, Answer.Yes, yes="Replace") == Answer.Yes
            ):
                self._write(path, then)

        if path and not anew:
            self._context.disk.run(lambda: stamp_of(path) if os.path.lexists(path) else None, checked)
        else:
            choose()

    def may_quit(self, again: Slot) -> bool:
        """A project without a file needs no question, unless the app's own folder cannot keep it."""
        if focused := QApplication.focusWidget():
            focused.clearFocus()
        is_kept = not self._targets.store.refusal
        if not self.has_unsaved_work or (not self._targets.document.path and (is_kept or not self._has_content())):
            return True
        question = f"“{self.name}” has changes that are not in its file."
        if is_kept:
            detail = "Save them now? Otherwise they wait in the app until you start it again."
            answer = ask(self._window, question, detail, Answer.Save, Answer.Yes, yes="Later")
        else:
            answer = ask(self._window, question, "Save them before quitting?", Answer.Save, Answer.Discard)
        if answer == Answer.Save:
            self.write(again)
        return answer in (Answer.Yes, Answer.Discard)

    def _has_content(self) -> bool:
        targets = self._targets
        return (
            targets.document.modified
            and targets.revision > 0
            and (targets.project != Project() or any(target.entry.content != BARE for target in targets.all))
        )

    def _leave(self, then: Slot) -> None:
        stake = self._context.trainer.at_stake()
        if stake and ask(self._window, stake, "Go on, and lose that?", Answer.Yes, yes="Go on") != Answer.Yes:
            return
        if focused := QApplication.focusWidget():
            focused.clearFocus()
        question = f"“{self.name}” has changes that are not saved.", "Save them before it is closed?"
        answer = ask(self._window, *question, Answer.Save, Answer.Discard) if self.has_unsaved_work else Answer.Discard
        if answer == Answer.Save:
            self.write(lambda: self._leave(then) if self.has_unsaved_work else then())  # Edits may come while it saves.
        elif answer == Answer.Discard:
            then()

    def _choose(self) -> None:
        if path := self._context.files.open("Open a project", patterns("Projects", [".toml"])):
            self.open(path)

    def _read(self, path: str, others: Sequence[str]) -> None:
        revision = self._targets.revision

        def done(opened: Opened) -> None:
            begin = partial(self._begin, opened, others)
            begin() if self._targets.revision == revision else self._leave(begin)  # The user has worked on meanwhile.

        def failed(cause: str) -> None:
            if path == (document := self._targets.document).path:  # The app may now hold the only whole copy.
                self._targets.set_document(replace(document, modified=True))
                self._context.intake.add_paths(others)
            self._banner.error(cause, self)

        self._context.disk.run(lambda: read_project(path), done, failed)

    def _begin_empty(self) -> None:
        self._begin(Opened(Document(), Project(), []), [])

    def _begin(self, opened: Opened, others: Sequence[str]) -> None:
        context = self._context
        self._round += 1
        context.intake.stop()
        context.trainer.cancel([*context.trainer.jobs, *context.trainer.failures])
        self._targets.begin(opened.document, opened.project, opened.entries)
        context.history.clear()
        self._banner.clear()
        if opened.warning:
            self._banner.error(opened.warning, self)
        self._remember(opened.document.path)
        self._targets.chosen.emit(self._targets.all[:1])
        context.intake.add_paths(others)

    def _write(self, path: str, then: Slot) -> None:
        targets, shelf, begun = self._targets, self._context.previews.shelf, self._round
        kept = [target for target in targets.all if not target.entry.is_demo]
        entries, listed = [t.entry for t in kept], {t.entry.name: targets.listed(t) for t in kept}
        project, previous, revision = targets.project, targets.document.path, targets.revision

        def write() -> Saved:
            return write_project(path, previous, project, entries, targets.store, lambda e: shelf.model(listed[e.name]))

        def done(saved: Saved) -> None:
            self._remember(path)
            if self._round != begun:
                return
            modified = targets.revision != revision
            self._follow(saved)
            for target in filter(targets.is_unsaved, kept):
                targets.mark_exported(target)
            targets.set_document(replace(saved.document, modified=modified))
            self._banner.resolve(self)
            count = len(saved.moved)
            copied = f" {count:,} file{'s were' if count > 1 else ' was'} copied into its folder." * bool(count)
            demos = " The demo targets that have no layers are not part of it." * (len(kept) < len(targets.all))
            self._banner.news(f"Saved {Path(path).name}.{copied}{demos}")
            then()

        self._banner.news(f"Saving {Path(path).name}…")
        self._context.disk.run(write, done, self._not_saved)

    def _not_saved(self, cause: str) -> None:
        self._banner.drop_news()
        self._banner.error(f"The project is not saved. {cause}", self)

    def _follow(self, saved: Saved) -> None:
        """From now on the project shows its own copies, so the files that they came from may go."""
        changes: dict[Target, dict[str, object]] = {}
        for target in self._targets.all if saved.moved else ():
            entry = target.entry
            paths = {"source": "" if entry.bundled else entry.source, "artwork": entry.artwork}
            changes[target] = {name: saved.moved[path] for name, path in paths.items() if path in saved.moved}
            changes[target]["content"] = saved.contents.get(entry.content, entry.content)
        self._targets.edit_all(changes)
        if logo := saved.moved.get(str(self._targets.project.logo)):
            self._targets.set_project(replace(self._targets.project, logo=Path(logo)))

    def _remember(self, path: str) -> None:
        if path:
            others = (each for each in self._targets.settings.recent_projects if each != path)
            self._targets.configure(recent_projects=(path, *others)[:_MAX_RECENT])

    def _list_recent(self) -> None:
        if (paths := self._targets.settings.recent_projects[:_MAX_RECENT]) == self._listed:
            return
        self._listed = paths
        for old in self.recent.actions():  # Not at once: one of them may be the reason for this.
            self.recent.removeAction(old)
            old.deleteLater()
        for path in paths:
            title = menu_text(f"{Path(path).stem} \N{EN DASH} {Path(path).parent.name}")
            self.recent.addAction(each := action(self.recent, title, partial(self.open, path)))
            each.setToolTip(tooltip(path))
        forget = action(self.recent, "&Forget These Projects", lambda: self._targets.configure(recent_projects=()))
        fill(self.recent, None, forget).setEnabled(bool(paths))

    def _show(self) -> None:
        name, unsaved = " ".join(self.name.split()), self.has_unsaved_work
        self._window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] \N{EN DASH} recognizer")
        self._window.setWindowModified(unsaved)
        self.chooser.set_title(f"{name} •" if unsaved else name)
        self.chooser.setToolTip(tooltip(self._targets.document.path or "This project has no file yet"))

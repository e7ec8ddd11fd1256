"""The Export dialog: what to make, of which targets, and how far it has come."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QDialog, QWidget

from recognizer import Progress
from recognizer.io import Suffixes
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.widgets import Line, action, box, button, choice, column, label, progress_bar, row, sized
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.files import PLAYABLE_SUFFIXES
from recognizer_app.gui.state.queue import COMPILING
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.addresses import EXPORTER
from recognizer_app.services.messages import Compiling, Exported
from recognizer_app.services.shelf import Listed
from recognizer_app.web import MAX_TARGETS

_KINDS = {
    "page": ("A &web page", "Shows the project in a phone's browser. Put it on any https host."),
    "video": ("A finished &video", "A clip with the layers laid in, and their sound mixed with its own."),
    "collection": ("A &collection", "One .targets file, for the commands, Python or another computer."),
}
_WIDTH, _STEPS = 540, 1000


class ExportDialog(QDialog):
    """`selected` gives the targets that are selected in the list, and `playing` the clip on the Live page, if any."""

    def __init__(
        self,
        context: Context,
        selected: Callable[[], list[Target]],
        playing: Callable[[], str | Listed],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._files, self._targets, self._selected, self._playing = context.files, context.targets, selected, playing
        self.worker = Worker(EXPORTER, self)
        self.busy = self._cancelling = False
        self.made: Exported | None = None
        self._clip: str | Listed = ""
        self._scopes: dict[str, list[Listed]] = {}
        self._demos: set[str] = set()  # The names of the bundled targets that the user has given nothing.
        tip = "Make a web page, a finished video or a collection"
        self.begin = action(parent, "&Export…", self._present, "Ctrl+Shift+E", tip, "export")
        self.begin.setIconText("Export")
        self.kinds = {kind: button(title) for kind, (title, _) in _KINDS.items()}
        for kind in self.kinds.values():
            kind.setCheckable(True)
            kind.setAutoExclusive(True)
        self.kinds["page"].setChecked(True)
        self._about = label(style="muted", wrap=True)
        self.scope = choice("Targets", {}, lambda _: self._refresh())
        self._clip_name, self.choose_clip = Line(), button("Choose a clip…", self._choose_clip)
        self.packing = choice("Save as", {"folder": "A folder", "zip": "A .zip file"}, lambda _: self._refresh())
        self.bar, self.status = progress_bar("Export"), label(wrap=True)
        self.show_result, self.cancel = button("Open", self._open_result), button("Close", self.reject)
        self.confirm = button("Export…", self._export, style="primary")
        for each in self.choose_clip, self.show_result, self.cancel, self.confirm:
            each.setAutoDefault(True)  # Enter presses the one that has the focus.
        self.confirm.setDefault(True)
        self._lay_out()
        for kind in self.kinds.values():
            kind.toggled.connect(lambda: self._refresh())
        self.worker.happened.connect(self._hear)
        self.worker.failed.connect(self._fail)

    def reject(self) -> None:
        """Cancel the export if one is under way, and otherwise close. Nobody need wait for the cancelling."""
        if self.busy and not self._cancelling:
            self._cancelling = True
            self.cancel.setText("Close")
            self._say("Cancelling…")
            self.worker.call(lambda exporter: exporter.cancel())
        else:
            super().reject()

    @property
    def _kind(self) -> str:
        return next(kind for kind, tab in self.kinds.items() if tab.isChecked())

    @property
    def _is_folder(self) -> bool:
        return self._kind == "page" and self.packing.currentData() == "folder"

    @property
    def _chosen(self) -> list[Listed]:
        return self._switched_on if self.scope.currentData() == "on" else self._scopes.get("selected", [])

    @property
    def _switched_on(self) -> list[Listed]:
        """A demo target is handed on only if it is selected. A video holds no target, and may be of the demo clip."""
        return [each for each in self._scopes.get("on", []) if self._kind == "video" or each.name not in self._demos]

    def _lay_out(self) -> None:
        self.setWindowTitle("Export")
        width = self.fontMetrics().horizontalAdvance("Save as") + 16
        scope = row(sized(label("Targets"), width), self.scope)
        clip = row(sized(label("Clip"), width), self._clip_name, self.choose_clip)
        clip.setStretchFactor(self._clip_name, 1)
        self._clip_row, self._packing_row = box(clip), box(row(sized(label("Save as"), width), self.packing))
        self._form = box(
            column(box(row(*self.kinds.values())), self._about, 6, scope, self._clip_row, self._packing_row)
        )
        self.status.setMinimumHeight(3 * self.fontMetrics().height())
        buttons = row(self.show_result, None, self.cancel, self.confirm)
        self.setLayout(column(self._form, None, self.bar, self.status, buttons, margin=18, gap=10))
        self.setMinimumWidth(_WIDTH)
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    def _present(self) -> None:
        tracked = self._targets.tracked()
        selected = [self._targets.listed(target) for target in self._selected() if not target.problem]
        self._scopes = {"on": tracked, "selected": selected}
        self._demos = {target.entry.name for target in self._targets.all if target.entry.is_demo}
        self.scope.clear()
        self.scope.addItem("", "on")
        if selected:
            self.scope.addItem(f"Those that are selected ({len(selected):,})", "selected")
        self.scope.setCurrentIndex(len(selected) > 1)
        self._clip = self._playing() or self._clip
        if not self.busy:
            self._refresh()
        self.open()

    def _refresh(self) -> None:
        """Show the form as it is before an export."""
        self._set_state(busy=False)
        self._about.setText(_KINDS[self._kind][1])
        self._clip_row.setVisible(self._kind == "video")
        self._packing_row.setVisible(self._kind == "page")
        self._clip_name.setText(_name_of(self._clip) or "None")
        whose = "Those" if self._switched_on == self._scopes.get("on") else "Your own"
        self.scope.setItemText(0, f"{whose} that are switched on ({len(self._switched_on):,})")
        if not self._chosen and self._scopes.get("on"):
            self._say("Add a target of your own. Or select a demo target, and choose “Those that are selected”.")
        elif not self._chosen:
            self._say("There is nothing to export. Add a target, or switch one on.")
        elif self._kind == "page" and len(self._chosen) > MAX_TARGETS:
            self.confirm.setEnabled(False)
            self._say(f"A page holds up to {MAX_TARGETS:,} targets. Select some in the list, and export those.")
        elif self._kind != "collection" and not any(each.content.layers for each in self._chosen):
            self._say("None of these targets has a layer, so they are only marked. Add some on the Design page.")
        else:
            self._say("")

    def _set_state(self, *, busy: bool, made: Exported | None = None) -> None:
        self.busy, self.made, self._cancelling = busy, made, False
        self._form.setEnabled(not busy)
        self.confirm.setEnabled(not busy and bool(self._chosen))
        self.cancel.setText("Cancel" if busy else "Close")
        self.bar.setVisible(busy)
        self._show_fraction(0.0)
        self.show_result.setVisible(made is not None)
        other = "Play it" if self._kind == "video" else "Show its folder"
        self.show_result.setText("Try it in a browser" if self._is_folder else other)

    def _show_fraction(self, fraction: float) -> None:
        """At 0, the bar only shows that something is going on."""
        self.bar.setMaximum(_STEPS if fraction else 0)
        self.bar.setValue(round(_STEPS * fraction))

    def _say(self, text: str, style: str = "") -> None:
        self.status.setText(text)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        if style != self.status.objectName() and (painter := self.style()) is not None:
            self.status.setObjectName(style)
            painter.polish(self.status)

    def _choose_clip(self) -> None:
        if path := self._files.open("The clip to lay the overlays in", patterns("Videos", PLAYABLE_SUFFIXES)):
            self._clip = path
            self._refresh()

    def _export(self) -> None:
        targets, project, settings = self._chosen, self._targets.project, self._targets.settings
        if self._kind == "video" and not self._clip:
            self._choose_clip()
        if not (path := self._ask_path(targets)):
            return
        self._set_state(busy=True)
        self._say("Starting…")
        self.cancel.setFocus()
        if self._kind == "page":
            self.worker.write(lambda exporter: exporter.page(path, targets, project), self._finish)
        elif self._kind == "video":
            self.worker.write(
                lambda exporter: exporter.video(path, self._clip, targets, project, settings), self._finish
            )
        else:
            self.worker.write(lambda exporter: exporter.collection(path, targets), self._finish)

    def _ask_path(self, targets: list[Listed]) -> str:
        if self._is_folder:
            return self._files.open_folder("A folder for the web page")
        if self._kind == "page":
            return self._files.save("Save the web page", Path(self._targets.document.path).stem or "site", ".zip")
        if self._kind == "collection":
            return self._files.save("Save the collection", targets[0].name if len(targets) == 1 else "all", ".targets")
        name = f"{Path(_name_of(self._clip)).stem} finished"
        return self._files.save("Save the video", name, *Suffixes.RECORDINGS) if self._clip else ""

    def _hear(self, event: object) -> None:
        if self._cancelling or not self.busy:
            return
        if isinstance(event, Progress):
            self._show_fraction(event.fraction)
            self._say(f"{event.stage}… {event.fraction:.0%}" if event.fraction else f"{event.stage}…")
        elif isinstance(event, Compiling):
            self._say(COMPILING)

    def _finish(self, made: Exported | None) -> None:
        self._set_state(busy=False, made=made)
        self._say("Cancelled. Nothing was written." if made is None else f"Saved {made.path}\n{made.remark}".strip())
        (self.confirm if made is None else self.show_result).setFocus()

    def _fail(self, cause: str) -> None:
        self._set_state(busy=False)
        self._say(cause, "error")

    def _open_result(self) -> None:
        if (made := self.made) is None:
            return
        if self._is_folder:  # A browser lends its camera to no file.
            self.worker.call(lambda exporter: exporter.serve(made.path), self._browse)
        else:
            shown = made.path if self._kind == "video" else str(Path(made.path).parent)
            QDesktopServices.openUrl(QUrl.fromLocalFile(shown))

    def _browse(self, url: str) -> None:
        self._say(f"The page is at {url} on this computer, until you quit.")
        QDesktopServices.openUrl(QUrl(url))


def _name_of(clip: str | Listed) -> str:
    return "Demo clip" if isinstance(clip, Listed) or clip.partition(":")[0] == "demo" else Path(clip).name

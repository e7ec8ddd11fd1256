"""The dialog that serves the site to phones, for as long as it is open."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QDialog, QWidget

from recognizer import Progress
from recognizer_app.errors import sentence
from recognizer_app.gui.kit.widgets import action, box, button, column, label, progress_bar, row
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import COMPILING
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.addresses import EXPORTER
from recognizer_app.services.messages import Compiling, OnPhones

_CODE_SIDE = 250
_NOTICE = (
    "The site is now on your local network. Anyone on it who has this address can open the site, with all its pictures"
    " and films. Closing this dialog stops it."
)


class PhoneDialog(QDialog):
    """It shows the user's own targets that are switched on or, if there are none, those that are `selected`."""

    def __init__(self, context: Context, selected: Callable[[], list[Target]], parent: QWidget) -> None:
        super().__init__(parent)
        self._targets, self._selected = context.targets, selected
        self.worker = Worker(EXPORTER, self)
        self.addresses: list[str] | None = None  # To listen on, if not all of this computer's private ones.
        self.url = ""
        self._round = 0  # Counts its openings and closings, so that a late answer is known.
        tip = "Open the site on a phone that is on the same Wi-Fi"
        self.begin = action(parent, "Try It on My P&hone…", self._present, "Ctrl+Shift+P", tip, "phone")
        self.begin.setIconText("Try it on my phone")
        self.code, self.bar, self.status = label(centred=True), progress_bar("Export"), label(wrap=True)
        self.code.setAccessibleName("QR code")
        self.code.setFixedSize(_CODE_SIDE, _CODE_SIDE)
        self.notice, self.steps, self.address = (
            label(_NOTICE, wrap=True),
            label(wrap=True),
            label(style="muted", wrap=True),
        )
        self.address.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.stop = button("Close", self.reject, style="primary")
        words = column(box(column(self.notice, margin=10), "banner"), self.steps, None, gap=12)
        self._serving = box(column(row(column(self.code, None), words, gap=18), self.address))
        title = label("Try it on your phone", "title")
        self.setLayout(
            column(title, self._serving, self.bar, self.status, None, row(None, self.stop), margin=18, gap=10)
        )
        self.setWindowTitle("Try it on my phone")
        self.resize(740, 440)
        self.worker.happened.connect(self._hear)
        self.worker.failed.connect(self._fail)

    def done(self, result: int) -> None:
        """Every way of closing it comes here."""
        self._round, self.url = self._round + 1, ""
        if self.worker.process is not None:
            self.worker.write(lambda exporter: exporter.leave_phones())
        super().done(result)

    def _present(self) -> None:
        own = [target for target in self._targets.all if target.entry.enabled and not target.entry.is_demo]
        listed = [self._targets.listed(target) for target in own or self._selected() if not target.problem]
        self._round = number = self._round + 1

        def done(outcome: OnPhones | str | None) -> None:
            if number == self._round and outcome is not None:
                self._fail(outcome) if isinstance(outcome, str) else self._show(outcome)

        self._say("Making the site…" if listed else "There is nothing to show. Add a target, or switch one on.")
        self.bar.setVisible(bool(listed))
        self.bar.setValue(0)
        if listed:
            self.worker.call(
                lambda exporter: exporter.to_phones(listed, self._targets.project, self.addresses), done, done
            )
        self.open()

    def _say(self, text: str) -> None:
        self.url = ""
        self._serving.hide()
        self.bar.hide()
        self.status.setText(text)
        self.stop.setText("Close")

    def _show(self, offer: OnPhones) -> None:
        self._say(offer.remark)
        self.url, code, ratio = offer.urls[0], QPixmap(), self.devicePixelRatioF()
        code.loadFromData(offer.code_png)
        side = int(_CODE_SIDE * ratio) // code.width() * code.width()  # Whole pixels to a module.
        code = code.scaled(side, side)
        code.setDevicePixelRatio(ratio)
        self.code.setPixmap(code)
        self.steps.setText("\n\n".join(offer.steps))
        self.address.setText("\n".join([self.url, *(f"On another network: {url}" for url in offer.urls[1:])]))
        self.stop.setText("Stop sharing")
        self._serving.show()

    def _hear(self, event: object) -> None:
        if isinstance(event, Progress) and not self.bar.isHidden():
            self.bar.setValue(round(1000 * event.fraction))
            self.status.setText(f"{event.stage}…")
        elif isinstance(event, Compiling) and not self.bar.isHidden():
            self.status.setText(COMPILING)

    def _fail(self, cause: str) -> None:
        self._say(f"The site is not being served. {sentence(cause)}")

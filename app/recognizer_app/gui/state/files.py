"""Asking for files."""

import os
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from recognizer.io import Suffixes
from recognizer_app.gui.kit.dialogs import Answer, ask, patterns
from recognizer_app.gui.state.folder import file_name
from recognizer_app.gui.state.targets import Targets

PLAYABLE_SUFFIXES = (*Suffixes.RECORDINGS, ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".wmv", ".ogv")
CONTENT_SUFFIXES = (*PLAYABLE_SUFFIXES, *Suffixes.SOUNDS, ".apng", ".glb")  # What can go on a print, and never trains.


class Files:
    """File dialogs that start in the folder last used. Each gives nothing if it is cancelled."""

    def __init__(self, parent: QWidget, targets: Targets) -> None:
        self._parent, self._targets = parent, targets

    def open_many(self, title: str, kinds: str) -> list[str]:
        paths, _ = QFileDialog.getOpenFileNames(self._parent, title, self._folder(), f"{kinds};;All files (*)")
        return [self._remembered(path) for path in paths]

    def open(self, title: str, kinds: str) -> str:
        path, _ = QFileDialog.getOpenFileName(self._parent, title, self._folder(), f"{kinds};;All files (*)")
        return self._remembered(path)

    def open_overlay(self) -> str:
        kinds = patterns("Pictures, films and 3D models", (*Suffixes.ARTWORK, *PLAYABLE_SUFFIXES, ".apng", ".glb"))
        return self.open("A picture, a film or a 3D model to lay on the print", kinds)

    def open_picture(self, title: str) -> str:
        return self.open(title, patterns("Pictures", Suffixes.ARTWORK))

    def open_folder(self, title: str) -> str:
        return self._remembered(QFileDialog.getExistingDirectory(self._parent, title, self._folder()))

    def save(self, title: str, name: str, *suffixes: str) -> str:
        """Ask for a file with one of the suffixes. A name without any gets the first.

        If that very file exists, the user has agreed to replace it. That is the app's `--force`.
        """
        start = str(Path(self._folder()) / f"{file_name(name)}{suffixes[0]}")
        path, _ = QFileDialog.getSaveFileName(self._parent, title, start, patterns("Files", suffixes))
        if path and Path(path).suffix.lower() not in suffixes:
            path += suffixes[0]
            question = f"{Path(path).name} already exists.", "Replace it?"  # The dialog checked only what was typed.
            if os.path.lexists(path) and ask(self._parent, *question, Answer.Yes, yes="Replace") != Answer.Yes:
                return ""
        return self._remembered(path)

    def _folder(self) -> str:
        return self._targets.settings.folder or str(Path.home())

    def _remembered(self, path: str) -> str:
        if path:
            self._targets.configure(folder=str(Path(path).parent))
        return path

"""All that can be done to the selected rows."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMenu

from recognizer import bundled_files, format_length, parse_length
from recognizer_app.errors import sentence
from recognizer_app.gui.kit.dialogs import TextForm
from recognizer_app.gui.kit.widgets import action, fill
from recognizer_app.gui.sidebar.rows import Row, RowList, name_of
from recognizer_app.gui.sidebar.shapes import Faces, ShapeForm
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.history import title_of
from recognizer_app.gui.state.queue import Job
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.content import Content
from recognizer_app.services.workshop.artwork import Picture
from recognizer_app.services.workshop.cut import Cut

_Keys = QKeySequence.StandardKey


class Commands:
    def __init__(self, context: Context, view: RowList) -> None:
        self._context, self._targets, self._history, self._view = context, context.targets, context.history, view
        self._chosen: list[Target] = []
        self.switch = action(view, "&Look for It", lambda: self._history.switch(self._chosen), "Ctrl+L")
        self.switch.setCheckable(True)
        self.rename = action(view, "&Rename…", self._rename, "F2", picture="rename")
        self.set_width = action(view, "Set the Printed &Width…", self._set_width, "", "Set the printed width", "width")
        tip = "Choose its shape and size: flat, a can, a cup or a box"
        self.set_shape = action(view, "Choose Its S&hape and Size…", self._choose_shape, "F3", tip, "can")
        tip = "Choose a picture or film to lay on it"
        self.set_overlay = action(view, "Choose Its O&verlay…", self._choose_overlay, "", tip, "picture")
        self.clear_overlay = action(view, "Remove Its Layers a&nd Sound", self._clear_overlay)
        self.pair = action(view, "Pair a &Folder of Overlays by Name…", self._pair)
        self.select_family = action(view, "Select Its Loo&k-alikes", self._select_family)
        self.print = action(view, "&Print at True Size…", self._print, _Keys.Print, "Print at true size", "print")
        self.save = action(view, "&Save Its Model…", self._save, "Ctrl+E", "Save as a .ferns file", "export")
        self.remove = action(view, "Re&move", self._remove, _Keys.Delete, picture="remove")
        self.cancel_all = action(view, "&Cancel All Training", self._cancel_all)
        self.menu = fill(
            QMenu("&Target", view),
            *(self.switch, self.rename, self.set_width, self.set_shape, self.select_family, None),
            *(self.set_overlay, self.pair, self.clear_overlay, None),
            *(self.print, self.save, None, self.remove, self.cancel_all),
        )
        view.selection_changed.connect(self._enable)
        self._targets.changed.connect(self._enable)
        self._history.indexChanged.connect(context.banner.drop_news)  # Its Undo would undo another step.
        self._enable()

    def ask_save_path(self, target: Target) -> str:
        return self._context.files.save("Save the model", target.entry.name, ".ferns")

    def _enable(self) -> None:
        rows, trainer = self._view.selected, self._context.trainer
        self._chosen = chosen = [row for row in rows if isinstance(row, Target)]
        self.switch.setChecked(bool(chosen) and all(target.entry.enabled for target in chosen))
        for each in self.switch, self.set_overlay:
            each.setEnabled(bool(chosen))
        self.set_width.setEnabled(any(not target.entry.solid for target in chosen))
        for each in self.print, self.save:
            each.setEnabled(len(chosen) == 1 and not chosen[0].problem)
        self.rename.setEnabled(len(chosen) == 1)
        self.clear_overlay.setEnabled(any(target.entry.content.files for target in chosen))
        self.set_shape.setEnabled(len(rows) == 1 and self._artwork_of(rows[0]) is not None)
        self.select_family.setEnabled(any(map(self._view.rows.family_of, chosen)))
        self.remove.setEnabled(bool(rows))
        self.cancel_all.setEnabled(bool(trainer.jobs or trainer.failures))

    def _rename(self) -> None:
        chosen, hint = self._chosen, "The name labels the target in the picture and in the outputs."
        name = chosen[0].entry.name
        TextForm(self._view, "Rename", hint, name, lambda new: self._history.edit("Rename", chosen, name=new)).open()

    def _set_width(self) -> None:
        def apply(text: str) -> None:
            self._history.edit("Set the Width of", chosen, width_m=parse_length(text) if text else None)

        chosen = [target for target in self._chosen if not target.entry.solid]  # A solid's sizes are its shape's.
        hint = "Such as 21 cm or 8.5 in. With it, poses are in metres. Leave it empty if unknown."
        width_m, *others = {target.entry.width_m for target in chosen}
        title = "Printed width" + (f" of {title_of(chosen)}" if len(chosen) > 1 else "")
        TextForm(self._view, title, hint, format_length(width_m) if width_m and not others else "", apply).open()

    def _artwork_of(self, row: Row) -> tuple[Picture, Cut] | None:
        if job := self._context.trainer.job_of(row):
            return job.picture, job.cut
        if isinstance(row, Target) and (path := self._targets.store.picture_path(row.entry)):
            return str(path), row.entry.cut
        return None

    def _choose_shape(self) -> None:
        trainer, row = self._context.trainer, self._view.selected[0]
        if (artwork := self._artwork_of(row)) is None:
            return
        target = row if isinstance(row, Target) else None

        def train(picture: Picture, cut: Cut) -> None:
            if isinstance(row, Target):
                self._reshape(row, picture, cut)
            elif finished := next((each for each in self._targets.all if each.entry.key == row.key), None):
                self._reshape(finished, picture, cut)  # Its job has ended while the dialog was open.
            else:
                trainer.retry(row, cut, picture)

        def show(faces: Faces) -> None:
            if not any(form.isVisible() for form in self._view.findChildren(ShapeForm)):  # After a second click.
                width_m = target.entry.width_m if target and not target.entry.solid else None
                ShapeForm(self._view, self._context, name_of(row), faces, artwork[1], width_m, train).open()

        trainer.workshop.call(lambda shop: shop.faces(*artwork), then=show)

    def _reshape(self, target: Target, picture: Picture, cut: Cut) -> None:
        """A flat print in its picture's proportions needs no training for another width."""
        old, trainer = target.entry.cut, self._context.trainer
        if not (cut.shape or cut.height_m) and replace(cut, width_m=old.width_m) == old:
            trainer.cancel(filter(None, [trainer.job_of(target)]))
            self._history.edit("Set the Width of", [target], width_m=cut.width_m)
        else:
            trainer.train_again({target: cut}, {target: picture})

    def _choose_overlay(self) -> None:
        chosen = self._chosen
        if path := self._context.files.open_overlay():
            self._history.set_overlays(chosen, [path])

    def _pair(self) -> None:
        def done(paired: tuple[dict[str, Content], str]) -> None:
            contents = {t: paired[0][names[t]] for t in self._targets.all if names.get(t, "") in paired[0]}
            self._history.set_contents("Pair Overlays with", contents)
            count, strays = len(contents), sentence(paired[1]) if paired[1] else ""
            self._context.banner.news(
                f"Gave {count:,} target{'s' * (count != 1)} the files of that name. {strays}".strip()
            )

        if folder := self._context.files.open_folder("A folder of pictures, films and sounds named after the targets"):
            names = {target: target.entry.name for target in self._targets.all if not target.problem}
            listed = [self._targets.listed(target) for target in names]
            self._context.trainer.workshop.call(lambda shop: shop.pair(folder, listed), then=done)

    def _clear_overlay(self) -> None:
        self._history.clear_layers(self._chosen)

    def _select_family(self) -> None:
        families = {target.entry.family for target in self._chosen if self._view.rows.family_of(target)}
        self._targets.chosen.emit([target for target in self._targets.all if target.entry.family in families])

    def _save(self) -> None:
        target = self._chosen[0]
        if not (path := self.ask_save_path(target)):
            return

        def done(_: None) -> None:
            self._targets.mark_exported(target)
            banner.resolve(self.save)
            banner.news(f"Saved {Path(path).name}.")

        listed, shelf, banner = self._targets.listed(target), self._context.previews.shelf, self._context.banner
        self._context.disk.run(lambda: shelf.model(listed).save(path), done, lambda why: banner.error(why, self.save))

    def _print(self) -> None:
        target = self._chosen[0]
        if not (path := self._context.files.save("Save a page to print", f"{target.entry.name} to print", ".pdf")):
            return

        def done(width_m: float) -> None:
            self._history.edit("Set the Width of", [target], width_m=width_m)  # Without one, it is as large as fits.
            size = "it fits its shape" if target.entry.solid else f"the picture is {format_length(width_m)} wide"
            self._context.banner.news(f"Saved {Path(path).name}. Printed at 100%, {size}.", path)

        entry, listed = target.entry, self._targets.listed(target)
        picture = bundled_files(entry.key).picture if entry.bundled else self._targets.store.picture_path(entry)
        full_size, paper = None if picture is None else str(picture), self._targets.settings.paper
        self._context.trainer.workshop.write(
            lambda shop: shop.print_target(path, listed, full_size, target.entry.cut, paper), then=done
        )

    def _remove(self) -> None:
        chosen, banner = self._chosen, self._context.banner
        self._context.trainer.cancel(row for row in self._view.selected if isinstance(row, Job))
        if chosen:
            self._history.remove(chosen)
            banner.propose(f"Removed {title_of(chosen)}.", "Undo", self._history.undo)

    def _cancel_all(self) -> None:
        trainer = self._context.trainer
        trainer.cancel([*trainer.jobs, *trainer.failures])

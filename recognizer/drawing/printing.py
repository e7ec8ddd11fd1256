"""A picture, a label or a box's net on a PDF page, at a true size."""

from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.drawing.cutouts import cutout_of
from recognizer.drawing.lettering import label
from recognizer.errors import InputError
from recognizer.geometry.lengths import format_length
from recognizer.io.files import PathLike
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.io.pdf import write_page
from recognizer.targets.model import Model
from recognizer.targets.parts import check_resizable

_PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4), "a3": (297.0, 420.0)}
PAPERS = tuple(_PAPERS_MM)

_PX_PER_MM = 12  # About 300 dpi. A whole number puts millimetres on pixel edges.
_MARGIN_MM = 10  # Printers cannot reach the paper's edge.
_FOOTER_MM = 15
_BAR_MM = 100
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def write_pdf(
    path: PathLike,
    picture: Bytes | Model,
    width_m: float | None = None,
    *,
    paper: str = "a4",
    title: str = "",
    artwork: PathLike | None = None,
) -> float:
    """Write a page that shows a picture `width_m` wide, above a bar with which to check the printer's scale.

    With no width, the picture is as large as fits. The page is turned where that helps. Returns the width in metres.

    A model brings its own width and title. That of a can, a cup or a box gives a label or a net to cut out and glue,
    from its reduced copy or from the full-size `artwork` that it was trained on.
    """
    if isinstance(picture, Model):
        if width_m not in (None, picture.width_m):
            check_resizable(picture.name, picture.shape)
        model, title = picture.with_width(picture.width_m if width_m is None else width_m), title or picture.name
        if model.shape:
            _write_cutout(path, model, artwork, paper, title)
            return model.print_size[0]
        picture, width_m = model.picture, model.width_m
    if artwork is not None:
        raise InputError(f"{artwork}: artwork is for the model of a can, a cup or a box")
    picture = to_bgr(checked_frame(picture))
    size = picture.shape[1], picture.shape[0]
    largest_m = largest_width_m(size, paper)
    if width_m is None:
        width_m = largest_m
    if not width_m >= 0.001:
        raise InputError(f"the printed width must be 1 mm or more, got {format_length(width_m)}")
    if width_m > largest_m + 1e-9:
        raise InputError(
            f"a picture {format_length(width_m)} wide does not fit on {paper.capitalize()} paper: "
            f"the most is {format_length(largest_m)}"
        )
    page_mm = next(page for page in _orientations(paper) if width_m <= _room_m(size, page) + 1e-9)
    width = round(width_m * 1000 * _PX_PER_MM)
    height = max(1, round(width * picture.shape[0] / picture.shape[1]))
    interpolation = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_CUBIC
    printed = cast(Bytes, cv2.resize(picture, (width, height), interpolation=interpolation))
    write_page(path, _page(printed, page_mm, title, f"{format_length(width_m)} wide"), _PX_PER_MM)
    return width_m


def _write_cutout(path: PathLike, model: Model, artwork: PathLike | None, paper: str, title: str) -> None:
    assert model.layout
    cutout = cutout_of(model.layout)
    width_m, height_m = cutout.size_m

    def pages(paper: str) -> list[tuple[float, float]]:
        return [page for page in _orientations(paper) if (np.multiply(cutout.size_m, 1000) <= _room_mm(page)).all()]

    if not (fitting := pages(paper)):
        what = f"its {'net' if cutout.folds else 'label'} of {format_length(width_m)} x {format_length(height_m)}"
        other = next((f"it fits {each.capitalize()}" for each in PAPERS if pages(each)), "nor on any other")
        raise InputError(f"{model.name}: {what} does not fit on {paper.capitalize()} paper; {other}")
    steps = "Cut out" + (", fold at the dashes" if cutout.folds else "") + (", glue the grey" if cutout.tabs else "")
    printed = cutout.drawn(model, artwork, 1000 * _PX_PER_MM)
    write_page(path, _page(printed, fitting[0], title, f"{steps}."), _PX_PER_MM)


def largest_width_m(size: tuple[int, int], paper: str = "a4") -> float:
    """Return the greatest width, to a whole millimetre, at which a picture of this (width, height) fits the paper."""
    return max(_room_m(size, page) for page in _orientations(paper))


def _orientations(paper: str) -> tuple[tuple[float, float], ...]:
    if paper.lower() not in _PAPERS_MM:
        raise InputError(f"unknown paper {paper!r}: choose from {', '.join(PAPERS)}")
    short, long = _PAPERS_MM[paper.lower()]
    return (short, long), (long, short)


def _room_mm(page_mm: tuple[float, float]) -> tuple[float, float]:
    return page_mm[0] - 2 * _MARGIN_MM, page_mm[1] - 2 * _MARGIN_MM - _FOOTER_MM


def _room_m(size: tuple[int, int], page_mm: tuple[float, float]) -> float:
    width_mm, height_mm = _room_mm(page_mm)
    return int(min(width_mm, height_mm * size[0] / size[1])) / 1000


def _page(printed: Bytes, page_mm: tuple[float, float], title: str, caption: str) -> Bytes:
    page_width, page_height = (round(side * _PX_PER_MM) for side in page_mm)
    page = np.full((page_height, page_width, 3), 255, np.uint8)
    height, width = printed.shape[:2]
    _paste(page, printed, (page_width - width) // 2, (page_height - _FOOTER_MM * _PX_PER_MM - height) // 2)
    _footer(page, title, caption)
    return page


def _footer(page: Bytes, title: str, caption: str) -> None:
    mm = _PX_PER_MM
    left, bottom = _MARGIN_MM * mm, len(page) - _MARGIN_MM * mm
    bar = page[bottom - 3 * mm : bottom, left : left + _BAR_MM * mm]
    bar[-mm // 2 :] = 0
    for start_mm in range(0, _BAR_MM, 20):
        bar[:, start_mm * mm : (start_mm + 10) * mm] = 0
    bar[:, -mm // 4 :] = 0
    x = left - mm  # A label has a margin of its own.
    for text in filter(None, (title, caption)):
        x = _paste(page, label(text, 3 * mm, _BLACK, _WHITE), x, bottom - 9 * mm)
    note = label(f"Print at 100%: this bar is {_BAR_MM // 10} cm long.", 3 * mm, _BLACK, _WHITE)
    _paste(page, note, left + (_BAR_MM + 2) * mm, bottom - 4 * mm)


def _paste(page: Bytes, patch: Bytes, left: int, top: int) -> int:
    """Copy as much of a patch as fits, and return where it ends on the right."""
    box = page[top : top + patch.shape[0], left : left + patch.shape[1]]
    box[:] = patch[: box.shape[0], : box.shape[1]]
    return left + int(box.shape[1])

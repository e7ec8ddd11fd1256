"""The manual's files, as the HTML that Qt shows. Reading them is work for the disk's thread."""

import html
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PyQt6.QtGui import QImage, QImageReader

import recognizer
from recognizer import InputError

_PACKAGE = Path(recognizer.__file__).parent
# A wheel has docs/ and assets/ inside the package, and a clone beside it.
FRONT = (_PACKAGE if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent).resolve() / "README.md"
WEB_SCHEMES = "http", "https"
_TABLE_WIDTH = "99%"  # At 100%, rounding adds a pixel, and with it a scroll bar.


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    path: Path
    title: str
    html: str
    width: int  # That its pictures were fitted to.
    pictures: dict[str, QImage]  # By the address that the page gives them.


def read_page(path: Path, width: int, density: float = 1.0) -> Page:
    """Return a page with GitHub's anchors, absolute links, and pictures no wider than `width`. Raises InputError."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(_text_of(path))
    pictures: dict[str, QImage] = {}
    titles: list[str] = []
    anchors: Counter[str] = Counter()
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "table_open":
            token.attrs |= {"width": _TABLE_WIDTH, "cellspacing": 0, "cellpadding": 6}
        elif token.type == "fence":
            token.content = token.content.rstrip("\n")
        elif token.children:
            _resolve(token.children, path, pictures, lambda file: _picture(file, width, density))
            if before is not None and before.type == "heading_open":
                titles.append("".join(child.content for child in token.children))
                name = re.sub(r"[^\w\- ]", "", titles[-1].lower()).replace(" ", "-")
                before.attrs["id"] = f"{name}-{anchors[name]}" if anchors[name] else name
                anchors[name] += 1
    text = parser.renderer.render(tokens, parser.options, {})
    text = re.sub(r"<thead>\s*<tr>(\s*<th[^>]*></th>)+\s*</tr>\s*</thead>", "", text)  # Markdown demands a head.
    # Only a table's cell can have padding in Qt.
    text = text.replace("<pre>", f'<table width="{_TABLE_WIDTH}" cellpadding="8"><tr><td class="code"><pre>')
    text = text.replace("</pre>", "</pre></td></tr></table>")
    return Page(path, titles[0] if titles else path.stem, text, width, pictures)


def _text_of(path: Path) -> str:
    try:
        if path == FRONT and not path.exists():  # A wheel holds the README as its description.
            return str(metadata("recognizer").json["description"])
        return path.read_text("utf-8", "replace")
    except OSError as error:
        raise InputError(f"{path}: cannot read this page of the manual: {error.strerror}") from error


def _picture(path: Path, width: int, density: float) -> QImage:
    """Return it with as many pixels as the screen shows: Qt would shrink it coarsely as it paints."""
    reader = QImageReader(str(path))
    if (size := reader.size()).isEmpty():
        return QImage()
    reader.setScaledSize(size * min(width * density / size.width(), 1))
    picture = reader.read()
    picture.setDevicePixelRatio(max(picture.width() / width, 1))
    return picture


def _resolve(inline: list[Token], page: Path, pictures: dict[str, QImage], read: Callable[[Path], QImage]) -> None:
    """A link to what is no page, such as a source file, becomes plain text, and so does a missing picture."""
    tag = "a"
    for token in inline:
        address = urlsplit(str(token.attrs.get("href") or token.attrs.get("src") or ""))
        path = (page.parent / unquote(address.path)).resolve() if address.path else page
        if token.type == "link_open":
            is_page = not address.scheme and (path == FRONT or (path.suffix == ".md" and path.is_file()))
            token.tag = tag = "a" if is_page or address.scheme in WEB_SCHEMES else "span"
            if is_page:
                token.attrs["href"] = f"{path.as_uri()}#{address.fragment}"
        elif token.type == "link_close":
            token.tag = tag
        elif token.type == "image":
            if not address.scheme and not (picture := read(path)).isNull():
                token.attrs["src"] = name = f"picture:{len(pictures)}"
                pictures[name] = picture
            else:
                token.type, token.content = "html_inline", f"<i>{html.escape(token.content)}</i>"

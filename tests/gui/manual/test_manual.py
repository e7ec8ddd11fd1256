import re
from urllib.parse import urlsplit

import pytest
from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QDesktopServices

from recognizer_app.gui.kit.theme import DARK, LIGHT
from recognizer_app.gui.manual import pages
from recognizer_app.gui.manual.pages import FRONT, read_page
from recognizer_app.gui.manual.window import Manual

DOCS = FRONT.parent / "docs"


@pytest.fixture
def manual(launch, seeded, until):
    window = launch()
    window.manual.trigger()
    manual = window.findChild(Manual)
    until(lambda: manual.page)
    return manual


def test_every_page_is_reached_from_the_front_with_its_pictures_and_anchors(qapp):
    read, wanted = {}, [(FRONT, "")]
    while wanted:
        path, anchor = wanted.pop()
        if path not in read:
            read[path] = page = read_page(path, 500)
            assert len(page.pictures) == len(re.findall(r"!\[[^]]*\]\(", path.read_text("utf-8")))
            assert all(picture.width() <= 500 for picture in page.pictures.values())
            links = re.findall(r'<a href="(file:[^"]*)"', page.html)
            wanted += [(FRONT.parent / QUrl(link).toLocalFile(), urlsplit(link).fragment) for link in links]
        assert not anchor or f'id="{anchor}"' in read[path].html

    assert set(DOCS.rglob("*.md")) <= set(read)


def test_an_installed_manual_has_its_front_page_and_no_dead_links(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "FRONT", tmp_path / "README.md")
    (page := tmp_path / "a page.md").write_text("[Front](README.md) [code](x.py) [gone](y.md) ![A <b>](z.png) <b>")

    shown = read_page(page, 500).html

    assert read_page(pages.FRONT, 500).title == "recognizer"
    assert shown.count("<a ") == 1
    assert "<img" not in shown
    assert "<b>" not in shown


def test_a_link_leads_to_its_heading_and_back_returns_to_the_same_words(manual, qtbot, until):
    browser, page = manual.browser, DOCS / "internals" / "architecture.md"
    until(lambda: browser.bar.maximum() > 600)
    browser.bar.setValue(600)
    assert not manual.back.isEnabled()

    browser.anchorClicked.emit(QUrl(f"{page.as_uri()}#layout"))
    until(lambda: manual.page.path == page)
    assert browser.cursorForPosition(browser.rect().topLeft()).block().text() == "Layout"

    qtbot.mouseClick(browser.viewport(), Qt.MouseButton.BackButton)
    until(lambda: manual.page.path == FRONT)
    assert browser.bar.value() == 600
    assert manual.forward.isEnabled()


def test_the_web_opens_in_the_browser_and_a_lost_page_says_so(manual, until, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))

    manual.browser.anchorClicked.emit(QUrl("https://example.org/"))
    manual.go(DOCS / "lost.md")

    until(lambda: "cannot read this page" in manual.browser.toPlainText())
    assert opened == ["https://example.org/"]


def test_it_follows_the_theme_and_the_windows_width(manual, until):
    for theme, colours in ("dark", DARK), ("light", LIGHT):
        manual.parent().targets.configure(theme=theme)
        until(lambda colours=colours: colours.link in manual.browser.toHtml())

    manual.resize(500, 400)

    until(lambda: manual.page.width < 500)
    assert manual.page.pictures
    assert all(picture.width() < 500 for picture in manual.page.pictures.values())

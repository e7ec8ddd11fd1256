"""The first screen, the page's languages, and its use with a screen reader and on a small screen."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

import recognizer_app.web
from recognizer import Layer, Target
from tests.web.page.visitor import SMALL, TURNED, UPRIGHT, Shot
from tests.web.props import guide, still

PAGE = Path(recognizer_app.web.__file__).parent / "page"
WORDS = {path.stem: json.loads(path.read_bytes()) for path in (PAGE / "words").glob("*.json")}
# Returns the ids of the controls that are shown, and of those that are small, covered or off the screen.
CONTROLS = """{
  const shown = [...document.querySelectorAll("main :is(a, button)")].filter(({ offsetWidth }) => offsetWidth);
  const isReached = (control) => {
    const { left, top, right, bottom, width, height } = control.getBoundingClientRect();
    const isInside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    const uppermost = document.elementFromPoint(left + width / 2, top + height / 2);
    return isInside && Math.min(width, height) >= 44 && uppermost === control;
  };
  [shown, shown.filter((control) => !isReached(control))].map((controls) => controls.map(({ id }) => id));
}"""


def publish_everything(visitor, tmp_path, **settings):
    layers = [Layer(file=still(tmp_path / "a.png"), title="Tickets", link="https://example.org/tickets")]
    sound, title = guide(tmp_path / "a.wav", seconds=100), "A cup of coffee on a red saucer, in the morning light"
    target = Target(model="coffee", title=title, link="https://example.org/", sound=sound, layers=layers)
    first_screen = {"title": "The town museum", "text": "Welcome to the gallery. " * 40, "logo": tmp_path / "a.png"}
    visitor.publish(models=[target, "astronaut"], **first_screen, **settings)


def test_every_language_has_every_word_and_the_page_knows_them_all():
    assert set(re.findall(r'"(\w\w)"', (PAGE / "words.js").read_text("utf-8").split(";")[0])) == WORDS.keys()
    for words in WORDS.values():
        assert list(words) == list(WORDS["en"])
        assert all(words.values())
        assert "{count}" in words["more"]


@pytest.mark.parametrize(("language", "fetched"), [("pt-BR", "pt"), ("sv", "en"), (None, "ja")])
def test_the_words_follow_the_language_and_can_be_replaced(visitor, language, fetched):
    visitor.publish(language=language, words={"private": "Our own"})
    visitor.tab.call("Emulation.setUserAgentOverride", userAgent="", acceptLanguage="en" if language else "ko,ja")
    visitor.open()
    visitor.reads(WORDS[fetched]["point_one"])
    visitor.tab.call("Emulation.setUserAgentOverride", userAgent="")
    texts = visitor.run("[document.documentElement.lang, $('#start').textContent, $('small').textContent]")
    assert texts == [language or fetched, WORDS[fetched]["start"], "Our own"]
    assert {name for name in visitor.host.asked if "words/" in name} == {f"page/words/{fetched}.json"}


@pytest.mark.parametrize(
    ("colour", "button", "logo_level"),
    [
        ("#ffd400", [(255, 212, 0), (0, 0, 0)], 0),
        ("#1160d0", [(17, 96, 208), (255, 255, 255)], 255),
        ("#122446", [(255, 255, 255), (18, 36, 70)], 255),
    ],
)
def test_the_projects_colour_and_logo_stand_out_however_dark_they_are(visitor, tmp_path, colour, button, logo_level):
    logo = cv2.circle(np.zeros((64, 64, 4), np.uint8), (32, 32), 20, (*[logo_level] * 3, 255), -1)
    cv2.imwrite(str(tmp_path / "logo.png"), logo)
    visitor.publish(colour=colour, logo=tmp_path / "logo.png")
    visitor.open()
    visitor.until("!$('#logo').hidden")
    style = visitor.run("(({ backgroundColor, color }) => [backgroundColor, color])(getComputedStyle($('#start')))")
    assert style == [f"rgb{each}" for each in button]
    assert visitor.run("$('#logo').className") == ("" if logo_level else "dark")


def test_every_control_is_within_reach_on_every_screen(anyone, tmp_path):
    publish_everything(anyone, tmp_path, language="de")
    anyone.open()
    anyone.aim(Shot().frame)
    anyone.until("!$('#start').hidden")
    for wanted in ["start"], ["stop", "mute", "guide", "link", "record", "photo"]:
        for screen in UPRIGHT, TURNED, SMALL:
            anyone.engine.resize(*screen)
            shown, unreached = anyone.run(CONTROLS)
            assert ([each for each in shown if each != "switch"], unreached) == (wanted, [])
        if wanted == ["start"]:
            anyone.click("#start")
            anyone.reads("A cup of coffee")


def test_a_screen_reader_finds_every_control_by_its_name(visitor, tmp_path):
    publish_everything(visitor, tmp_path)
    visitor.start(Shot().frame)
    visitor.until("$('#taps a') && !$('audio').paused")
    nodes = [node for node in visitor.tab.call("Accessibility.getFullAXTree")["nodes"] if not node["ignored"]]
    named = [(node["role"]["value"], node.get("name", {}).get("value")) for node in nodes]
    buttons = "Stop the camera", "Turn the sound off", "Pause the guide", "Record a short film", "Take a photo"
    assert {each for each in named if each[0] in ("button", "link")} - {("button", "Use another camera")} == {
        *(("button", name) for name in buttons),
        *(("link", name) for name in ("Tickets", "Open the link")),
    }
    assert "status" in dict(named)
    assert visitor.run("document.activeElement.id") == "stop"

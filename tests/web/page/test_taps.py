"""Titles, links, taps and the page's events."""

import json

import numpy as np

from recognizer import Layer, Target
from tests.chromium import needs_three
from tests.staging import stage
from tests.web.page.visitor import UPRIGHT, Shot, filled
from tests.web.props import description, solid, still
from tools.web.chromium import wait_until

MARKUP = "</script><img id=x src=x onerror=alert(1)>"
STAY = "addEventListener('recognizer:tap', (event) => event.preventDefault())"


def tap(visitor, shot, *box):
    """Tap the middle of a box on the print, and return the event's detail."""
    before = visitor.run("heard.length")
    y, x = np.argwhere(visitor.on_screen(filled(shot.frame, shot.outline(*box))) > 127).mean(axis=0)
    visitor.engine.click_at(round(x), round(y))
    visitor.until(f"heard.slice({before}).some(({{ kind }}) => kind === 'tap')")
    return visitor.run("heard.findLast(({ kind }) => kind === 'tap')")


def test_a_layer_is_a_link_or_a_button_and_the_page_tells_of_finds_taps_and_losses(anyone, tmp_path):
    file, link = still(tmp_path / "a.png"), "mailto:hello@example.org"
    layers = [
        Layer(file=file, box=(0, 1.1, 0.4, 0.3), link=link),
        Layer(file=file, box=(0.6, 0, 0.4, 0.5), title="More"),
        Layer(file=file, box=(0, 1, 1, 0.5)),  # It lies over the link, which stays within reach.
    ]
    anyone.publish(*layers)
    anyone.start((shot := Shot(upright=True, width_px=220)).frame, UPRIGHT)
    anyone.run(STAY)
    anyone.until("$('#taps').children.length === 4")
    named = "[...document.querySelectorAll('#taps :is(a, button)')].map((e) => [e.href, e.getAttribute('aria-label')])"
    assert anyone.run(named) == [[link, "hello@example.org"], [None, "More"]]
    print_ = {"name": "coffee", "id": 1}
    tapped = {"kind": "tap", **print_, "title": "", "link": None}
    assert tap(anyone, shot, *layers[0].box) == tapped | {"layer": 0, "link": link}
    assert tap(anyone, shot, *layers[1].box) == tapped | {"layer": 1, "title": "More"}
    assert tap(anyone, shot, 0, 0, 0.5, 0.5) == tapped | {"layer": None}
    anyone.look_away()
    assert anyone.run("heard.filter(({ kind }) => kind !== 'tap')") == [{"kind": k} | print_ for k in ("found", "lost")]
    assert anyone.run("$('#taps').children.length") == 0


@needs_three
def test_a_tap_on_a_model_opens_its_link_beside_the_page(visitor, tmp_path):
    link = visitor.host.server.url + "more.html"
    visitor.publish(Layer(file=solid(tmp_path / "a.glb"), box=(1, 0, 0.6, 1), link=link))
    visitor.start((shot := Shot()).frame)
    visitor.until("$('#taps a')")
    tap(visitor, shot, 1, 0, 0.6, 1)
    wait_until(lambda: "more.html" in visitor.host.asked, "the link")
    (opened,) = (each for each in visitor.tab.call("Target.getTargets")["targetInfos"] if each["url"] == link)
    assert not opened["canAccessOpener"]
    visitor.tab.call("Target.closeTarget", targetId=opened["targetId"])
    visitor.tab.call("Page.bringToFront")


def test_a_print_beyond_the_screens_edge_is_not_found(visitor):
    visitor.publish(models=["coffee", "astronaut"])
    frame = stage("astronaut", width_px=150, tilt=0, roll=0, at=(-235, 0)).frame
    visitor.start(stage("coffee", width_px=240, background=frame).frame, (280, 480))
    visitor.until("heard.length")
    assert visitor.run("heard.map(({ name }) => name)") == ["coffee"]
    visitor.engine.resize(640, 480)
    visitor.until("heard.at(-1).name === 'astronaut'")
    visitor.engine.resize(280, 480)
    visitor.until("heard.at(-1).name === 'astronaut' && heard.at(-1).kind === 'lost'")


def test_users_text_stays_text_and_only_listed_links_are_followed(visitor, tmp_path):
    layers = [Layer(file=still(tmp_path / "a.png"), title=MARKUP, link="tel:+1")] * 3
    target = Target(model="coffee", alias="IMG_0042", title=MARKUP, link="https://example.org/", layers=layers)
    visitor.publish(models=[target], title=MARKUP, text=MARKUP, words={"start": MARKUP, "stop": MARKUP})
    site = description(visitor.site)
    for layer, link in zip(site["targets"][0]["layers"], [" java\nscript:alert(1)", "data:text/html,x"], strict=False):
        layer["link"] = link
    (visitor.site / "site.json").write_text(json.dumps(site))
    visitor.start(Shot().frame)
    visitor.until("$('#taps a')")
    places = "['title', 'h1', '#text', '#hint', '#start', '#status']"
    assert visitor.run(f"{places}.map((place) => $(place).textContent)") == [MARKUP] * 6
    assert visitor.run("[...document.links].map(({ href }) => href)") == ["tel:+1", "https://example.org/"]
    assert visitor.run("!$('#x') && !document.body.innerHTML.includes('IMG_0042')")

"""Films and guides: each from its beginning, and one soundtrack at a time."""

import cv2
import numpy as np
import pytest

from recognizer import Layer, Target
from tests.staging import clutter, stage
from tests.web.page.visitor import CYAN, TURNED, UPRIGHT, Shot, pair
from tests.web.props import MAGENTA, bands, clip, film, guide

HEARD = "playing().filter(({ muted }) => !muted)"


def turning(path):
    """Only a film that plays turns cyan. It then stays so, for a busy machine may miss a colour that passes."""
    return clip(path, [np.full((48, 64, 3), colour[::-1], np.uint8) for colour in [MAGENTA] * 5 + [CYAN] * 900])


def test_a_film_plays_on_the_print(anyone, tmp_path):
    anyone.publish(turning(tmp_path / "a.mp4"))
    anyone.start((shot := Shot()).frame, TURNED)
    anyone.sees(shot.outline(), colour=CYAN)


def test_a_film_with_sound_and_a_transparent_one_lie_side_by_side(anyone, tmp_path):
    picture = np.full((240, 180, 4), (*MAGENTA, 255), np.uint8)
    picture[160:] = 0
    clear = Layer(file=clip(tmp_path / "b.mov", [picture] * 10, "qtrle", "argb"), box=(0.5, 0, 0.5, 1))
    anyone.publish(Layer(file=film(tmp_path / "a.mp4"), box=(0, 0, 0.5, 1)), clear)
    anyone.start((shot := Shot(upright=True)).frame, UPRIGHT)
    anyone.sees(shot.outline(0, 0, 0.5, 1), shot.outline(0.5, 0, 0.5, 2 / 3))


@pytest.mark.parametrize("name", ["a.mov", "a.png"])
def test_the_print_shows_through_a_layer_as_it_does_in_a_video(visitor, tmp_path, name):
    picture, path = bands((32, 192, 64)), tmp_path / name
    if name == "a.mov":
        clip(path, [picture] * 5, "prores_ks", "yuva444p10le")
    else:
        cv2.imwrite(str(path), cv2.cvtColor(picture, cv2.COLOR_RGBA2BGRA))
    visitor.publish(path, matte=False)
    visitor.start(frame := stage("coffee", width_px=400).frame)

    def means(image):
        return np.array([image[y - 20 : y + 20, 200:440].mean(axis=(0, 1)) for y in (151, 240, 329)])

    wanted = means(visitor.video())
    np.testing.assert_allclose(wanted[[0, 2]], [(64, 192, 32), means(frame)[2]], atol=3)
    visitor.screen_until(lambda shot: np.abs(means(shot) - wanted).max() < 4)


def test_a_film_starts_from_its_beginning_on_each_target_and_waits_while_that_is_lost(visitor, tmp_path):
    visitor.publish(turning(tmp_path / "a.mp4"), models=["coffee", "astronaut"])
    visitor.start(pair(astronaut=False))
    visitor.until("playing()[0]?.currentTime > 0")
    visitor.run("window.first = playing()[0]; first.currentTime = 40")
    visitor.look_away()
    assert visitor.run("playing().length") == 0
    visitor.aim(pair())
    visitor.until("playing().length === 2")
    assert visitor.run("playing().map((each) => [each === first, each.currentTime >= 40, each.playsInline])") == [
        [True, True, True],
        [False, False, True],
    ]


def test_the_soundtrack_is_that_of_the_target_found_last_and_can_be_muted(visitor, tmp_path):
    visitor.publish(film(tmp_path / "a.mp4"), models=["coffee", "astronaut"])
    visitor.start(pair(coffee=False))
    visitor.until(f"{HEARD}.length")
    visitor.run("void (window.first = playing()[0])")
    visitor.aim(pair())
    visitor.until(f"playing().length === 2 && first.muted && {HEARD}.length === 1")
    visitor.aim(pair(coffee=False))
    visitor.until("playing().length === 1 && !first.muted")
    visitor.click("#mute")
    visitor.until("first.muted && !first.paused && $('#mute').ariaLabel === 'Turn the sound on'")
    visitor.click("#mute")
    visitor.until("!first.muted && !first.paused")
    visitor.run("first.pause()")  # As iOS does when another film starts.
    visitor.until("!first.paused")


def test_of_a_targets_films_the_front_most_that_is_not_mute_is_heard(visitor, tmp_path):
    layers = [Layer(file=film(tmp_path / f"{name}.mp4"), mute=name == "c") for name in "abc"]
    visitor.publish(*layers)
    visitor.start(Shot().frame)
    visitor.until("playing().length === 3")
    assert visitor.run("playing().map(({ muted }) => muted)") == [True, False, True]


def test_a_guide_silences_the_film_waits_while_lost_plays_once_and_can_be_repeated(visitor, tmp_path):
    target = Target(model="coffee", title="A cup", sound=guide(tmp_path / "a.wav", seconds=200))
    visitor.publish(film(tmp_path / "a.mp4"), models=[target])
    visitor.start((shot := Shot()).frame)
    visitor.until(f"$('audio').currentTime > 0 && playing().length === 2 && {HEARD}[0] === $('audio')")
    visitor.click("#guide")
    visitor.until("$('audio').paused && $('#guide').ariaLabel === 'Play the guide'")
    visitor.click("#guide")
    visitor.until("!$('audio').paused")
    visitor.run("$('audio').pause()")  # As the system does when headphones are unplugged.
    visitor.until("$('audio').paused && $('#guide').ariaLabel === 'Play the guide'")
    visitor.click("#guide")
    visitor.until("!$('audio').paused")
    visitor.run("$('audio').currentTime = 100")
    visitor.look_away()
    assert visitor.run("$('audio').paused")
    visitor.aim(shot.frame)
    visitor.until("!$('audio').paused && $('audio').currentTime > 100")
    visitor.run("$('audio').currentTime = 199.9")
    visitor.until("$('audio').ended && $('#guide').ariaLabel === 'Play the guide'")
    assert visitor.run(f"{HEARD}.length") == 0
    visitor.click("#guide")
    visitor.until("!$('audio').paused && $('audio').currentTime < 100")


def test_a_few_elements_that_the_tap_unlocked_serve_many_films_and_each_keeps_its_place(visitor, tmp_path):
    strips = [Layer(file=film(tmp_path / f"{n}.mp4"), box=(n / 5, 0, 0.2, 1)) for n in range(5)]
    long = Layer(file=turning(tmp_path / "a.mp4"))
    visitor.publish(models=[Target(model="coffee", layers=[long, *strips]), Target(model="astronaut", layers=strips)])
    visitor.start(clutter())
    visitor.aim(pair(astronaut=False))
    visitor.until("playing().length === 6 && playing()[0].currentTime > 0")
    visitor.run("playing()[0].currentTime = 40")
    visitor.look_away()
    visitor.aim(pair(coffee=False))
    visitor.until(f"playing().length === 5 && {HEARD}.length === 1 && media().every(({{ duration }}) => duration < 9)")
    visitor.look_away()
    visitor.aim(pair(astronaut=False))
    visitor.until("playing().length === 6 && playing().some(({ currentTime }) => currentTime >= 40)")
    assert visitor.run("document.querySelectorAll('body > video').length") == 6


def test_a_guide_has_no_button_while_another_target_has_the_sound(visitor, tmp_path):
    guided = Target(model="coffee", sound=guide(tmp_path / "a.wav", seconds=200))
    visitor.publish(models=[guided, Target(model="astronaut", layers=[Layer(file=film(tmp_path / "b.mp4"))])])
    visitor.start(pair(astronaut=False))
    visitor.until("!$('audio').paused && !$('#guide').hidden")
    visitor.aim(pair())
    visitor.until(f"{HEARD}[0]?.tagName === 'VIDEO'")
    assert visitor.run("$('#guide').hidden")


def test_a_stored_file_has_a_type_that_safari_plays_whatever_the_host_calls_it(visitor):
    visitor.publish()
    visitor.open()
    types = visitor.run("""import("./page/content/player.js").then(({ Player }) => Promise.all(
      [["audio", "binary/octet-stream"], ["video", ""], ["video", "video/webm"]].map(async ([tag, type]) => {
        const player = new Player(tag);
        player.load("key", new Blob(["film"], { type }), 0);
        return (await (await fetch(player.media.src)).blob()).type;
      })))""")
    assert types == ["audio/mp4", "video/mp4", "video/webm"]

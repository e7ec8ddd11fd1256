import time
from dataclasses import replace

import pytest

from recognizer.sources import DemoClip
from recognizer_app.services.content import BARE
from recognizer_app.services.live.following import Following
from recognizer_app.services.shelf import Listed

COFFEE, ASTRONAUT = (Listed(name, name, None, name) for name in ("coffee", "astronaut"))


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def step(complaints):
    clip, following = DemoClip("coffee+astronaut", (1280, 720)), Following(complaints.append)

    def step(*targets, smoothing="responsive"):
        following.set_targets(targets)
        following.configure(smoothing, 1)
        while following.busy:
            following.catch_up()
            time.sleep(0.001)
        events = []
        for _ in range(5):
            result = following.update(clip.read(), clip.camera, cut=False)
            events += [(event.kind, event.name) for event in result.events]
        return {sighting.name: sighting.id for sighting in result.sightings}, events

    yield step
    following.close()


def test_targets_come_and_go_while_the_others_are_followed(step):
    assert step(COFFEE) == ({"coffee": 1}, [("found", "coffee")])
    assert step(ASTRONAUT, COFFEE) == ({"coffee": 1, "astronaut": 2}, [("found", "astronaut")])
    assert step(ASTRONAUT) == ({"astronaut": 2}, [("lost", "coffee")])
    assert step(replace(ASTRONAUT, content=BARE.with_overlays(["film.mp4"]))) == ({"astronaut": 2}, [])
    wider, again = replace(ASTRONAUT, width_m=0.3), [("lost", "astronaut"), ("found", "astronaut")]
    assert step(wider) == ({"astronaut": 3}, again)
    assert step(wider, smoothing="steady")[1] == again
    assert step(smoothing="steady") == ({}, [("lost", "astronaut")])


def test_a_target_whose_file_has_gone_leaves_the_others_alone(step, complaints, tmp_path):
    gone = Listed("gone", "gone", None, str(tmp_path / "gone.ferns"))

    assert step(COFFEE)[0] == step(COFFEE, gone)[0] == step(COFFEE)[0] == {"coffee": 1}
    assert ["gone.ferns" in text for text in complaints] == [True]


@pytest.mark.parametrize("before", [[], [ASTRONAUT]], ids=["a new tracker", "an edited one"])
def test_a_damaged_model_in_a_collection_leaves_the_others_alone(before, step, complaints, partly_damaged):
    step(*before)

    assert step(ASTRONAUT, partly_damaged["bad"], partly_damaged["coffee"])[0].keys() == {"astronaut", "coffee"}
    assert ["'bad'" in text for text in complaints] == [True]

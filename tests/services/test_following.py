import pickle

from recognizer.sources import DemoClip
from recognizer_app.services.following import Following


def test_targets_come_and_go_while_the_others_are_followed(coffee, astronaut):
    clip, following = DemoClip("coffee+astronaut", (1280, 720)), Following()

    def step(*models, smoothing="responsive"):
        following.set_models(pickle.loads(pickle.dumps(models)))  # As they come from the window.
        events = []
        for _ in range(5):
            sightings = following.update(clip.read(), clip.camera, smoothing, cut=False)
            events += [(event.kind, event.name) for event in following.events]
        return {sighting.name: sighting.id for sighting in sightings}, events

    assert step(coffee) == ({"coffee": 1}, [("found", "coffee")])
    assert step(astronaut, coffee) == ({"coffee": 1, "astronaut": 2}, [("found", "astronaut")])
    assert step(astronaut) == ({"astronaut": 2}, [("lost", "coffee")])
    again = [("lost", "astronaut"), ("found", "astronaut")]
    assert step(astronaut.with_width(0.3)) == ({"astronaut": 3}, again)
    assert step(astronaut.with_width(0.3), smoothing="steady")[1] == again
    assert step(smoothing="steady") == ({}, [("lost", "astronaut")])

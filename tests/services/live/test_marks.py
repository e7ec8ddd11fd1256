import numpy as np
import pytest

from recognizer import Collection, Tracker
from recognizer.drawing import Canvas
from recognizer.sources import DemoClip
from recognizer_app.services.live.marks import Scene
from recognizer_app.services.live.rehearsal import Rehearsal
from recognizer_app.settings import Settings
from tests.drawing.solids import CAMERA, model_of, seen
from tools.shapes import sheet


def scene_of(model, resolution, **settings):
    """Black, with the sightings of a frame of the demo clip."""
    clip = DemoClip(model.name, resolution)
    clip.seek(30)  # One corner is clearly the highest, and gets the name.
    image = clip.read().image
    sightings = Tracker([model], clip.camera).update(image)
    return Scene(0 * image, clip.camera, sightings, Collection([model]), lambda _: False, Settings(**settings))


@pytest.mark.parametrize("mirror", [False, True])
def test_an_enlarged_frame_is_marked_as_a_large_one_is(coffee, mirror):
    shown = scene_of(coffee, (640, 480), overlays=("outline",), mirror=mirror).marked((3000, 1440))

    large = scene_of(coffee, (1920, 1440))
    canvas = Canvas(large.image, large.camera, mirror=mirror)
    canvas.outline(large.sightings[0])
    drawn, wanted = shown[..., 1] == 230, canvas.image[..., 1] == 230
    assert (drawn & wanted).sum() > 0.8 * (drawn | wanted).sum()


@pytest.mark.parametrize("room", [(1, 1), (37, 500), (333, 41)])
def test_any_room_will_do(coffee, room):
    shown = scene_of(coffee, (640, 480), overlays=("outline", "matches", "cube", "axes")).marked(room)

    assert (np.array(shown.shape[1::-1]) <= room).all()


def test_a_rehearsal_shows_its_target_in_every_frame(astronaut):
    clip, tracker = Rehearsal(astronaut), Tracker([astronaut])
    for index in range(0, clip.length, 20):
        clip.seek(index)
        tracker.reset()
        (sighting,) = tracker.update(clip.read().image)
        assert (sighting.corners > 0).all()
        assert (sighting.corners < (1280, 720)).all()


@pytest.mark.parametrize("kind", ["can", "box", "bent"])
@pytest.mark.parametrize("mirror", [False, True])
def test_an_outline_that_is_no_rectangle_is_scaled_with_the_frame(coffee, kind, mirror):
    if kind == "bent":
        model, shot = coffee, sheet(coffee.picture, np.zeros((8, 8, 3), np.uint8), 60, np.random.default_rng(1), 0)
        (sighting,) = Tracker([model]).update(shot.frame)
    else:
        model, (shot, sighting) = model_of(kind), seen(kind, 35)
    settings = Settings(overlays=("outline",), mirror=mirror)

    shown = Scene(0 * shot.frame, CAMERA, [sighting], Collection([model]), lambda _: False, settings).marked((960, 720))

    x, y = np.rint((sighting.outline + 0.5) * 1.5 - 0.5).astype(int).T
    assert len(x) > 4
    assert (shown[y, 959 - x if mirror else x, 1] > 180).all()

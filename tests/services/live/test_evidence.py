from unittest import mock

import numpy as np
import pytest

from recognizer import Collection, Tracker, fern_matches
from recognizer.drawing import Canvas
from recognizer_app.services.live import evidence
from recognizer_app.services.live.evidence import ACCEPTED, REJECTED
from recognizer_app.services.live.marks import Scene
from recognizer_app.settings import Settings
from tests.drawing.solids import CAMERA, model_of, seen
from tools.shapes import sheet


@pytest.fixture(scope="module")
def bent(coffee):
    frame = sheet(coffee.picture, np.zeros((8, 8, 3), np.uint8), 60, np.random.default_rng(1), 0).frame
    (sighting,) = Tracker([coffee]).update(frame)
    return frame, sighting


def scene_with(model, frame, sighting, **settings):
    """All black, as if under an overlay."""
    return Scene(0 * frame, CAMERA, [sighting], Collection([model]), lambda _: False, Settings(**settings), frame=frame)


def colours_at(image, xy, mirror=False, scale=1):
    x, y = np.rint((xy + 0.5) * scale - 0.5).astype(int).T
    return image[y, image.shape[1] - 1 - x if mirror else x]


@pytest.mark.parametrize("mirror", [False, True])
def test_matches_are_marked_where_they_are_in_the_frame_under_the_overlays(coffee, bent, mirror):
    frame, sighting = bent
    matches = fern_matches(coffee, frame, [sighting])
    xy, accepted = matches.frame_xy[:200], matches.accepted[:200]

    shown = scene_with(coffee, frame, sighting, overlays=("matches",), mirror=mirror).marked((1280, 960))

    for chosen, colour in (accepted, ACCEPTED), (~accepted, REJECTED):
        assert chosen.sum() > 20
        assert (colours_at(shown, xy[chosen], mirror, 2) == colour).all(axis=1).mean() > 0.5
        assert (shown[-80:, -390:-340] == colour).all(axis=2).any()  # Its mark in the legend.


@pytest.mark.parametrize(("overlays", "count"), [(("outline", "mesh", "cube"), 0), (("matches",), 1)])
def test_the_ferns_vote_once_a_frame_and_only_for_the_matches(coffee, bent, overlays, count):
    scene = scene_with(coffee, *bent, overlays=overlays)

    with mock.patch.object(evidence, "fern_matches", wraps=fern_matches) as spy:
        scene.marked((320, 240))
        scene.marked()

    assert spy.call_count == count


@pytest.mark.parametrize("mirror", [False, True])
def test_the_mesh_follows_a_bend(coffee, bent, mirror):
    frame, sighting = bent
    knots = np.dstack(np.meshgrid(*[np.linspace(0.1, 0.9, 9)] * 2)).reshape(-1, 2) * coffee.size - 0.5
    flat = np.column_stack([knots, np.ones(81)]) @ sighting.homography.T

    shown = scene_with(coffee, frame, sighting, overlays=("mesh",), mirror=mirror).marked((1280, 960))

    assert (colours_at(shown, sighting.to_frame(knots), mirror, 2)[:, 1] > 128).mean() > 0.95
    assert (colours_at(shown, flat[:, :2] / flat[:, 2:], mirror, 2)[:, 1] > 128).mean() < 0.8


@pytest.mark.parametrize("kind", ["can", "cup", "box"])
def test_a_solids_mesh_covers_what_shows_of_it(kind):
    shot, sighting = seen(kind, 35)
    canvas = Canvas(0 * shot.frame)

    evidence.draw_mesh(canvas, [sighting], Collection([model_of(kind)]), False)

    y, x = np.nonzero((canvas.image > 200).all(axis=2))
    outline = sighting.outline
    assert (np.array([x.min(), y.min()]) > outline.min(axis=0) - 3).all()
    assert (np.array([x.max(), y.max()]) < outline.max(axis=0) + 3).all()
    assert np.ptp(x) > 0.9 * np.ptp(outline[:, 0])

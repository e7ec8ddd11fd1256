"""The frame loop with a focal length that is being learned."""

from recognizer import Camera, Tracker
from recognizer.sources import DemoClip, Frame
from recognizer_app.loop.outlets import Outlets
from recognizer_app.loop.running import run_frames
from tests.drawing.solids import model_of, shot_of


def records_of(spins, **options):
    frames = [Frame(shot_of("box", spin).frame, index, index / 30) for index, spin in enumerate(spins)]
    with DemoClip("coffee") as source, Outlets() as outlets:
        run = run_frames(frames, source, Tracker([model_of("box")]), lambda *_: None, outlets, **options)
        return [record for _, record in run]


def test_a_print_keeps_its_id_while_each_record_has_its_own_camera():
    records = records_of(range(30, 38))

    assert [(each["id"], each["tracked"]) for record in records for each in record["sightings"]][1:] == [(1, True)] * 7
    assert len({Camera.guess(640, 480).fx, *(record["camera"]["fx"] for record in records)}) > 3


def test_unrelated_pictures_do_not_share_a_lens():
    first, *_, last = records_of([30] * 4, each_frame=True)

    assert first["camera"] == last["camera"]

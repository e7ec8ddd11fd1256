"""Memory over 200,000 tracked frames, in which the target leaves and comes back, and 8,000 with every output."""

import itertools
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
import psutil
from websockets.sync.client import connect

import recognizer
from recognizer import Layer, Project, Target
from recognizer.drawing import Canvas, Stage
from recognizer.sources import DemoClip, Recorder, open_source
from recognizer_app.cli.playback import Interruption, frames_of
from recognizer_app.streams import OscStream, WebSocketStream, exported, frame_record
from tools.benchmark import web
from tools.benchmark.bench import Bench, print_table

MARKS = (1_000, 10_000, 50_000, 100_000, 200_000)
OUTPUT_MARKS = (1_000, 2_000, 4_000, 8_000)
EXAMPLES = Path(__file__).parents[2] / "examples"
FILM = Path(__file__).parents[2] / "tests" / "fixtures" / "videos" / "clear.webm"


def run(bench: Bench) -> None:
    print_table(["Frames", "Sightings", "Resident memory, MB"], _rows(bench))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        heads = ["Frames with every output", "Events", "Resident memory, MB", "Open files", "Threads"]
        print_table(heads, _output_rows(Path(folder), stack))
    web.soak(bench)


def _rows(bench: Bench) -> Iterator[list[object]]:
    with open_source("demo:coffee") as clip:
        frames = [frame.image for frame in clip]
    frames += [cv2.resize(picture, (640, 480)) for picture in bench.negatives[:3]]
    tracker, sightings = recognizer.Tracker([recognizer.load("coffee")]), 0
    for count, frame in enumerate(itertools.islice(itertools.cycle(frames), MARKS[-1]), 1):
        sightings += len(tracker.update(frame))
        if count in MARKS:
            yield [f"{count:,}", f"{sightings:,}", psutil.Process().memory_info().rss / 1e6]


def _output_rows(folder: Path, stack: ExitStack) -> Iterator[list[object]]:
    """Loop a video of two copies, with films and a guide, into a recording, a table, OSC and a deaf client."""
    with Recorder(folder / "clip.mp4") as clip:
        for frame in itertools.islice(DemoClip("coffee+coffee"), 60):
            clip.write(frame.image if frame.index < 45 else frame.image * 0)
    layers = Layer(file=FILM), Layer(file=EXAMPLES / "poster/orbits.mp4", box=(0.5, -0.2, 0.7, 0.7), key="#00b140")
    project = Project(targets=[Target(model="coffee", layers=layers, sound=EXAMPLES / "poster/chime.wav")])
    models, enter = project.models, stack.enter_context
    (listener := enter(socket.socket(type=socket.SOCK_DGRAM))).bind(("127.0.0.1", 0))
    osc = enter(OscStream(f"127.0.0.1:{listener.getsockname()[1]}", numbers_for=models.names))
    web, table = enter(WebSocketStream(port=0)), enter(exported(folder / "tracks.csv", models))
    enter(connect(f"ws://127.0.0.1:{web.port}/frames?pull", proxy=None))
    source, stage = enter(open_source(clip.path)), enter(Stage(project))
    video = enter(Recorder(folder / "result.mp4", source.fps, source=source, mixing=True))
    tracker, events, process = recognizer.Tracker(models, copies=2), 0, psutil.Process()
    for count, frame in enumerate(itertools.islice(frames_of(source, Interruption(), loop=True), OUTPUT_MARKS[-1]), 1):
        sightings = tracker.update(frame.image, frame.time_s)
        canvas = Canvas(frame.image, tracker.camera)
        canvas.stage(sightings, stage, frame.time_s)
        video.write(canvas.image, frame.time_s, cue=stage.cue)
        record = frame_record(frame, sightings, tracker.camera, tracker.events)
        osc.send(record)
        web.send(record, frame.image)
        table(record)
        events += len(tracker.events)
        if count in OUTPUT_MARKS:
            memory_mb = process.memory_info().rss / 1e6
            yield [f"{count:,}", f"{events:,}", memory_mb, len(process.open_files()), process.num_threads()]

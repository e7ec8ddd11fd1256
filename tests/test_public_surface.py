"""What every later release must keep. Add to these lists; never take from them.

A new member, field, flag or trailing optional parameter needs no change here. A new name in an `__all__` needs one
line, so that nothing becomes public by accident. The stored formats are pinned by the files in fixtures/.
"""

import importlib
import inspect
import json
import re
import socket
import urllib.request
from pathlib import Path

import pytest
from pythonosc.osc_bundle import OscBundle
from websockets.sync.client import connect

import recognizer
from recognizer import depth, drawing, sources
from recognizer_app.streams import DEFAULT_PORT, OscStream, WebSocketStream, exported, frame_record
from tests.commands import PROGRAMS, flags_of, parser_of
from tests.staging import FIXTURES, run_main

# Each line is a name or a member, with its parameters if users call it. `=...` is a default whose value may be tuned.
LIBRARY = {
    "recognizer": """
        train(picture, options=None, *, name=None, width_m=None, progress=None, cancel=None)
        load(path)
        bundled_models(), bundled_files(name)
        parse_length(text), format_length(metres)
        rectify(frame, corners, camera=None, *, max_side=...)
        on_first_compile(notify), compile_on_all_cores()
        Model.check_labels(name, width_m), Model.file_bytes()
        TradeOff.lambda_, TradeOff.sparse_bytes, TradeOff.error
        read_picture(path)
        rate(model, others=())
        explain(model, keypoint), fern_matches(model, frame, sightings=())
        Explanation.patch, Explanation.views, Explanation.smoothed, Explanation.tests, Explanation.leaves
        Explanation.keypoint, Explanation.votes, Explanation.dense_votes
        Model.with_name(name)
        Model.with_width(width_m)
        Model.save(path)
        Collection(models), Collection.load(path), Collection.save(path)
        train_collection(pictures, path, options=None, *, width_m=None, height_m=None, mask=None, background="white")
        train_collection(pictures, path, *, processes=None, force=False, progress=None, cancel=None)
        CollectionUpdate.collection, CollectionUpdate.trained, CollectionUpdate.removed, CollectionUpdate.skipped
        survey(models, *, weakest=..., progress=None, cancel=None), Survey.weakest, Survey.families, Survey.duplicates
        Project(*, title="", text="", language=None, colour=None, logo=None, url=None, words=..., targets=())
        Project(*, matte=True, light=True, copies=1), Project.load(path, *, missing_ok=False), Project.save(path)
        Project.target(name)
        Project.models, Project.files, Project.with_overlays(files, *, name=None, fit="cover")
        Project.with_targets_of(other), Project.with_models(models)
        Target(*, model, name=None, alias=None, width_m=None, enabled=True, picture=None, edits=None)
        Target(*, model, title="", link=None, sound=None, layers=())
        Layer(*, file, box=..., face=None, fit="cover", key=None, alpha=None, mute=False, title="", link=None)
        Layer(*, file, stand="table", scale=1.0, turn=0.0, animation=None), Layer.is_3d, Layer.mistake(key, cause)
        train(picture, *, page=None, corners=None), read_picture(path, *, page=None)
        named_pictures(paths), Collection.widths_m
        Collection.names, Collection.chosen(names), Collection.with_widths(widths_m)
        Training(picture, options=None, *, name=None, width_m=None, progress=None, cancel=None)
        Training.lambda_0
        Training.model(*, lambda_=None, size_kb=None)
        Training.trade_offs(points=...)
        TrainingOptions(*, keypoints=..., views=..., ferns=..., tests=..., bits=..., training=..., size_kb=...)
        TrainingOptions(*, lambda_=None, max_tilt_degrees=..., min_scale=..., max_scale=..., noise=..., blur=...)
        TrainingOptions(*, upright=False, seed=0)
        TrainingOptions.preset(name)
        Progress.stage, Progress.fraction, Progress.preview
        Rating.score, Rating.verdict, Rating.max_tilt_degrees, Rating.min_width_px, Rating.advice, Rating.coverage
        Advice.kind, Advice.text
        Detector(models)
        Detector.detect(frame)
        Tracker(models, camera=None, smoothing="responsive")
        Tracker.update(frame, time_s=None)
        Detector(models, *, copies=1), Tracker(models, *, copies=1, hold_s=..., mirrored=False)
        Tracker.add(model), Tracker.remove(name), Event.kind, Event.name, Event.id, Event.time_s
        Sighting.id, Sighting.to_dict()
        train(picture, *, mask=None, background="white", height_m=None)
        train(picture, *, shape=None), Training(picture, *, shape=None), Model.shape, Detector(models, *, camera=None)
        Cylinder(diameter_m), Cone(top_diameter_m, bottom_diameter_m), Box(width_m, height_m, depth_m)
        Collection.shapes, train_collection(pictures, path, *, shape=None)
        Cylinder.to_dict(), Cone.to_dict(), Box.to_dict()
        Sighting.shape, Sighting.face, Sighting.outline, Sighting.to_frame(picture_xy, face=None)
        Tracker.reset()
        Tracker.camera
        Sighting.name, Sighting.homography, Sighting.corners, Sighting.confidence, Sighting.matches, Sighting.size
        Sighting.units, Sighting.tracked, Sighting.pose, Sighting.smoothed_pose
        Pose(rotation, translation)
        Pose.rotation, Pose.translation, Pose.matrix, Pose.quaternion
        Pose.apply(target_xyz)
        Pose.to_opengl(), Pose.to_unity()
        Camera(fx, fy, cx, cy, width, height, distortion=(), guessed=False)
        Camera.fx, Camera.fy, Camera.cx, Camera.cy, Camera.width, Camera.height, Camera.distortion, Camera.guessed
        Camera.matrix, Camera.fov_degrees, Camera.unsized
        Camera.guess(width, height, fov_degrees=60)
        Camera.load(path), Camera.save(path)
        Camera.scaled_to(width, height)
        Camera.project(points_xyz), Camera.distort(ideal_xy), Camera.undistort(frame_xy)
        Camera.opengl_projection(near=0.01, far=100)
        RecognizerError, InputError, SourceError, OutputError, Cancelled
    """,
    "recognizer.sources": """
        open_source(spec, *, resolution=None, wait=False)
        open_depth_source(spec), read_depth(path), read_labels(path)
        list_cameras()
        CameraDevice.index, CameraDevice.name
        Source.read(timeout_s=None), Source.seek(index), Source.close()
        Source.live, Source.continuous, Source.length, Source.fps, Source.camera, Source.status
        Frame.image, Frame.index, Frame.time_s, Frame.path
        Status.state, Status.message
        State.OPENING, State.RUNNING, State.ABSENT, State.BUSY, State.DENIED, State.STALLED, State.UNPLUGGED
        State.ENDED, State.UNSUPPORTED
        DemoClip(picture="coffee", resolution=None)
        DemoClip.corners(index), DemoClip.camera_from_target(index)
        Recorder(path, fps=30, *, source=None, durable=False, mixing=False, silent=False, compact=False)
        Cue(file, time_s, period_s=...), check_sound(path)
        read_sound(path, rate, channels, *, position=0, origin_s=None)
        Recorder.write(image, time_s=None, *, cut=False, cue=None)
        Recorder.close(*, finished=True), Recorder.discard()
    """,
    "recognizer.io": """
        atomic_output(path), open_input(path, max_bytes), write_picture(path, picture), files_in(folder, suffixes)
        check_replaceable(path, kind, *, force=False), refuse_clashes(outputs, inputs=())
        FrameFolder(path, inputs=(), *, single=False, force=False)
        FrameFolder.write(name, picture, source=None), FrameFolder.close(*, finished=True)
        keep_unfinished(file, path), other_kind, hide_passwords(text), page_names(path, name)
        Suffixes.FILMS, Suffixes.SOUNDS, seal(path, kind), BLANK_SEAL
        Suffixes.PICTURES, Suffixes.ARTWORK, Suffixes.RECORDINGS, Suffixes.DEPTH, Suffixes.REALSENSE
    """,
    "recognizer.drawing": """
        write_pdf(path, picture, width_m=None, *, paper="a4", title="")
        Canvas(frame, camera=None, *, mirror=False, mirrored=False)
        Canvas.outline(sighting, colour=..., *, name=True)
        Canvas.axes(sighting)
        Canvas.cube(sighting, colour=...)
        Canvas.picture(sighting, picture)
        Canvas.overlay(sighting, overlay, time_s=0)
        Overlay(content, models, *, fit="cover", matte=True, light=True), Overlay.close()
        Film(content, *, key=None, alpha=None), Film.picture_at, Film.shots, Film.close()
        Film.cue_at(time_s), Film.has_sound, Film.is_still
        Canvas.stage(sightings, stage, time_s=0)
        Stage(project), Stage.project, Stage.has_sound, Stage.check(), Stage.covers(name), Stage.close()
        triangles_of(model), write_pdf(path, picture, *, artwork=None)
        Matte(models), Matte.update(frame, sighting, camera=None, *, mirrored=False)
        Canvas.matches(sighting, picture, size, colour=...)
        Canvas.text(text, xy, ink=..., ground=...)
    """,
    "recognizer.calibration": """
        Calibrator(chessboard=None, *, mirror=False)
        Calibrator.add(frame), Calibrator.calibrate()
        Calibrator.views, Calibrator.coverage, Calibrator.progress, Calibrator.ready, Calibrator.advice
        Feedback.corners, Feedback.kept, Feedback.advice
        Calibration.camera, Calibration.error_px, Calibration.focal_uncertainty, Calibration.views
        board_picture()
        write_board(path, paper="a4")
    """,
    "recognizer.depth": """
        load(path=None)
        train(model, frames, poses=None, *, checkpoint=None, progress=None, cancel=None)
        read_poses(paths)
        BodyModel(options=...)
        BodyModel.label(depth, camera=None)
        BodyModel.people(depth, camera=None, *, limit=None)
        PeopleTracker(hold_s=...), PeopleTracker.update(people, time_s), Body.id, Body.smoothed_joints
        DepthFormat(*, scale_m=None, mirrored=False, rotate=0), DepthFormat.read(depth, camera=None)
        DepthFormat.upright(picture), DepthFormat.as_stored(picture)
        draw_people(depth, people, camera=None, *, skeletons=True), merged_labels(people, shape)
        BodyModel.learn(depth, labels, camera=None)
        BodyModel.correct(depth, labels, camera=None)
        BodyModel.save(path, *, statistics=False)
        Body.labels, Body.confidence, Body.joints, Body.joint_confidence
        moving_figure(camera=..., *, seed=0)
        RenderedFrame.depth, RenderedFrame.labels, RenderedFrame.camera, RenderedFrame.joints
        part_accuracy(truth, labels)
        fitted_camera(camera, depth)
        colour_depth(depth, near_m=..., far_m=...), colour_labels(labels), draw_skeleton(picture, joints, camera)
        BONES, DEFAULT_OPTIONS, JOINTS, PARTS, PART_COLOURS, UNLABELLED
    """,
    "recognizer.forest": """
        OnlineForest(dimensions, classes, options=None)
        OnlineForest.learn(samples, labels)
        OnlineForest.overrule(samples, labels, share=...)
        OnlineForest.probabilities(samples)
        OnlineForest.save(path, *, statistics=True), OnlineForest.load(path)
        ForestOptions(*, trees=..., candidates=..., thresholds=..., min_points=..., min_points_growth=..., min_gain=...)
        ForestOptions(*, patience=..., split_every=..., fringe=..., max_depth=..., separate_streams=True, seed=0)
        Samples, table_rows(table), pixel_pairs(pictures, sites, scales, offsets)
    """,
    "recognizer.estimators": """
        FernsClassifier(n_ferns=..., n_tests=..., *, training="generative", bits=8, reg_lambda=None, delta=..., C=...)
        FernsClassifier(*, random_state=None)
        FernsClassifier.fit(X, y), FernsClassifier.predict(X), FernsClassifier.predict_proba(X)
        OnlineForestClassifier(n_estimators=..., *, n_passes=..., candidates=None, thresholds=..., min_points=...)
        OnlineForestClassifier(*, min_points_growth=..., min_gain=..., patience=..., split_every=..., fringe=...)
        OnlineForestClassifier(*, separate_streams=True, random_state=None)
        OnlineForestClassifier.fit(X, y), OnlineForestClassifier.partial_fit(X, y, classes=None)
        OnlineForestClassifier.predict(X), OnlineForestClassifier.predict_proba(X)
    """,
}
FLAGS = {
    "recognizer": "--source",
    "recognizer-train": """--out -o --width --name --preset --size-kb --lambda --training --keypoints --views --ferns
        --tests --bits --max-tilt --min-scale --max-scale --noise --blur --seed --height --mask --background --jobs
        --force --cylinder --cone --box""",
    "recognizer-info": "--json --coverage --print --paper --list --target --extract --force --artwork",
    "recognizer-track": """--force --source --json --out -o --osc --serve --port --three-js --calibration --fov --width
        --smoothing --resolution --each-frame --follow --loop --list-cameras --copies --hold --mirrored --overlay --fit
        --matte --no-matte --light --no-light --draw --matte-out --export --osc-numbers""",
    "recognizer-export": """--out -o --overlay --fit --matte --no-matte --copies --three-js --phone --serve --port
        --force""",
    "recognizer-calibrate": "--board --paper --source --out -o --resolution --chessboard --force",
    "recognizer-depth label": """--model --json --out -o --labels --calibration --intrinsics --fov --people --osc
        --depth-scale --mirrored --rotate --force""",
    "recognizer-depth train": """--out -o --frames --from --depth --labels --resume --trees --seed --calibration
        --intrinsics --fov --depth-scale --mirrored --rotate --force""",
}
SUMMARY = "training views ferns tests bits lambda_0 dense_bytes quantised_bytes sparse_bytes sparsity recognition_rate"
JOINTS = """head neck torso left_shoulder left_elbow left_hand left_hip left_knee left_foot right_shoulder
    right_elbow right_hand right_hip right_knee right_foot"""
PARTS = """background head neck torso left_shoulder left_elbow left_forearm left_hand left_hip left_knee left_shin
    left_foot right_shoulder right_elbow right_forearm right_hand right_hip right_knee right_shin right_foot"""


def entries(module):
    """Return (dotted name, parameters) pairs; the parameters are empty for what is not called."""
    return re.findall(r"([\w.]+)(\((?:[^()]|\(\))*\))?", LIBRARY[module])


def signature_of(parameters):
    return inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))


def positional_names(parameters):
    return [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]


def missing(names, present):
    return set(names.split()) - set(present)


@pytest.mark.parametrize("module", LIBRARY)
def test_exactly_the_listed_names_are_exported(module):
    assert set(importlib.import_module(module).__all__) == {name.split(".")[0] for name, _ in entries(module)}


def test_the_manual_lists_the_same_modules():
    section = (Path(__file__).parents[1] / "docs/reference/api.md").read_text("utf-8").partition("## What is public")[2]
    assert set(re.findall(r"^\| `([\w.]+)`", section, re.MULTILINE)) == LIBRARY.keys()


@pytest.mark.parametrize("module", LIBRARY)
def test_members_exist_and_calls_keep_their_meaning(module):
    for name, parameters in entries(module):
        member = importlib.import_module(module)
        for part in name.split("."):
            member = getattr(member, part)
        if not parameters:
            continue
        actual = {key: each for key, each in inspect.signature(member).parameters.items() if key != "self"}
        pinned = signature_of(parameters).parameters
        positional = positional_names(pinned)
        assert positional_names(actual)[: len(positional)] == positional, name
        for key, each in pinned.items():
            if each.default is ...:
                assert actual[key].default is not each.empty, f"{name}: {key} lost its default"
            elif each.default is not each.empty:
                assert actual[key].default == each.default, f"{name}: {key} has another default"
        added = [each for key, each in actual.items() if key not in pinned and each.kind is not each.VAR_KEYWORD]
        assert all(each.default is not each.empty for each in added), f"{name} needs a new argument"


@pytest.fixture(scope="module")
def tracked(coffee):
    """A frame, the tracker that has seen it, and the sighting."""
    frame, tracker = sources.DemoClip().read(), recognizer.Tracker([coffee])
    (sighting,) = tracker.update(frame.image)
    return frame, tracker, sighting


def test_objects_keep_their_attributes(coffee, tracked):
    frame, tracker, sighting = tracked
    assert not missing("name size width_m height_m mask corners picture keypoints summary", dir(coffee))
    assert not missing("xy scales angles rates", dir(coffee.keypoints))
    assert not missing(f"{SUMMARY} lambda_", dir(coffee.summary))
    assert not missing("picture_xy frame_xy", dir(sighting.matches))
    assert not missing("events", dir(tracker))
    assert not missing("timings", set(dir(tracker)) & set(dir(recognizer.Detector([coffee]))))
    assert not missing("image", dir(drawing.Canvas(frame.image)))


def test_errors_keep_their_bases():
    for error in recognizer.InputError, recognizer.SourceError, recognizer.OutputError, recognizer.Cancelled:
        assert issubclass(error, recognizer.RecognizerError)
    assert issubclass(recognizer.InputError, ValueError)


def test_bundled_models_and_joints_keep_their_names():
    assert not missing("astronaut chelsea coffee hubble tissue can box", recognizer.bundled_models())
    assert list(depth.JOINTS) == JOINTS.split()
    assert list(depth.PARTS) == PARTS.split()  # A label is an index into these.


@pytest.mark.parametrize("command", FLAGS)
def test_commands_keep_their_flags(command):
    assert not missing(FLAGS[command], flags_of(parser_of(command.split())[0]))


def printed_json(program, arguments, capsys):
    code, stdout, stderr = run_main(importlib.import_module(PROGRAMS[program]).main, [*arguments, "--json"], capsys)
    assert not code, stderr
    return json.loads(stdout.splitlines()[0])


def test_track_keeps_its_json_fields(capsys):
    picture = Path(__file__).parents[1] / "assets" / "coffee.jpg"
    record = printed_json("recognizer-track", ["coffee", "--source", picture], capsys)
    (sighting,) = record["sightings"]
    assert record["version"] == 1
    assert not missing("frame time sightings camera file events", record)
    assert not missing("width height fx fy cx cy distortion guessed opengl_projection mirrored", record["camera"])
    assert not missing("kind name id time", record["events"][0])
    assert not missing("name id corners homography confidence tracked size units outline shape face mesh", sighting)
    for pose in sighting["pose"], sighting["smoothed_pose"]:
        assert not missing("rotation translation quaternion opengl_matrix", pose)


def test_info_keeps_its_json_fields(capsys):
    record = printed_json("recognizer-info", ["coffee"], capsys)
    assert not missing(f"name size width_m height_m keypoints lambda shape wrap_degrees faces {SUMMARY}", record)
    assert not missing("score max_tilt_degrees min_width_px advice", record["rating"])


def test_depth_keeps_its_json_fields(capsys):
    record = printed_json("recognizer-depth", ["label", FIXTURES / "forest" / "person.png"], capsys)
    assert not missing("frame time file joints confidence people", record)


def osc_types(tracked, **options):
    """Return the initials of the arguments' types at each address, as a print is seen and then missed."""
    frame, tracker, sighting = tracked
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(10)
        with OscStream(f"127.0.0.1:{listener.getsockname()[1]}", **options) as osc:
            osc.send(frame_record(frame, [sighting], tracker.camera, tracker.events))
            osc.send(frame_record(frame, [], tracker.camera))
        messages = [message for _ in range(2) for message in OscBundle(listener.recv(65536))]
    return {message.address: "".join(type(value).__name__[0] for value in message.params) for message in messages}


def test_osc_keeps_its_addresses_and_their_arguments(tracked):
    assert osc_types(tracked).items() >= {
        ("/recognizer/frame", "ifiii"),
        ("/recognizer/sighting", "sfffs"),
        ("/recognizer/corners", "sffffffff"),
        ("/recognizer/pose", "sfffffff"),
        ("/recognizer/smoothed_pose", "sfffffff"),
        ("/recognizer/lost", "s"),
        ("/recognizer/id", "si"),
        ("/recognizer/event", "ssi"),
    }
    assert osc_types(tracked, numbers_for=["coffee"]).items() >= {
        ("/recognizer/frame", "ifiii"),
        ("/recognizer/coffee/visible", "i"),
        ("/recognizer/coffee/id", "i"),
        ("/recognizer/coffee/confidence", "f"),
        ("/recognizer/coffee/size", "ff"),
        ("/recognizer/coffee/corners", "ffffffff"),
        ("/recognizer/coffee/pose", "fffffff"),
        ("/recognizer/coffee/smoothed_pose", "fffffff"),
    }


def test_an_exported_table_keeps_its_columns_in_their_order(coffee, tmp_path):
    with exported(tmp_path / "a.csv", recognizer.Collection([coffee])):
        pass
    assert (
        (tmp_path / "a.csv")
        .read_text()
        .startswith(
            "frame,time,file,name,id,confidence,x0,y0,x1,y1,x2,y2,x3,y3,width,height,units,x,y,z,qx,qy,qz,qw,"
            "smoothed_x,smoothed_y,smoothed_z,smoothed_qx,smoothed_qy,smoothed_qz,smoothed_qw"
        )
    )


def test_the_server_keeps_its_port_and_routes():
    assert DEFAULT_PORT == 8765
    with WebSocketStream(port=0) as server:
        for route in "/", "/frames", "/?pull", "/frames?pull":
            with connect(f"ws://127.0.0.1:{server.port}{route}", proxy=None) as client:
                assert client.response.status_code == 101
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url) as page:
            assert page.headers.get_content_type() == "text/html"


def test_the_helpers_for_three_js_and_a_frame_keep_their_names():
    web = Path(__file__).parents[1] / "app/recognizer_app/web"
    three, aframe = ((web / f"recognizer-{name}.js").read_text("utf-8") for name in ("three", "aframe"))
    assert re.findall(r"^export \w+ (\w+)", three, re.MULTILINE) == ["ARView"]
    members = re.findall(r"^  (?:get |  this\.)?(\w+)(?:\(| = )", three, re.MULTILINE)
    assert set(members) >= {"scene", "camera", "renderer", "video", "anchor", "start", "stop", "dispose"}
    assert re.findall(r'registerComponent\("(.+)"', aframe) == ["recognizer", "recognizer-target"]
    assert re.findall(r"(\w+): \{ (?:type|default):", aframe) == ["targets", "smoothing", "autoStart", "name", "index"]

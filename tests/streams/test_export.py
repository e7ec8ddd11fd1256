import csv
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from recognizer import Camera, Collection, OutputError, Pose, SourceError, Tracker
from recognizer.io import BLANK_SEAL
from recognizer.sources import Frame
from recognizer_app.streams import exported, frame_record
from recognizer_app.streams.matchmove import Matchmove
from recognizer_app.streams.record import camera_record
from tests.chromium import THREE
from tests.drawing import solids
from tools.scenes import rotation_of

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and THREE.is_dir() and THREE.with_name("gltf-validator").is_dir()),
    reason="needs Node, and the npm packages that .ci/run installs",
)
OUTLINE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2


def filmed(sighting, camera, prints):
    """Return the records of a camera that rolls past prints in a row. Each is a name, an id and when it is seen."""
    records = []
    for index in range(12):
        rotation, sightings = rotation_of(30, 10 * index, 35 * index), []
        for place, (name, number, when) in enumerate(prints):
            pose = Pose(rotation, rotation @ (0.25 * place, 0, 0) + (0.01 * index, 0, 1))
            corners = camera.project(pose.apply(OUTLINE * (*sighting.size, 0)))
            sightings += [replace(sighting, name=name, id=number, pose=pose, corners=corners)] * (index in when)
        records.append(frame_record(Frame(None, index, index / 30 + index**2 / 500), sightings, camera))
    return records


def loaded(path, records, models):
    with exported(path, Collection(models)) as export:
        for record in records:
            export(record)
    arguments = Path(__file__).with_name("project.mjs"), path, 640, 480, *(record["time"] for record in records)
    return json.loads(subprocess.run(["node", *map(str, arguments)], capture_output=True, check=True).stdout)


@needs_node
@pytest.mark.parametrize(
    ("name", "lens", "error_px"), [("a.glb", {}, 0.01), ("a.gltf", {"cx": 335, "distortion": (-0.1, 0, 0, 0)}, 1.5)]
)
def test_a_scene_is_valid_and_its_prints_project_onto_their_corners(
    scene, coffee, astronaut, tmp_path, name, lens, error_px
):
    prints = [("coffee", 1, range(2, 10)), ("astronaut", 2, range(5)), ("astronaut", 3, range(4, 11))]
    records = filmed(scene[1], replace(scene[2], **lens), prints)

    result = loaded(tmp_path / name, records, [coffee, astronaut])

    assert [issue for issue in result["issues"] if issue["severity"] < 2] == []  # Errors and warnings.
    for record, frame in zip(records, result["frames"], strict=True):
        for seen in record["sightings"]:
            node = "coffee" if seen["name"] == "coffee" else f"astronaut {seen['id']}"
            np.testing.assert_allclose(frame[node], seen["corners"], atol=error_px)


@needs_node
@pytest.mark.parametrize("when", [[], [3]])
def test_a_scene_with_one_sighting_or_none_is_valid(scene, coffee, tmp_path, when):
    result = loaded(tmp_path / "a.glb", filmed(*scene[1:], [("coffee", 1, when)]), [coffee])

    assert [issue for issue in result["issues"] if issue["severity"] < 2] == []
    assert list(result["frames"][0]) == ["coffee"] * len(when)


def test_prints_that_lie_still_stay_still_while_the_first_is_away(scene):
    run = Matchmove()
    for record in filmed(*scene[1:], [("a", 1, range(2, 10)), ("b", 2, [0, 1, 2, 9, 10, 11])]):
        run.add(record)

    camera, prints = run.solve()

    assert len(camera) == 12
    np.testing.assert_allclose([matrix[:3, 3] for matrix in prints["b", 0].values()], [(0.25, 0, 0)] * 6, atol=1e-5)


@pytest.mark.parametrize("true_degrees", [40, 85])
def test_the_poses_from_before_the_focal_length_was_learned_are_fitted_to_it(scene, true_degrees):
    true, run = Camera.guess(640, 480, true_degrees), Matchmove()
    records = filmed(scene[1], true, [("a", 1, range(12))])
    for record, degrees in zip(records, [60] * 7 + [(60 + true_degrees) / 2] + [true_degrees] * 4, strict=True):
        camera = Camera.guess(640, 480, degrees)
        record["sightings"][0]["pose"]["translation"][2] *= camera.fx / true.fx
        run.add(record | {"camera": camera_record(camera, False)})

    path = run.solve()[0]

    assert run.camera["fx"] == true.fx
    assert np.linalg.norm(path[0.0][:3, 3]) == pytest.approx(1, rel=3e-3)  # As far as it was in the first frame.


@pytest.mark.parametrize("name", ["a.csv", "a.glb", "a.gltf", "a.py"])
def test_an_export_is_replaced_until_it_is_edited(scene, coffee, tmp_path, name):
    def write():
        with exported(tmp_path / name, Collection([coffee])) as export:
            export(frame_record(scene[0], [replace(scene[1], name=coffee.name)], scene[2]))

    write()
    write()
    edited = (tmp_path / name).read_bytes()[:-2] + b"7\n"
    (tmp_path / name).write_bytes(edited)
    with pytest.raises(OutputError, match="--force"):
        write()
    assert (tmp_path / name).read_bytes() == edited


def test_a_table_has_a_row_for_each_sighting_and_no_formula(scene, tmp_path):
    frame, sighting, camera = scene
    with exported(tmp_path / "a.csv", Collection([])) as export:
        export(frame_record(frame, [sighting, replace(sighting, name='=1+1,"é"', pose=None)], camera))

    first, second = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())

    numbers = [float(first[column]) for column in ("frame", "x0", "y3", "z", "smoothed_qw")]
    truth = (
        40,
        sighting.corners[0, 0],
        sighting.corners[3, 1],
        sighting.pose.translation[2],
        sighting.smoothed_pose.quaternion[3],
    )
    assert numbers == pytest.approx(truth, abs=1e-3)
    assert (second["name"], second["z"]) == ('\'=1+1,"é"', "")


@pytest.mark.parametrize("name", ["a.csv", "a.glb", "a.py"])
@pytest.mark.parametrize(
    ("fault", "frames"), [(SourceError, 0), (KeyboardInterrupt, 2), (MemoryError, 2), (OSError, 2)]
)
def test_a_run_that_is_cut_short_leaves_the_old_file_and_keeps_what_it_has(
    scene, coffee, tmp_path, name, fault, frames
):
    def run(path, fault=None):
        with exported(path, Collection([coffee]), force=True) as export:
            for record in filmed(*scene[1:], [("coffee", 1, range(12))])[:frames]:
                export(record)
            if fault:
                raise fault("gone")
        return path.read_bytes()

    whole = re.sub(rb"recognizer seal \w+", BLANK_SEAL.encode(), run(path := tmp_path / name))
    path.write_text("old")
    with pytest.raises(fault) as caught:
        run(path, fault)

    kept = [file for file in tmp_path.glob("[!.]*") if file != path]
    assert not list(tmp_path.glob(".partial*"))
    assert (path.read_text(), [file.read_bytes() for file in kept]) == ("old", [whole] * bool(frames))
    assert getattr(caught.value, "__notes__", []) == [f"The unfinished export was kept as {file}" for file in kept]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_table_that_fills_the_disk_is_kept_up_to_its_last_whole_row(scene, tmp_path):
    script = """if True:
        import json, resource, sys, recognizer, recognizer_app.streams
        record = json.load(sys.stdin)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        with recognizer_app.streams.exported("a.csv", recognizer.Collection([])) as export:
            while True:
                export(record)
    """
    record = json.dumps(frame_record(scene[0], [scene[1]], scene[2]))

    done = subprocess.run([sys.executable, "-c", script], input=record, cwd=tmp_path, capture_output=True, text=True)

    rows = (tmp_path / "a.unfinished.csv").read_text().splitlines()[1:]
    assert "File too large\nThe unfinished export was kept as" in done.stderr
    assert (len(rows) > 5, len(set(rows)), len(list(tmp_path.iterdir()))) == (True, 1, 1)


def test_an_unknown_kind_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"\.glb, \.gltf or \.csv"), exported(tmp_path / "a.fbx", Collection([])):
        pass


@needs_node
@pytest.mark.parametrize("kind", ["can", "cup", "box"])
def test_a_scene_holds_a_solid_round_its_origin(tmp_path, kind):
    model, record = solids.model_of(kind), frame_record(Frame(None, 0, 0.0), [solids.seen(kind, 30)[1]], solids.CAMERA)

    result = loaded(tmp_path / "a.gltf", [record], [model])

    assert [issue for issue in result["issues"] if issue["severity"] < 2] == []
    scene = json.loads((tmp_path / "a.gltf").read_text())
    printed, bare = (scene["accessors"][part["attributes"]["POSITION"]] for part in scene["meshes"][0]["primitives"])
    bounds = np.minimum(printed["min"], bare["min"]), np.maximum(printed["max"], bare["max"])
    np.testing.assert_allclose(bounds, np.outer((-0.5, 0.5), model.layout.extent), atol=1e-4)
    assert printed["max"][2] == pytest.approx(bounds[1][2])  # Its front faces +z.


@pytest.mark.parametrize("kind", ["can", "box"])
def test_a_solid_stays_on_the_footage_while_the_focal_length_is_learned(kind):
    tracker, run, shots = (
        Tracker([solids.model_of(kind)]),
        Matchmove(),
        [solids.shot_of(kind, 20 + k) for k in range(20)],
    )
    for index, shot in enumerate(shots):
        sightings = tracker.update(shot.frame, index / 30)
        run.add(frame_record(Frame(None, index, index / 30), sightings, tracker.camera))

    path = run.solve()[0]

    front, lens = np.array([[-0.015, -0.04, -0.03], [0.015, 0.04, -0.03]]), run.camera
    assert lens["fx"] == pytest.approx(solids.CAMERA.fx, rel=0.08)
    for shot, world_from_camera in zip(shots, path.values(), strict=True):
        xyz = ((front * (1, -1, -1) - world_from_camera[:3, 3]) @ world_from_camera[:3, :3]) * (1, -1, -1)
        pixels = xyz[:, :2] / xyz[:, 2:] * lens["fx"] + (lens["cx"], lens["cy"])
        np.testing.assert_allclose(pixels, solids.CAMERA.project(shot.pose.apply(front)), atol=1.5)

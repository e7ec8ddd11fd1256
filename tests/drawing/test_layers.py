"""Where a project's layers lie: on sheets, bends, cans, cups and boxes."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Layer, Project, Target
from recognizer.drawing import Canvas, Stage, matte
from recognizer.geometry.solids import FACES, on_face, point_at
from recognizer.tracking.surfaces.warp import FLAT
from tests.drawing.solids import CAMERA, model_of, seen
from tests.drawing.test_canvas import BLACK, PINHOLE, WHITE, sighting_at
from tests.drawing.test_overlay import PLAIN, face_on
from tests.drawing.test_wrapping import colours_at, inside, ramps

RED, BLUE, SKIN = (0, 0, 255), (255, 0, 0), (200, 140, 90)
PLACES = np.dstack(np.meshgrid(*[np.linspace(0.06, 0.94, 12)] * 2)).reshape(-1, 2)


@pytest.fixture
def layer(tmp_path):
    """Make a layer of a picture, or of a plain colour."""
    numbers = count()

    def made(picture, **keys):
        picture = np.full((8, 8, len(picture)), picture, np.uint8) if isinstance(picture, tuple) else picture
        cv2.imwrite(path := str(tmp_path / f"{next(numbers)}.png"), picture)
        return Layer(file=path, **{"fit": "stretch"} | keys)

    return made


@pytest.fixture
def shown(tmp_path):
    def draw(frame, sighting, layers, model=None, mirror=False, **settings):
        if model is not None:
            model.save(tmp_path / "model.ferns")
        target = Target(model=str(tmp_path / "model.ferns") if model else "coffee", layers=layers)
        canvas = Canvas(frame, mirror=mirror)
        with Stage(Project(targets=[target], **settings)) as stage:
            canvas.stage([sighting], stage)
        return canvas.image[:, ::-1] if mirror else canvas.image

    return draw


def rectangle_of(image, colour):
    x, y, width, height = cv2.boundingRect(np.uint8(np.abs(image.astype(int) - colour).max(axis=2) < 127))
    return x, y, x + width, y + height


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(
    ("box", "fit", "rectangle"),
    [
        ((0.1, 0.2, 0.5, 0.3), "cover", (200, 180, 350, 240)),
        ((0.1, 0.2, 0.5, 0.3), "contain", (245, 180, 305, 240)),
        ((0, 0.5, 0.5, 0.5), "cover", (167, 240, 320, 342)),  # It bleeds at the print's edges only.
        ((1.1, -0.5, 0.3, 0.75), "stretch", (500, 40, 590, 190)),
        ((-9, 0.25, 10, 0.5), "cover", (0, 190, 473, 290)),
    ],
)
def test_a_layer_fills_its_box(coffee, layer, shown, box, fit, rectangle, mirror):
    image = shown(BLACK, face_on(coffee)[1], [layer(RED, box=box, fit=fit)], mirror=mirror, **PLAIN)

    np.testing.assert_allclose(rectangle_of(image, RED), rectangle, atol=1)


def test_later_layers_are_in_front_and_the_print_is_compared_once(coffee, layer, shown, monkeypatch):
    calls, update = [], matte.update_matte
    monkeypatch.setattr(matte, "update_matte", lambda *arguments: calls.append(update(*arguments)))
    layers = [layer(RED), layer(BLUE, box=(0.5, 0, 1, 1)), layer((0, 255, 0, 128), box=(0.25, 0.4, 0.5, 0.2))]

    image = shown(*face_on(coffee), layers, light=False)

    expected = [RED, (0, 128, 127), (127, 128, 0), BLUE, BLUE]
    np.testing.assert_allclose(image[240, [200, 280, 360, 440, 600]], expected, atol=2)
    assert len(calls) == 1


def test_a_finger_fades_past_the_edge_and_leaves_a_layer_apart_whole(coffee, layer, shown):
    frame, sighting = face_on(coffee)
    frame[200:240, 380:] = SKIN

    image = shown(frame, sighting, [layer(RED, box=(0.5, 0.1, 1.06, 0.8))], light=False)
    apart = shown(frame, sighting, [layer(RED, box=(1.03, 0.1, 0.3, 0.8))], light=False)

    assert (image[208:232, 392:466] == SKIN).all()
    fading = image[220, 466:630, 0].astype(int)
    assert fading[20] > 0.9 * SKIN[0]
    assert np.isin(np.diff(fading), range(-5, 1)).all()
    assert (image[208:232, 622:635] == RED).all()
    assert (image[255:315, 325:635] == RED).all()
    assert (apart[170:310, 482:565] == RED).all()


def test_shallow_cover_makes_no_stripe_past_the_edge(coffee, layer, shown):
    frame, sighting = face_on(coffee)
    frame[200:232, 458:] = SKIN

    image = shown(frame, sighting, [layer(RED, box=(0.5, 0.1, 1, 0.8))], light=False)

    np.testing.assert_allclose(image[216, 466], SKIN, atol=10)
    assert (image[170:310, 490:615] == RED).all()


@pytest.mark.parametrize(("wave", "bleed_px"), [(0, 2), (0.02, 8)])
def test_a_wavy_print_bleeds_more(coffee, layer, shown, wave, bleed_px):
    sighting = face_on(coffee)[1]
    warp = sighting.placement.warp.bendable()
    warp.parameters[FLAT:-1:2] = np.tile(wave * (-1) ** np.arange(10), 10)
    bent = replace(sighting, placement=sighting.placement._replace(warp=warp))

    _, top, _, bottom = rectangle_of(shown(BLACK, bent, [layer(RED)], **PLAIN), RED)

    np.testing.assert_allclose((top, bottom), (140 - bleed_px, 340 + bleed_px), atol=1)


def test_the_light_goes_on_past_the_edge(coffee, layer, shown):
    frame, sighting = face_on(coffee)

    whole, wide = (shown(frame // 2, sighting, [layer(WHITE, box=box)]) for box in [(0, 0, 1, 1), (0.5, 0, 1, 1)])

    assert whole[240, 466].max() < 170
    np.testing.assert_allclose(wide[240, [466, 600]], whole[240, [466, 466]], atol=4)


def test_a_mask_cuts_only_a_layer_on_the_whole_print(coffee, layer, shown):
    mask = cv2.circle(np.zeros(coffee.picture.shape[:2], np.uint8), (300, 200), 190, 255, -1)
    coaster = recognizer.train(coffee.picture, recognizer.TrainingOptions(views=100), mask=mask, name="coffee")
    frame, sighting = face_on(coffee)
    frame[140:200, 170:215] = SKIN  # Beside the coaster is the table, which covers nothing.

    image = shown(frame, sighting, [layer(RED), layer(BLUE, box=(0, 0, 1, 0.5))], coaster, light=False)

    assert (image[145:235, 175:465] == BLUE).all()
    assert (image[280, 320] == RED).all()
    assert (image[330, 180] == frame[330, 180]).all()


def test_a_bend_is_carried_on_past_the_edge(coffee, layer, shown):
    sighting, box = face_on(coffee)[1], np.array([0.6, 0.1, 0.8, 0.6])
    warp = sighting.placement.warp.bendable()
    warp.parameters[FLAT + 1 : -1 : 2] = np.tile(0.2 * np.linspace(-1, 1, 10) ** 2, 10)
    bent = replace(sighting, placement=sighting.placement._replace(warp=warp))

    image = shown(BLACK, bent, [layer(ramps(), box=tuple(box))], **PLAIN)

    xy = bent.to_frame((box[:2] + PLACES * box[2:]) * coffee.size - 0.5)
    assert np.ptp(xy[:12, 1]) > 30
    np.testing.assert_allclose(colours_at(image, xy)[:, :2], 255 * PLACES, atol=3)


@pytest.mark.parametrize(
    ("kind", "spin", "box"),
    [
        ("can", 20, (0.4, 0.2, 0.2, 0.5)),
        ("can", 170, (0.9, -0.1, 0.25, 0.6)),  # Across the seam, and above the label.
        ("can", 170, (0, 0.3, 1, 0.3)),
        ("can", 20, (0.5, 0.3, 1, 0.3)),  # A ring whose own ends face the camera.
        ("cup", 60, (0.7, 0.5, 0.7, 0.6)),
        ("cup", -60, (-0.4, 0.5, 0.7, 0.6)),
    ],
)
def test_a_layer_lies_on_the_cone_of_a_label(layer, shown, kind, spin, box):
    model, sighting = model_of(kind), seen(kind, spin)[1]

    image = shown(BLACK, sighting, [layer(ramps(), box=box)], model, **PLAIN)

    points = np.array([point_at(model.layout.solid, *uv) for uv in box[:2] + PLACES * box[2:]])
    xyz = sighting.pose.apply(points[:, 0])
    inward = np.cross(points[:, 1], points[:, 2]) @ sighting.pose.rotation.T
    facing = (inward * xyz).sum(axis=1) / np.linalg.norm(inward, axis=1) / np.linalg.norm(xyz, axis=1)
    xy = CAMERA.project(xyz)
    clear = (facing > 0.5) & (np.abs(xy - (320, 240)) < (318, 238)).all(axis=1)
    assert clear.sum() > 10
    np.testing.assert_allclose(colours_at(image, xy[clear])[:, :2], 255 * PLACES[clear], atol=9)


@pytest.mark.parametrize("box", [(0.8, 0.1, 0.4, 0.8), (0, 0.1, 1, 0.8), (-1, 0.1, 3, 0.8)])
def test_a_layer_across_a_seam_has_no_gap_and_keeps_its_matte(layer, shown, box):
    shot, sighting = seen("can", 180)
    frame = shot.frame.copy()
    frame[180:220, :290] = SKIN
    veil = layer((255, 255, 255, 128), box=box)

    plain = shown(BLACK, sighting, [veil], model_of("can"), **PLAIN)
    behind = shown(frame, sighting, [veil], model_of("can"), light=False)

    assert (plain[200:300, 250:390] == 128).all()
    assert (behind[190:210, 245:278] == SKIN).all()
    assert behind[190:300, 310:390].min() >= 128


@pytest.mark.parametrize("face", ["front", "right", "top"])
def test_a_layer_lies_on_any_face(layer, shown, face):
    model, sighting, box = model_of("box"), seen("box", 35)[1], (0.2, 0.1, 0.7, 0.8)

    image = shown(BLACK, sighting, [layer(ramps(), box=box, face=face)], model, **PLAIN)

    def in_frame(places):
        xyz = [on_face(model.layout.solid, FACES.index(face), *st) for st in box[:2] + places * box[2:]]
        return CAMERA.project(sighting.pose.apply(xyz))

    middle = PLACES[(np.abs(PLACES - 0.5) < 0.35).all(axis=1)]
    np.testing.assert_allclose(colours_at(image, in_frame(middle))[:, :2], 255 * middle, atol=12)
    assert not image[~inside(in_frame(np.array([[0, 0], [1, 0], [1, 1], [0, 1]])), -2)].any()


def test_what_reaches_past_a_face_hides_the_next_and_a_far_face_shows_nothing(layer, shown):
    model, sighting = model_of("box"), seen("box", 35)[1]
    layers = [layer(BLUE, face="right", box=(-1, 0.3, 1.5, 0.4)), layer(RED, face="front"), layer(WHITE, face="back")]

    image = shown(BLACK, sighting, layers, model, **PLAIN)

    past, low = on_face(model.layout.solid, 1, -0.4, 0.5), on_face(model.layout.solid, 0, 0.3, 0.9)
    assert colours_at(image, CAMERA.project(sighting.pose.apply([past, low]))).tolist() == [list(BLUE), list(RED)]
    assert not image[..., 1].any()


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_layer_far_beside_the_frame_is_not_bent_back_into_it_by_a_lens(layer, mirrored):
    camera = replace(PINHOLE, distortion=(-0.3, 0.02, 0, 0))
    sighting = sighting_at(camera, (0, 0, 0), name="coffee")
    box, canvas = (0.9, 0.2, 0.4, 0.5), Canvas(BLACK, camera, mirrored=mirrored)
    xy = camera.project(
        sighting.pose.apply(np.insert((box[:2] + PLACES * box[2:] - 0.5) * sighting.size, 2, 0, axis=1))
    )
    if mirrored:
        sighting = replace(sighting, corners=sighting.corners * (-1, 1) + (639, 0))
    target = Target(model="coffee", layers=[layer(ramps(), box=box), layer(BLUE, box=(3, -4, 7, 9))])

    with Stage(Project(targets=[target], **PLAIN)) as stage:
        canvas.stage([sighting], stage)

    image = canvas.image[:, ::-1] if mirrored else canvas.image
    np.testing.assert_allclose(colours_at(image, xy)[:, :2], 255 * PLACES, atol=3)
    assert not (image == BLUE).all(axis=2).any()

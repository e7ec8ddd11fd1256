"""Pictures that are not plain rectangles: masks, transparency, and prints of other proportions."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import InputError
from recognizer.io.container import read_container
from recognizer.targets.training.subject import subject_of
from tests.staging import QUICK, asset, corner_error, stage


def disc(shape):
    y, x = np.indices(shape[:2])
    return np.hypot(x - shape[1] / 2, y - shape[0] / 2) < 0.48 * min(shape[:2])


def lettering(ink):
    """One colour throughout, so that all of its detail is in its alpha."""
    alpha = np.zeros((400, 600), np.uint8)
    for row, words in enumerate(["Kelp & Rye", "MILL 2046", "gate #7b"]):
        cv2.putText(alpha, words, (30, 110 + 115 * row), cv2.FONT_HERSHEY_DUPLEX, 2.8, 255, 9, cv2.LINE_AA)
    return np.dstack([np.full((*alpha.shape, 3), ink, np.uint8), alpha])


def laid_on(ground, bgra):
    alpha = bgra[..., 3:] / 255
    return np.uint8(bgra[..., :3] * alpha + ground * (1 - alpha))


def prepared(picture, mask=None, background="white"):
    return subject_of(picture, "target", mask, background, None, None)


def png(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def test_what_the_mask_leaves_out_teaches_nothing_and_may_change():
    page, other = asset("astronaut"), cv2.resize(asset("coffee"), asset("astronaut").shape[1::-1])
    mask = np.ones(page.shape[:2], bool)
    mask[120:-120, 120:-120] = False
    changed = np.where(mask[..., None], page, other)
    model, twin = (recognizer.Training(picture, QUICK, mask=mask).model(lambda_=0) for picture in (page, changed))
    x, y = np.rint(model.reference_keypoints()[:, :2]).astype(int).T
    scene = stage(changed)

    np.testing.assert_array_equal(model.store.classes, twin.store.classes)
    np.testing.assert_array_equal(model.store.values, twin.store.values)
    assert (model.mask.shape, np.unique(model.mask).tolist()) == (model.picture.shape[:2], [0, 255])
    assert model.mask.mean() / 255 == pytest.approx(mask.mean(), abs=0.01)
    assert model.mask[y.clip(0, len(model.mask) - 1), x.clip(0, model.mask.shape[1] - 1)].all()
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1


def test_a_mask_means_the_same_however_it_was_saved(tmp_path):
    picture = asset("coffee")
    mask = disc(picture.shape)
    white = mask * np.uint8(255)
    Image.fromarray(white).save(tmp_path / "mask.jpg", quality=60)
    black_cut_out = np.dstack([np.zeros_like(picture), white])
    forms = [white, mask.astype(np.uint8), tmp_path / "mask.jpg", png(black_cut_out), Image.fromarray(mask)]
    wanted = prepared(picture, mask).mask

    assert wanted.mean() == pytest.approx(mask.mean(), abs=0.01)
    for form in [*forms, white[::2, ::2]]:
        assert (prepared(picture, form).mask != wanted).mean() < 0.01
    assert prepared(picture, np.ones_like(mask)).mask is None


def test_a_mask_shrinks_with_the_picture_of_a_small_file(tmp_path):
    mask = disc(asset("tissue").shape)
    recognizer.Training(asset("tissue"), QUICK, mask=mask).model(size_kb=50).save(tmp_path / "a.ferns")
    model = recognizer.load(tmp_path / "a.ferns")

    assert len(model.picture) < 400
    assert (model.mask.astype(bool) != disc(model.picture.shape)).mean() < 0.02


@pytest.mark.parametrize(("ink", "ground", "background"), [(255, 40, None), (255, 40, "black"), (20, 170, None)])
def test_lettering_on_a_clear_ground_is_found(ink, ground, background):
    model = recognizer.train(lettering(ink), QUICK, background=background)
    scene = stage(laid_on(ground, lettering(ink)))

    assert (model.mask is None) == (background is not None)
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1.5


def test_a_cut_out_photograph_counts_where_it_is_opaque_and_lettering_keeps_a_rim():
    mask = disc(asset("chelsea").shape)
    coaster = prepared(np.dstack([asset("chelsea"), mask * np.uint8(255)]), background=None)
    opaque, logo = lettering(255)[..., 3] > 127, prepared(lettering(255), background="none")

    assert (coaster.mask != disc(coaster.mask.shape)).mean() < 0.005
    assert logo.mask[opaque].all()
    assert 2 * opaque.mean() < logo.mask.mean() < 0.8


@pytest.mark.parametrize("softness_px", [0.6, 1, 2])
def test_lettering_keeps_its_rim_however_soft_its_edges_are(softness_px):
    logo = cv2.GaussianBlur(lettering(255), (0, 0), softness_px)
    assert prepared(logo, background=None).mask.mean() > 2 * (logo[..., 3] > 127).mean()


@pytest.mark.parametrize("background", ["#102030", "rgb(16, 32, 48)", (48, 32, 16)])
def test_the_background_shows_through(background):
    subject = prepared(lettering(200), background=background)
    assert cv2.absdiff(subject.picture, laid_on(np.array([48, 32, 16]), lettering(200))).max() <= 2


@pytest.mark.parametrize(
    ("picture", "arguments", "line"),
    [
        (lettering(255), {}, "blank.* on white; give --background none"),
        (lettering(0), {"background": "black"}, "blank.* on black; give --background none"),
        (np.zeros((200, 200, 4), np.uint8), {}, "blank.*keypoints$"),
        (np.zeros((200, 200, 4), np.uint8), {"background": None}, "blank.*keypoints$"),
        (lettering(0), {"mask": np.ones((600, 400), bool)}, "another shape.*400 x 600 px, and the picture 600 x 400"),
        (lettering(0), {"mask": np.zeros((400, 600), bool)}, "the mask is empty"),
        (lettering(0), {"mask": np.ones((400, 600))}, "bool or uint8"),
        (lettering(0), {"mask": "absent.png"}, r"absent\.png: No such"),
        (lettering(0), {"mask": np.indices((400, 600))[0] > 390}, "too plain.*within its mask"),
        (lettering(0), {"background": "blck"}, "must be a colour.*'blck'"),
        (lettering(0), {"background": (0, 0, 256)}, "must be a colour"),
        (lettering(0), {"background": 0}, "must be a colour"),
        (lettering(0), {"height_m": 0}, "printed height must be"),
        (lettering(0), {"width_m": 0.2, "height_m": 20}, "long and narrow"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(picture, arguments, line):
    with pytest.raises(InputError, match=line):
        recognizer.train(picture, QUICK, **arguments)


def test_a_stretched_picture_is_learned_in_the_proportions_of_its_print(tmp_path):
    square = asset("astronaut")
    stretched = cv2.resize(square, (900, 300), interpolation=cv2.INTER_AREA)
    recognizer.train(stretched, QUICK, width_m=0.2, height_m=0.2).save(tmp_path / "a.ferns")
    model, scene = recognizer.load(tmp_path / "a.ferns"), stage(square)
    (sighting,) = recognizer.Detector([model]).detect(scene.frame)
    truth = cv2.perspectiveTransform(np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]]) * len(square) - 0.5, scene.homography)

    assert (model.size, model.picture.shape, model.print_size) == ((900, 300), (520, 520, 3), (0.2, 0.2))
    assert (model.with_width(0.5).height_m, model.with_width(None).print_size) == (0.5, (1, 1))
    assert np.abs(cv2.perspectiveTransform(model.corners[None], sighting.homography) - truth).max() < 1
    assert model.reference_keypoints()[:, 2].min() == pytest.approx(520 / 540, rel=0.01)


@pytest.mark.parametrize("lengths", [{"height_m": 0.2}, {"width_m": 0.3, "height_m": 0.2}])
def test_a_height_that_fits_the_picture_gives_a_plain_model(tmp_path, lengths):
    recognizer.train(lettering(0), QUICK, **lengths).save(tmp_path / "a.ferns")
    assert recognizer.load(tmp_path / "a.ferns").print_size == pytest.approx((0.3, 0.2))
    assert read_container(tmp_path / "a.ferns", "ferns", 1).version == 1

import pytest
from PIL import Image

from recognizer import Cylinder, TrainingOptions
from recognizer.sources.demo import demo_pictures
from recognizer_app.services.workshop.cut import UNCUT, Cut
from recognizer_app.services.workshop.service import Workshop


def test_a_damaged_model_in_a_collection_is_left_out_of_the_comparison(partly_damaged, monkeypatch):
    monkeypatch.delattr("os.nice", raising=False)  # It would slow all later tests.
    workshop = Workshop(lambda _: None)

    assert workshop.compare(list(partly_damaged.values())).result().duplicates == (("coffee", "twin"),)


@pytest.mark.filterwarnings("always::UserWarning")
def test_a_training_tells_its_doubt_and_has_none_about_a_booklet(tmp_path, monkeypatch):
    monkeypatch.delattr("os.nice", raising=False)
    workshop, options = Workshop(lambda _: None), TrainingOptions(keypoints=100, views=50)
    with Image.open(picture := str(demo_pictures()["coffee"])) as page:
        page.save(booklet := str(tmp_path / "booklet.pdf"), save_all=True, append_images=[page])
    jobs = {"can": (picture, Cut(shape=Cylinder(0.1), height_m=0.08)), "page": (booklet, UNCUT)}

    trainings = [workshop.train(name, *job, options, name) for name, job in jobs.items()]

    stretched = "it is stretched to go all the way round; if it does not, give its width"
    assert [training.result().doubt for training in trainings] == [stretched, ""]

import json

import pytest

import recognizer
from recognizer_app.cli.info import main
from tests.staging import run_main


def test_json_has_a_line_for_each_model_and_warns_of_look_alikes(coffee, tmp_path, capsys):
    coffee.with_name("twin").save(tmp_path / "twin.ferns")
    code, out, _ = run_main(main, ["coffee", tmp_path / "twin.ferns", "--json"], capsys)
    first, second = map(json.loads, out.splitlines())
    assert (code, first["name"], second["name"], first["keypoints"], first["size"]) == (
        0,
        "coffee",
        "twin",
        400,
        [600, 400],
    )
    assert [advice["kind"] for advice in first["rating"]["advice"]] == ["look-alike"]


def test_it_writes_the_coverage_and_a_page_to_print(tmp_path, capsys):
    code, out, err = run_main(main, ["coffee", "--coverage", tmp_path / "c.png", "--print", tmp_path / "p.pdf"], capsys)
    assert (code, "Rating" in out, "16 cm wide" in err) == (0, True, True)
    assert recognizer.read_picture(tmp_path / "c.png").shape == (196, 294, 3)
    assert (tmp_path / "p.pdf").read_bytes().startswith(b"%PDF")


def test_a_missing_model_gets_one_line_that_lists_the_bundled_ones(capsys):
    code, out, err = run_main(main, ["cofee"], capsys)
    assert (code, out, err.count("\n"), "cofee" in err, "coffee" in err) == (1, "", 1, True, True)


@pytest.fixture
def shop(coffee, astronaut, tmp_path):
    recognizer.Collection([coffee, astronaut, coffee.with_name("twin\n")]).save(tmp_path / "shop.targets")
    return tmp_path / "shop.targets"


def test_a_collection_gets_one_record_or_its_names(shop, capsys):
    record = json.loads(run_main(main, [shop, "--json"], capsys)[1])
    assert (record["names"], record["families"]) == (["coffee", "astronaut", "twin\n"], [])
    assert (record["duplicates"], len(record["weakest"])) == ([["coffee", "twin\n"]], 3)
    assert run_main(main, [shop, "--list"], capsys)[1] == "coffee\nastronaut\ntwin\\n\n"


def test_a_model_is_taken_out_as_it_went_in(shop, astronaut, tmp_path, capsys):
    astronaut.save(tmp_path / "in.ferns")
    assert run_main(main, [shop, "--target", "astronaut", "--extract", tmp_path / "out.ferns"], capsys)[0] == 0
    assert (tmp_path / "out.ferns").read_bytes() == (tmp_path / "in.ferns").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [(["--target", "tea"], 1, "no target named 'tea'"), (["--extract", "a.ferns"], 2, "--target NAME")],
)
def test_a_mistake_about_a_collection_gets_one_line(shop, capsys, arguments, code, cause):
    ended, out, err = run_main(main, [shop, *arguments], capsys)
    assert (ended, out, err.count("\n"), cause in err) == (code, "", 1, True)

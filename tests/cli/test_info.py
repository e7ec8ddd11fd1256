import json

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

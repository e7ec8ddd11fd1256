from recognizer_app.services.workshop.service import Workshop


def test_a_damaged_model_in_a_collection_is_left_out_of_the_comparison(partly_damaged, monkeypatch):
    monkeypatch.delattr("os.nice", raising=False)  # It would slow all later tests.
    workshop = Workshop(lambda _: None)

    assert workshop.compare(list(partly_damaged.values())).result().duplicates == (("coffee", "twin"),)

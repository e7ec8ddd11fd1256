from pathlib import Path

from recognizer import Layer
from recognizer_app.services.content import Content


def test_an_overlay_replaces_only_the_layer_of_its_kind_that_fills_the_print():
    film, model = Layer(file="old.mp4", key="#0f0", link="tel:1"), Layer(file="figure.glb")
    button = Layer(file="button.png", box=(0, 1, 1, 0.2))

    assert Content((film, model, button), "Card").with_overlays(["new.mov", "guide.mp3", "frame.png"]) == Content(
        (Layer(file="new.mov", link="tel:1"), Layer(file="frame.png"), model, button), "Card", sound=Path("guide.mp3")
    )
    assert Content((button,)).with_overlays(["new.mov"]).layers == (Layer(file="new.mov"), button)

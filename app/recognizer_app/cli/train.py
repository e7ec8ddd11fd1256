"""recognizer-train: make a model from each picture."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import recognizer
from recognizer import InputError, Model, RecognizerError, TrainingOptions, parse_length
from recognizer_app.aliases import Preset
from recognizer_app.cli.common import new_app, progress_bar, run, say
from recognizer_app.cli.outputs import place_of
from recognizer_app.cli.summary import print_summary

app = new_app()


def _option(text: str, name: str, metavar: str = "N") -> Any:
    """An option of TrainingOptions. Left out, it has the preset's value."""
    return typer.Option(metavar=metavar, help=f"{text} [default: {getattr(TrainingOptions(), name)}]")


@app.command()
def train(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE", help="A picture of a flat target.")],
    out: Annotated[
        str | None, typer.Option("--out", "-o", metavar="PATH", help="The model file, or a folder for the models.")
    ] = None,
    width: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The printed width, such as 21cm, for poses in metres.")
    ] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The target's name, if not the file's.")] = None,
    preset: Annotated[Preset, typer.Option(help="Sets the options below.")] = "default",
    size_kb: Annotated[float | None, _option("The largest file, from which lambda follows.", "size_kb", "KB")] = None,
    lambda_: Annotated[
        float | None, typer.Option("--lambda", metavar="X", help="The paper's lambda instead; 0 means lambda_0.")
    ] = None,
    training: Annotated[
        Literal["generative", "discriminative"] | None, typer.Option(help="How counts become leaf values.")
    ] = None,
    keypoints: Annotated[int | None, _option("Keypoints to learn.", "keypoints")] = None,
    views: Annotated[int | None, _option("Synthetic views to learn from.", "views")] = None,
    ferns: Annotated[int | None, _option("Ferns.", "ferns")] = None,
    tests: Annotated[int | None, _option("Tests in each fern.", "tests")] = None,
    bits: Annotated[int | None, _option("Bits of each leaf value.", "bits")] = None,
    max_tilt: Annotated[float | None, _option("The views' steepest tilt.", "max_tilt_degrees", "DEGREES")] = None,
    min_scale: Annotated[float | None, _option("The views' smallest scale.", "min_scale", "X")] = None,
    max_scale: Annotated[float | None, _option("The views' largest scale.", "max_scale", "X")] = None,
    noise: Annotated[float | None, _option("The views' noise, in grey levels.", "noise", "SIGMA")] = None,
    blur: Annotated[float | None, _option("The views' strongest blur, in pixels.", "blur", "SIGMA")] = None,
    seed: Annotated[int | None, _option("The same seed gives the same model.", "seed")] = None,
) -> None:
    """Train on each IMAGE, and write its model beside it: poster.png gives poster.ferns."""
    if size_kb is not None and lambda_ is not None:
        raise typer.BadParameter("give --size-kb or --lambda, not both")
    if name is not None and len(images) > 1:
        raise typer.BadParameter("--name is for one picture")
    ensemble = {"training": training, "keypoints": keypoints, "ferns": ferns, "tests": tests, "seed": seed}
    ranges = {
        "max_tilt_degrees": max_tilt,
        "min_scale": min_scale,
        "max_scale": max_scale,
        "noise": noise,
        "blur": blur,
    }
    given = {**ensemble, **ranges, "views": views, "bits": bits, "size_kb": size_kb, "lambda_": lambda_}
    try:
        options = TrainingOptions.preset(preset, **{key: value for key, value in given.items() if value is not None})
    except InputError as error:
        raise typer.BadParameter(str(error)) from error
    width_m = None if width is None else parse_length(width)

    trained: list[Model] = []
    for image, path in zip(images, _outputs(images, out), strict=True):
        try:  # One bad picture does not cost the others their models.
            with progress_bar(image.name) as progress:
                model = recognizer.train(image, options, name=name, width_m=width_m, progress=progress)
            model.save(path)
        except RecognizerError as error:
            say(f"error: {error}")
            continue
        print_summary(path, model, recognizer.rate(model, trained))
        trained.append(model)
    if len(trained) < len(images):
        raise typer.Exit(1)


def _outputs(images: list[Path], out: str | None) -> list[Path]:
    """Return where each model goes, having checked that none replaces a picture or another model."""
    names = [f"{image.stem}.ferns" for image in images]
    if out is None:
        paths = [image.parent / name for image, name in zip(images, names, strict=True)]
    elif os.path.isdir(out):  # noqa: PTH112 - Path.is_dir raises where it may not look.
        paths = [Path(out) / name for name in names]
    elif len(images) > 1 or out.endswith(("/", os.sep)):
        raise InputError(f"{out}: there is no such folder to write the models to")
    else:
        paths = [Path(out)]
    taken = {place_of(image): f"the picture {image}" for image in images}
    for image, path in zip(images, paths, strict=True):
        if (place := place_of(path)) in taken:
            raise InputError(f"{path}: the model of {image} would replace {taken[place]}")
        taken[place] = f"the model of {image}"
    return paths


def main() -> None:
    run(app)

"""recognizer-train: make a model from each picture, or one collection from many."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, cast

import typer

import recognizer
from recognizer import Box, Cone, Cylinder, InputError, Model, RecognizerError, TrainingOptions
from recognizer.io import check_replaceable, refuse_clashes
from recognizer_app.aliases import Preset
from recognizer_app.cli.common import Force, long_progress, new_app, parse_length_of, progress_bar, run, say
from recognizer_app.cli.summary import print_summary, print_survey, some_of

app = new_app()


class _Print(TypedDict):
    """How the pictures are printed, as arguments of training."""

    width_m: float | None
    height_m: float | None
    mask: Path | None
    background: str
    shape: Any  # One model takes a Box too, and a collection does not.


def _option(text: str, name: str, metavar: str = "N") -> Any:
    """An option of TrainingOptions. Left out, it has the preset's value."""
    return typer.Option(metavar=metavar, help=f"{text} [default: {getattr(TrainingOptions(), name)}]")


@app.command()
def train(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE", help="A target's picture, or a folder.")],
    out: Annotated[
        str | None,
        typer.Option("--out", "-o", metavar="PATH", help="The model file, a folder for the models, or NAME.targets."),
    ] = None,
    width: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The printed width, such as 21cm, for poses in metres.")
    ] = None,
    height: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The printed height. With --width, the picture is stretched.")
    ] = None,
    cylinder: Annotated[
        str | None,
        typer.Option(metavar="DIAMETER", help="It is a can's label. Without --width, it goes all the way round."),
    ] = None,
    cone: Annotated[
        str | None,
        typer.Option(metavar="TOP,BOTTOM", help="It is a cup's label, with diameters such as 9cm,6cm. Needs --height."),
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="WxHxD", help="A folder is one box, such as 12x16x4cm, with pictures named after faces."),
    ] = None,
    page: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="One page of a PDF. With -o NAME.targets, all are trained.")
    ] = None,
    corners: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,X,Y,X,Y,X,Y", help="It is a photograph, with the print's corners here, from top-left."
        ),
    ] = None,
    mask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A picture that is white, or opaque, where the target counts.")
    ] = None,
    background: Annotated[
        str, typer.Option(metavar="COLOUR|none", help="What shows through transparency; none ignores those parts.")
    ] = "white",
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes for a collection. [default: one for each core]")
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
    force: Force = False,
) -> None:
    """Train on each IMAGE, and write its model beside it: poster.png gives poster.ferns.

    A folder, or -o NAME.targets, adds to one collection. Run again, that trains only what is new or changed.
    """
    shape = _shape_of(cylinder, cone, box)
    if cone is not None and height is None:
        raise InputError("--cone needs the label's height along the axis too, such as --height 10cm")
    part = {"--page": page, "--corners": corners}
    if box is None:
        collection = _collection_for(images, out)
    else:
        collection = None
        _check_boxes(images, out, {"--width": width, "--height": height, "--mask": mask, **part})
        images = [each.resolve() if each.name in ("", "..") else each for each in images]  # For their names.
    if size_kb is not None and lambda_ is not None:
        raise typer.BadParameter("give --size-kb or --lambda, not both")
    for option, value in {"--name": name, **part}.items():
        if value is not None and (len(images) > 1 or collection):
            raise typer.BadParameter(f"{option} is for one picture and its own model")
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
    how = _Print(
        width_m=parse_length_of("--width", width),
        height_m=parse_length_of("--height", height),
        mask=mask,
        background=background,
        shape=shape,
    )
    inputs = [*images, *([mask] if mask else [])]
    if collection is None:
        refuse_clashes(paths := _outputs(images, out, page), inputs)
        one = {"name": name, "page": page, "corners": _corners_of(corners)}
        complete = _train_each(dict(zip(paths, images, strict=True)), options, {**how, **one}, force)
    else:
        refuse_clashes([collection], inputs)
        complete = _train_collection(images, collection, options, jobs, how, force)
    if not complete:
        raise typer.Exit(1)


def _shape_of(cylinder: str | None, cone: str | None, box: str | None) -> Cylinder | Cone | Box | None:
    if sum(each is not None for each in (cylinder, cone, box)) > 1:
        raise typer.BadParameter("give only one of --cylinder, --cone and --box")
    if cone is not None:  # A comma straight after a digit is a decimal one.
        return Cone(*_lengths("--cone", cone, r"(?<![0-9]),", 2, "the top and bottom diameters, such as 9cm,6cm"))
    if box is not None:
        return Box(*_lengths("--box", box, "[xX\u00d7]", 3, "the width, height and depth, such as 12x16x4cm"))
    diameter_m = parse_length_of("--cylinder", cylinder)
    return None if diameter_m is None else Cylinder(diameter_m)


def _lengths(option: str, text: str, separator: str, count: int, expected: str) -> list[float]:
    """Return some lengths in metres. Those without a unit have the last one's."""
    parts = [part.strip() for part in re.split(separator, text)]
    if len(parts) != count or not all(parts):
        raise InputError(f"{option}: expected {expected}, got {text!r}")
    unit = parts[-1].lstrip("+-0123456789.,")
    return [cast(float, parse_length_of(option, part + unit if part[-1].isdigit() else part)) for part in parts]


def _corners_of(text: str | None) -> list[tuple[float, float]] | None:
    if text is None:
        return None
    words = re.findall(r"[^\s,;()\[\]]+", text)
    if len(words) != 8 or not all(re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]*)?", word) for word in words):
        raise InputError(f"--corners: expected x and y of four corners in pixels, eight numbers in all, got {text!r}")
    return [(float(x), float(y)) for x, y in zip(words[::2], words[1::2], strict=True)]


def _check_boxes(folders: list[Path], out: str | None, unwanted: dict[str, object]) -> None:
    for option, value in unwanted.items():
        if value is not None:
            raise typer.BadParameter(f"--box takes no {option}")
    if out is not None and out.lower().endswith(".targets"):
        raise InputError("a box gets a model of its own: give -o NAME.ferns")
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            raise InputError(f"{folder}: --box needs a folder of pictures named after the faces, such as front.png")


def _train_each(images: dict[Path, Path], options: TrainingOptions, how: dict[str, Any], force: bool) -> bool:
    """Write to each path a model of its picture, and return whether all could be used."""
    trained: list[Model] = []
    for path, image in images.items():
        try:  # One bad picture does not cost the others their models.
            check_replaceable(path, "ferns", force=force)
            with progress_bar(image.name) as progress:
                model = recognizer.train(image, options, progress=progress, **how)
            model.save(path)
        except RecognizerError as error:
            say(f"error: {error}")
            continue
        print_summary(path, model, recognizer.rate(model))
        trained.append(model)
    if len(trained) > 1 and ((found := recognizer.survey(trained, weakest=0)).families or found.duplicates):
        print_survey(f"The {len(trained):,} together", [], found)
    return len(trained) == len(images)


def _train_collection(
    images: list[Path], path: str, options: TrainingOptions, jobs: int | None, how: _Print, force: bool
) -> bool:
    """Likewise for one collection."""
    check_replaceable(path, "targets", force=force)
    try:
        with long_progress(Path(path).name) as progress:
            update = recognizer.train_collection(
                images, path, options, processes=jobs, force=force, progress=progress, **how
            )
    except KeyboardInterrupt:
        say("Stopped. Run the same command again, and it trains only what is left.")
        raise
    for cause in update.skipped.values():
        say(f"error: {cause}")
    total, trained = len(update.collection), len(update.trained)
    facts = [("Targets", f"{total:,}: {trained:,} trained now, and {total - trained:,} before")]
    for label, names in ("Skipped", list(update.skipped)), ("Removed", update.removed):
        facts += [(label, f"{len(names):,}: {some_of(names)}")] if names else []
    with long_progress(Path(path).name) as progress:
        found = recognizer.survey(update.collection, progress=progress)
    print_survey(path, facts, found)
    return not update.skipped


def _collection_for(images: list[Path], out: str | None) -> str | None:
    """Return the .targets file that the arguments ask for, or None if each picture is to get its own model."""
    if out is not None and out.lower().endswith(".targets"):
        return out
    if not any(map(os.path.isdir, images)):
        return None
    if out is not None or len(images) > 1 or images[0].name in ("", ".."):
        raise InputError("a folder of pictures is trained into one collection: give -o NAME.targets")
    return f"{images[0]}.targets"


def _outputs(images: list[Path], out: str | None, page: int | None) -> list[Path]:
    """Return where each model goes."""
    ending = ".ferns" if page in (None, 1) else f"-{page}.ferns"
    if out is None:
        return [image.parent / f"{image.stem}{ending}" for image in images]
    if os.path.isdir(out):  # noqa: PTH112 - Path.is_dir raises where it may not look.
        return [Path(out, f"{image.stem}{ending}") for image in images]
    if len(images) > 1 or out.endswith(("/", os.sep)):
        raise InputError(f"{out}: there is no such folder to write the models to")
    return [Path(out)]


def main() -> None:
    run(app)

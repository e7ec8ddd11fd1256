"""recognizer-info: describe and rate models and collections, take models out, and print their pictures."""

import json
from pathlib import Path
from typing import Annotated

import typer

import recognizer
from recognizer import Collection, Model, Project, Rating, format_length
from recognizer.drawing import write_pdf
from recognizer.io import check_replaceable, refuse_clashes, write_picture
from recognizer_app.aliases import Paper
from recognizer_app.cli.common import Force, long_progress, new_app, printable, run, say
from recognizer_app.cli.models import MODEL_HELP
from recognizer_app.cli.summary import print_summary, print_survey, some_of, summary_record, survey_record

app = new_app()


@app.command(epilog=f"Bundled models: {', '.join(recognizer.bundled_models())}.")
def info(
    names: Annotated[list[str], typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each MODEL.")] = False,
    listed: Annotated[bool, typer.Option("--list", help="Only print the targets' names.")] = False,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="Take only this target of a collection.")] = None,
    extract: Annotated[
        Path | None, typer.Option(metavar="FERNS", help="Write the target as a model of its own.")
    ] = None,
    coverage: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Write a picture of where the target has detail.")
    ] = None,
    pdf: Annotated[
        Path | None, typer.Option("--print", metavar="PDF", help="Write the picture, label or box's net at true size.")
    ] = None,
    artwork: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For --print: the file or folder that a solid was trained on.")
    ] = None,
    paper: Annotated[Paper, typer.Option(case_sensitive=False, help="The paper for --print.")] = "a4",
    force: Force = False,
) -> None:
    """Describe and rate each MODEL, and warn of duplicates. Of a collection, print the weakest and the look-alikes."""
    if pdf and pdf.suffix.lower() != ".pdf":
        raise typer.BadParameter("--print needs a file name that ends in .pdf")
    if artwork and not pdf:
        raise typer.BadParameter("--artwork is for --print")
    if extract and extract.suffix.lower() != ".ferns":
        raise typer.BadParameter("--extract needs a file name that ends in .ferns")
    projects = [Project.load(name) for name in names]
    parts = [project.models for project in projects]
    everything = Collection(parts)
    if (writes := extract or coverage or pdf) and target is None and len(everything) != 1:
        raise typer.BadParameter("--extract, --coverage and --print are for one model; choose it with --target NAME")
    _check_outputs(
        [*(file for project in projects for file in project.files), *filter(None, [artwork])],
        extract,
        coverage,
        pdf,
        force,
    )

    if listed:
        for name in everything.names:
            print(printable(name))
    elif target is not None or writes:
        model = everything[0 if target is None else target]
        rating = recognizer.rate(model, everything)
        if extract:
            model.save(extract)
            say(f"Wrote {extract}.")
        if coverage:
            write_picture(coverage, rating.coverage)
        if pdf:
            width_m = write_pdf(pdf, model, paper=paper, artwork=artwork or _bundled_artwork(model, names))
            size = "it fits its shape" if model.shape else f"the picture is {format_length(width_m)} wide"
            say(f"Wrote {pdf}. Printed at 100%, {size}.")
        _describe(target or names[0], model, rating, as_json)
    else:
        for name, part in zip(names, parts, strict=True):
            if len(part) == 1 and not name.lower().endswith(".targets"):
                _describe(name, part[0], recognizer.rate(part[0], everything), as_json)
            else:
                _describe_all(name, part, as_json)


def _bundled_artwork(model: Model, names: list[str]) -> Path | None:
    bundled = model.name in names and model.name in recognizer.bundled_models() and not Path(model.name).is_file()
    return recognizer.bundled_files(model.name).picture if bundled and model.shape else None


def _check_outputs(
    inputs: list[Path], extract: Path | None, coverage: Path | None, pdf: Path | None, force: bool
) -> None:
    refuse_clashes(filter(None, (extract, coverage, pdf)), inputs)
    if extract:
        check_replaceable(extract, "ferns", force=force)
    if coverage:
        check_replaceable(coverage, "picture", force=force)
    if pdf:
        check_replaceable(pdf, "pdf", force=force)


def _describe(origin: str, model: Model, rating: Rating, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary_record(model, rating)))
    else:
        print_summary(origin, model, rating)


def _describe_all(origin: str, collection: Collection, as_json: bool) -> None:
    with long_progress(origin) as progress:
        survey = recognizer.survey(collection, progress=progress)
    if as_json:
        print(json.dumps(survey_record(collection.names, survey)))
    else:
        print_survey(origin, [("Targets", f"{len(collection):,}: {some_of(collection.names)}")], survey)


def main() -> None:
    run(app)

"""recognizer-info: describe and rate models, and print their pictures."""

import json
from pathlib import Path
from typing import Annotated

import typer

import recognizer
from recognizer import format_length
from recognizer.drawing import write_pdf
from recognizer.io import write_picture
from recognizer_app.aliases import Paper
from recognizer_app.cli.common import new_app, run, say
from recognizer_app.cli.summary import print_summary, summary_record

app = new_app()


@app.command(epilog=f"Bundled models: {', '.join(recognizer.bundled_models())}.")
def info(
    names: Annotated[list[str], typer.Argument(metavar="MODEL", help="A .ferns file, or a bundled model's name.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each model.")] = False,
    coverage: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Write a picture of where the target has detail.")
    ] = None,
    pdf: Annotated[
        Path | None, typer.Option("--print", metavar="PDF", help="Write a page with the picture at its printed width.")
    ] = None,
    paper: Annotated[Paper, typer.Option(case_sensitive=False, help="The paper for --print.")] = "a4",
) -> None:
    """Describe and rate each MODEL. Given several, it also warns of those that look alike."""
    if (coverage or pdf) and len(names) > 1:
        raise typer.BadParameter("--coverage and --print are for one model")
    if pdf and pdf.suffix.lower() != ".pdf":
        raise typer.BadParameter("--print needs a file name that ends in .pdf")
    models = [recognizer.load(name) for name in names]
    for name, model in zip(names, models, strict=True):
        rating = recognizer.rate(model, models)
        if coverage:
            write_picture(coverage, rating.coverage)
        if pdf:
            width_m = write_pdf(pdf, model.picture, model.width_m, paper=paper, title=model.name)
            say(f"Wrote {pdf}. Printed at 100%, the picture is {format_length(width_m)} wide.")
        if as_json:
            print(json.dumps(summary_record(model, rating)))
        else:
            print_summary(name, model, rating)


def main() -> None:
    run(app)

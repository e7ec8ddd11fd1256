"""The installed commands and their real parsers."""

import importlib
import tomllib
from pathlib import Path

import typer

from recognizer_app.cli.common import new_app

_SCRIPTS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
PROGRAMS = {name: entry.partition(":")[0] for name, entry in _SCRIPTS.items()}  # The module of each.


def parser_of(words):
    """Return the parser of a command line, or of its subcommand, and the arguments that are left for it."""
    program, *arguments = words
    module = importlib.import_module(PROGRAMS[program])
    if program == "recognizer":  # It builds its parser only once it has started.
        app = new_app()
        app.command()(module.desktop)
    else:
        app = module.app
    parser = typer.main.get_command(app)
    if arguments and arguments[0] in getattr(parser, "commands", ()):
        return parser.commands[arguments[0]], arguments[1:]
    return parser, arguments


def flags_of(parser):
    return {"--help", *(flag for each in parser.params for flag in each.opts + each.secondary_opts if flag[0] == "-")}

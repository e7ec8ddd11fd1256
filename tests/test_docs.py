"""The manual: its examples run, its commands parse, it teaches only public names, and its links lead somewhere."""

import argparse
import ast
import importlib
import os
import re
import runpy
import shlex
import shutil
import socket
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from recognizer import depth
from recognizer.io.pictures import write_picture
from tests.commands import PROGRAMS, flags_of, parser_of
from tests.staging import FIXTURES, asset, run_main
from tests.test_public_surface import LIBRARY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These open a window, need a camera or never end. They are only parsed.
CANNOT_RUN = re.compile(r"^recognizer( |$)|--source \d|\brealsense\b|--loop|--phone|-export .*--serve")
# The tests do without the `tools` extra, which a tool's parser does not need.
TOOLS_IMPORT = "matplotlib", "matplotlib.figure", "matplotlib.pyplot", "matplotlib.ticker", "river", "river.forest"
NOT_INSTALLED = [name for name in TOOLS_IMPORT if find_spec(name.partition(".")[0]) is None]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def shell_lines(code):
    return filter(None, (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines()))


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """The files of a clone that examples name, and those that a reader would bring."""
    folder = tmp_path_factory.mktemp("reader")
    for name in "assets", "models", "examples":
        shutil.copytree(ROOT / name, folder / name)
    for name in "frames", "parts", "clips":
        (folder / name).mkdir()
    person = next(depth.moving_figure())
    np.save(folder / "frames" / "0001.npy", person.depth)
    write_picture(folder / "parts" / "0001.png", person.labels)
    write_picture(folder / "poster.png", asset("chelsea"))
    Image.fromarray(asset("chelsea")).save(folder / "poster.pdf")
    shutil.copy(FIXTURES / "forest" / "wave.bvh", folder / "clips")
    for name in "paintings", "content":
        (folder / name).mkdir()
    for painting, name in ("irises", "coffee"), ("starry-night", "hubble"):
        shutil.copy(ROOT / "assets" / f"{name}.jpg", folder / "paintings" / f"{painting}.jpg")
    shutil.copy(ROOT / "examples/poster/orbits.mp4", folder / "content" / "irises.mp4")
    shutil.copy(ROOT / "examples/poster/orbits.mp4", folder / "trailer.mp4")
    shutil.copy(ROOT / "examples/poster/chime.wav", folder / "content" / "irises.wav")
    return folder


@pytest.fixture
def working_folder(readers_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "clone"))


def run_command(words, capsys):
    if CANNOT_RUN.search(" ".join(words)):
        parser, arguments = parser_of(words)
        parser.make_context(words[0], arguments)
        return
    if words[:2] == ["recognizer-depth", "train"] and "--depth" not in words:
        words += ["--frames", "2"]  # Instead of thousands: the last one counts.
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        if "--osc" in words:  # The port in the manual may be another program's.
            words[words.index("--osc") + 1] = f"127.0.0.1:{listener.getsockname()[1]}"
        code, stdout, stderr = run_main(importlib.import_module(PROGRAMS[words[0]]).main, words[1:], capsys)
    assert not code, f"{shlex.join(words)}: {stderr}"
    assert stdout, f"{shlex.join(words)} printed no result"


def parse_tool(module, arguments):
    """Start a tool, and stop it as soon as it has parsed its arguments."""
    spec = find_spec(module)
    assert spec, f"there is no {module}"
    source = find_spec(f"{module}.__main__") if spec.submodule_search_locations else spec
    if "parse_args" not in Path(source.origin).read_text("utf-8"):
        assert not arguments, f"{module} takes no arguments"
        return

    def parse(parser):
        assert not parser.parse_known_args(arguments)[1], f"{module} does not take {arguments}"
        raise StopIteration

    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(os.environ):
        for name in NOT_INSTALLED:
            patch.setitem(sys.modules, name, mock.MagicMock())
        patch.setattr(argparse.ArgumentParser, "parse_args", parse)
        with pytest.raises(StopIteration):
            runpy.run_path(source.origin, run_name="__main__")


def check_other_program(words):
    """Check what is ours in a line that is not one of our commands, and return whether the program is known."""
    match words:
        case ["python", "-m", module, *arguments] if module.startswith("tools.") and module != "tools.NAME":
            parse_tool(module, arguments)
        case ["pip", "install", path] | ["pip", "install", "--prefer-binary", path]:
            assert set(re.findall(r"\w+", path)) <= EXTRAS.keys()
        case ["python3" | "bash" | "pytest", path, *_]:
            assert (ROOT / path.partition("::")[0]).exists()
        case _:
            return words[0] in ("npm", "sudo")
    return True


@every_page
def test_the_examples_run_in_the_order_of_the_page(page, working_folder, capsys):
    names = {}
    for language, code in blocks(page):
        assert language in ("python", "sh", "js", "json", "text", "toml", "html"), (
            f"a block in an unknown language:\n{code}"
        )
        if language == "toml":  # Its first line is a comment with the file's name.
            Path(code.split()[1]).write_text(code, "utf-8")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for words in shell_lines(code) if language == "sh" else ():
            if words[0] in PROGRAMS:
                run_command(words, capsys)
            else:
                assert check_other_program(words), f"nothing checks {shlex.join(words)}"


@every_page
def test_commands_within_sentences_have_real_flags(page):
    for words in map(str.split, code_spans(page)):
        if words[0] in PROGRAMS:
            parser, arguments = parser_of(words)
            assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(arguments))) <= flags_of(parser), words
        else:
            check_other_program(words)


@every_page
def test_only_public_names_are_taught(page):
    code = "\n".join(code for language, code in blocks(page) if language == "python")
    taught = re.findall(r"(?<![\w/.])recognizer(?!\.js)(?:_app)?(?:\.\w+)+", "\n".join([code, *code_spans(page)]))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("recognizer"):
            taught += [f"{node.module}.{alias.name}" for alias in node.names]
    for name in set(taught) - LIBRARY.keys():
        module = max((module for module in LIBRARY if name.startswith(f"{module}.")), key=len, default="")
        assert module, f"{name} is not public"
        assert name.removeprefix(f"{module}.").split(".")[0] in importlib.import_module(module).__all__, name


def test_the_lines_of_javascript_read_fields_that_the_page_reads():
    script = (ROOT / "app" / "recognizer_app" / "streams" / "page.js").read_text("utf-8")
    code = "".join(code for page in PAGES for language, code in blocks(page) if language == "js")
    fields = re.findall(r"\b[a-z]+_[a-z]+\b", code)
    assert fields
    assert [field for field in fields if field not in script] == []


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"]({path})" not in prose(PAGES[0])] == []

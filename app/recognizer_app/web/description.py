"""site.json, from which the page learns what to show. docs/reference/web.md lists its keys."""

import json
from typing import Any

from recognizer import Layer, Project
from recognizer_app.web.content import Contents

NAME = "site.json"
Json = dict[str, Any]

_VERSION = 2
_FOR_THE_EXPORT = ("file", "key", "alpha", "mute")  # These keys of a layer have gone into its file.
_MAX_INDENTED = 64  # Targets. Of more, each gets one line: all of it is fetched before the camera starts.


def described(project: Project, contents: Contents, targets: list[Json], index: str | None) -> Json:
    """Return a site's description, given what it says of each target's own files."""
    entries = []
    for target in targets:
        entry = project.target(target["name"])
        layers = [contents.facts_of(layer) | _settings(layer) for layer in entry.layers]
        shown = {"title": entry.title, "link": entry.link, "sound": contents.sound_of(entry), "layers": layers}
        entries.append(_filled(target | shown))
    look = {key: getattr(project, key) for key in ("title", "text", "language", "colour", "words")}
    options = {key: getattr(project, key) for key in ("matte", "light", "copies")}
    return _filled({"version": _VERSION, **look, "logo": contents.logo, **options, "index": index, "targets": entries})


def upgraded(site: Json) -> Json:
    """Return a description of any version in today's form. Version 1 had one overlay for a target, and one fit."""
    fit = site.get("fit", "cover")
    targets = []
    for target in site["targets"]:
        overlay = target.get("overlay")
        fitted = {"fit": fit} if overlay and overlay["kind"] != "solid" and fit != "cover" else {}
        rest = {key: value for key, value in target.items() if key != "overlay"}
        targets.append(_filled(rest | ({"layers": [overlay | fitted]} if overlay else {})))
    rest = {key: value for key, value in site.items() if key != "fit"}
    return _filled(rest | {"version": _VERSION}) | {"targets": targets}


def text_of_site(site: Json) -> str:
    if len(site["targets"]) <= _MAX_INDENTED:
        text = json.dumps(site, indent=1, ensure_ascii=False)
    else:
        lines = (json.dumps(target, separators=(",", ":"), ensure_ascii=False) for target in site["targets"])
        head = json.dumps({key: value for key, value in site.items() if key != "targets"}, indent=1, ensure_ascii=False)
        text = head.removesuffix("\n}") + ',\n "targets": [\n' + ",\n".join(lines) + "\n ]\n}"
    return text.encode(errors="backslashreplace").decode()  # A file's name may give a target half of a character.


def _settings(layer: Layer) -> Json:
    return {key: getattr(layer, key) for key in layer.changed_keys() if key not in _FOR_THE_EXPORT}


def _filled(table: Json) -> Json:
    return {key: value for key, value in table.items() if value not in (None, "", [], {})}

"""What JavaScript takes from Python: the kernels and the constants that it imports from `kernels.js`."""

import hashlib
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import recognizer
from recognizer.jit.kernels import Kernel
from recognizer.jit.signatures import fingerprint

RUNTIME = Path(__file__).parents[2] / "app" / "recognizer_app" / "web" / "runtime"
_PACKAGES = "io", "features", "ferns", "geometry", "targets", "tracking", "drawing"
_IMPORT = re.compile(r'^import \{([^}]*)\} from "[./]+(?:runtime/)?kernels\.js"', re.MULTILINE)


def exports() -> dict[str, Any]:
    """Return them by their names in JavaScript."""
    sources = (path.read_text("utf-8") for path in RUNTIME.parent.rglob("*.js"))
    wanted = {name for text in sources for names in _IMPORT.findall(text) for name in re.findall(r"\w+", names)}
    found: dict[str, dict[int, Any]] = {name: {} for name in sorted(wanted - {"KERNELS"})}
    for package in _PACKAGES:
        for module in pkgutil.walk_packages([str(Path(recognizer.__path__[0], package))], f"recognizer.{package}."):
            for name, value in vars(import_module(module.name)).items():
                found.get(camel(name), {})[id(value)] = value
    found = {
        name: [v for v in values.values() if isinstance(v, Kernel) or not callable(v)] for name, values in found.items()
    }
    if unclear := [name for name, values in found.items() if len(values) != 1]:
        raise SystemExit(f"Python has not exactly one kernel or constant named {', '.join(unclear)}")
    return {name: value for name, (value,) in found.items()}


def version(exported: dict[str, Any]) -> str:
    """Return a hash of all that the .wasm is made from."""
    kernels = [name + fingerprint(value.py_func) for name, value in exported.items() if isinstance(value, Kernel)]
    compiler = Path(__file__).with_name("compiling.py").read_text("utf-8")
    return hashlib.sha256("".join([compiler, *kernels]).encode()).hexdigest()[:16]


def camel(name: str) -> str:
    return name if name.isupper() else re.sub(r"(?<=\w)_(\w)", lambda match: match[1].upper(), name)


def parts_of(annotation: Any) -> dict[str | int, Any]:
    """Return the annotations of a tuple's members, by their names or numbers; nothing for a number or an array."""
    if get_origin(annotation) is tuple:
        return dict(enumerate(get_args(annotation)))
    return (
        annotation.__annotations__ if hasattr(annotation, "_fields") and get_origin(annotation) is not Annotated else {}
    )


def leaves_of(path: str, annotation: Any) -> Iterator[tuple[str, Any]]:
    """Yield the numbers and arrays of an argument, each with the JavaScript that reaches it."""
    if not (parts := parts_of(annotation)):
        yield path, annotation
    for key, part in parts.items():
        yield from leaves_of(f"{path}[{key}]" if isinstance(key, int) else f"{path}.{camel(key)}", part)

"""What a kernel takes, by its annotations; and what its code depends on."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np


def type_of(annotation: Any) -> Any:
    """Return numba's type for a number, a tuple, a named tuple, or an array as `recognizer.arrays` annotates it."""
    if get_origin(annotation) is Annotated:
        array, dimensions, *record = get_args(annotation)
        dtype = record[0] if record else np.dtype(get_args(get_args(array)[1])[0])
        return numba.types.Array(numba.from_dtype(dtype), dimensions, "C")
    if get_origin(annotation) is tuple:
        return numba.types.Tuple([type_of(each) for each in get_args(annotation)])
    if hasattr(annotation, "_fields"):
        return numba.types.BaseTuple.from_types(list(map(type_of, annotation.__annotations__.values())), annotation)
    return numba.typeof(annotation())


def annotations_of(function: Callable[..., Any]) -> list[Any]:
    return [parameter.annotation for parameter in inspect.signature(function).parameters.values()]


def fingerprint(function: Callable[..., Any]) -> str:
    """Return a hash of the compiler, of the files of a kernel and of all that it calls, and of their constants."""
    parts = {_text_hash(path) for path in Path(__file__).parent.glob("*.py")}
    for current in function, *(each.py_func for each in kernels_called_by(function)):
        parts.add(_text_hash(Path(current.__code__.co_filename)))
        for name, value in _globals_of(current):
            if isinstance(value, np.ndarray):
                parts.add(f"{name} {(value.round(6) + 0).tolist()}")  # The last digit of a sine differs by machine.
            elif isinstance(value, int | float | tuple | np.generic | np.dtype):
                parts.add(f"{name} {value}")
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()


def kernels_called_by(function: Callable[..., Any]) -> list[Any]:
    """Return the kernels that a function calls, and those that they call, in a fixed order."""
    found: dict[Any, None] = {}
    waiting = [function]
    while waiting:
        for _, value in sorted(_globals_of(waiting.pop()), key=lambda named: named[0]):
            if getattr(value, "py_func", function) is not function and value not in found:
                found[value] = None
                waiting.append(value.py_func)
    return list(found)


def _globals_of(function: Callable[..., Any]) -> list[tuple[str, Any]]:
    """Return what a function may read from its module, and from the modules of this package that it names."""
    names = _names_in(function.__code__)
    named = [function.__globals__.get(name) for name in names]
    modules = [vars(each) for each in named if isinstance(each, ModuleType) and each.__name__.startswith("recognizer")]
    return [(name, scope[name]) for scope in (function.__globals__, *modules) for name in names & scope.keys()]


def _names_in(code: CodeType) -> set[str]:
    return {*code.co_names}.union(*(_names_in(each) for each in code.co_consts if isinstance(each, CodeType)))


@cache
def _text_hash(path: Path) -> str:
    return hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()

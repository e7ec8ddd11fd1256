"""Writing `kernels.js` and `kernels.d.ts`: a typed function for each kernel, and Python's constants."""

import inspect
import json
from typing import Annotated, Any, get_origin

import numpy as np

from recognizer.jit.kernels import Kernel
from recognizer.jit.signatures import type_of
from tools.wasm.exports import camel, leaves_of, parts_of

_HEAD = "// Written by `python -m tools.wasm`, from the Python of the same names, which has the reasons."


def bindings(exported: dict[str, Any], version: str) -> dict[str, str]:
    """Return the two files' texts by their names. The types are apart, so that no browser downloads them."""
    types: dict[str, str] = {}
    made = {"KERNELS": (f'new URL("kernels.wasm?{version}", import.meta.url)', "URL")} | {
        name: _function(name, value, types) if isinstance(value, Kernel) else _constant(value)
        for name, value in exported.items()
    }
    code = [f"export const {name} = {value};" for name, (value, _) in made.items()]
    declared = [f"export type {name} = {definition};" for name, definition in sorted(types.items())]
    declared += [f"export const {name}: {kind};" for name, (_, kind) in made.items()]
    return {
        "kernels.js": "\n".join([_HEAD, 'import { call, put, putArray } from "./wasm.js";', *code, ""]),
        "kernels.d.ts": "\n".join([_HEAD, 'import type { Tensor } from "./wasm.js";', *declared, ""]),
    }


def _constant(value: Any) -> tuple[str, str]:
    """Return its JavaScript and its type. A record's type is known by its size in bytes."""
    if isinstance(value, dict):
        return json.dumps(value), "{" + ", ".join(f"{key}: {_constant(each)[1]}" for key, each in value.items()) + "}"
    if isinstance(value, tuple | list):
        return json.dumps(value), f"{_constant(value[0])[1]}[]"
    plain = value.itemsize if isinstance(value, np.dtype) else value
    return json.dumps(plain), "string" if isinstance(value, str) else "number"


def _function(name: str, kernel: Kernel, types: dict[str, str]) -> tuple[str, str]:
    signature, steps = inspect.signature(kernel.py_func), []
    parameters = {camel(key): each.annotation for key, each in signature.parameters.items()}
    for path, annotation in (leaf for key, each in parameters.items() for leaf in leaves_of(key, each)):
        if get_origin(annotation) is Annotated:
            kind = type_of(annotation)
            size = getattr(kind.dtype, "size", None) or np.dtype(kind.dtype.name).itemsize
            steps.append(f"putArray({path}, {kind.ndim}, {size});")
        else:
            steps.append(f"put({path});")
    returned = signature.return_annotation
    results = [f"{'!!' * (leaf is bool)}r[{i}]" for i, (_, leaf) in enumerate(leaves_of("", returned))]
    result = f"[{', '.join(results)}]" if parts_of(returned) else results[0]
    steps.append(f'call("{name}");' if returned is None else f'const r = call("{name}"); return {result};')
    listed = ", ".join(f"{key}: {_type(each, types)}" for key, each in parameters.items())
    return f"({', '.join(parameters)}) => {{ {' '.join(steps)} }}", f"({listed}) => {_type(returned, types)}"


def _type(annotation: Any, types: dict[str, str]) -> str:
    """Return an annotation as TypeScript, and add the named tuples in it to `types`."""
    parts = {key: _type(part, types) for key, part in parts_of(annotation).items()}
    if get_origin(annotation) is tuple:
        return f"[{', '.join(parts.values())}]" if bool in parts_of(annotation).values() else "number[]"
    if parts:
        types[annotation.__name__] = "{" + ", ".join(f"{camel(str(key))}: {part}" for key, part in parts.items()) + "}"
        return annotation.__name__
    return {None: "void", bool: "boolean", int: "number", float: "number"}.get(annotation, "Tensor")

"""From numba's unoptimised LLVM code to a .wasm. Since kernels allocate nothing, they need no runtime."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler_lock

from recognizer.jit.compiler import in_haste, link, optimise
from recognizer.jit.instructions import array_at
from recognizer.jit.kernels import Kernel, SharedKernel

_TRIPLE = "wasm32-unknown-unknown"
# Vectors; memset as one instruction; and a NaN that becomes an integer, as on any processor, where it would trap.
_FEATURES = "+simd128,+bulk-memory,+sign-ext,+nontrapping-fptoint"
_STACK_BYTES = 4 << 20  # For `scratch`. It comes first in memory, so that an overflow traps, and spoils nothing.
# Modules and kernels that seldom run, or that are no slower for being made small.
_SELDOM = (
    *("planar", "solids", "posed", "placement", "outline", "smoothing", "focal", "paper", "occlusion", "votes"),
    *("prepare_matte", "fill_tables", "encode", "prepare", "add_roughness", "shift_between", "fill_mesh", "transfer"),
    *("naming", "shortlist", "hypotheses", "verification", "picture", "bend", "spline", "streaks", "answer", "_deal"),
    *("refit", "unproject", "extrapolate", "gather", "keep_coarse", "missing_texture", "_find_regions"),
    *("alignment", "surfaces", "geometry", "grow_best"),
)


def compiled(kernels: dict[str, Kernel], version: str) -> bytes:
    """Return a module that exports each kernel under its name, and says its version in a custom section."""
    SharedKernel.is_apart = False
    with compiler_lock.global_compiler_lock, in_haste():
        codes = {name: kernel.subroutine(kernel.declared) for name, kernel in kernels.items()}
    entries, seen = ir.Module(), set()
    for name, code in codes.items():
        with code.target_context.push_code_library(code.library):
            _add_entry(entries, name, code)
    module, others = llvm.parse_assembly(str(entries)), []
    for code in codes.values():
        if code.library not in seen:
            seen.add(code.library)
            others += code.library.modules(seen)
    link(module, others, set(kernels))
    for variable in module.global_variables:  # numba's own, which nothing reads, have a linkage that wasm lacks.
        if variable.linkage == llvm.Linkage.common:
            variable.linkage = llvm.Linkage.internal

    for function in module.functions:
        if any(f"{len(name)}{name}" in function.name for name in _SELDOM):  # That is how numba spells a name.
            function.add_function_attribute("optsize")

    # The code says nothing of a processor yet, so LLVM vectorises it for this one.
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(features=_FEATURES, opt=3, codemodel="default")
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
    # More unrolling or inlining than this adds bytes, and no speed.
    for option in "-unroll-runtime=false", "-unroll-allow-partial=false", "-inline-threshold=40":
        llvm.set_option("", option)
    optimise(module, machine)
    section = b"\x07version" + version.encode()
    return _linked(machine.emit_object(module), list(kernels)) + bytes([0, len(section)]) + section


def _add_entry(module: ir.Module, name: str, code: Any) -> None:
    """Add `status = name(slots)`. The slots are doubles: first the arguments, and afterwards the results.

    A tuple takes a slot for each member, and an array one for its address and one for each side.
    """
    context, double = code.target_context, ir.DoubleType()
    function = ir.Function(module, ir.FunctionType(cgutils.int32_t, [double.as_pointer()]), name)
    builder = ir.IRBuilder(function.append_basic_block())

    def slots() -> Iterator[Any]:
        return (builder.gep(function.args[0], [cgutils.int32_t(number)]) for number in count())

    def read(kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return context.make_tuple(builder, kind, [read(member) for member in kind])
        if isinstance(kind, types.Array):
            address, *sides = (read(types.int64) for _ in range(1 + kind.ndim))
            return array_at(context, builder, kind, builder.inttoptr(address, cgutils.voidptr_t), sides)
        return context.cast(builder, builder.load(next(given)), types.float64, kind)

    def write(kind: Any, value: Any) -> None:
        if isinstance(kind, types.BaseTuple):
            for member, part in zip(kind, cgutils.unpack_tuple(builder, value), strict=True):
                write(member, part)
        elif kind != types.none:
            builder.store(context.cast(builder, value, kind, types.float64), next(results))

    given, results = slots(), slots()
    arguments = [read(kind) for kind in code.signature.args]
    status, result = context.call_internal_no_propagate(builder, code.fndesc, code.signature, arguments)
    write(code.signature.return_type, result)
    builder.ret(builder.zext(status.is_error, cgutils.int32_t))


def _linked(code: bytes, names: list[str]) -> bytes:
    """What is left undefined, such as `sin`, is imported from JavaScript's Math."""
    if (linker := shutil.which("wasm-ld") or shutil.which("wasm-ld-19")) is None:
        raise SystemExit("LLVM's wasm-ld is needed. On Debian: sudo apt-get install lld")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernels.o").write_bytes(code)
        flags = "--no-entry", "--allow-undefined", "--strip-all", "--stack-first", "-z", f"stack-size={_STACK_BYTES}"
        exports = (f"--export={name}" for name in (*names, "__heap_base"))
        command = [linker, *flags, "--compress-relocations", *exports, "kernels.o", "-o", "kernels.wasm"]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "kernels.wasm").read_bytes()

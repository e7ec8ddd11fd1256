"""The committed kernels are those of today's Python."""

from tools.wasm.bindings import bindings
from tools.wasm.exports import RUNTIME, exports, version


def test_the_kernels_and_the_constants_are_up_to_date():
    exported, advice = exports(), "run: python -m tools.wasm"
    assert (RUNTIME / "kernels.wasm").read_bytes().endswith(version(exported).encode()), advice
    assert (RUNTIME / "kernels.js").read_text("utf-8") == bindings(exported, version(exported)), advice

"""Compile the kernels that the browser's runtime imports, into its `kernels.wasm`, `.js` and `.d.ts`."""

import gzip

from recognizer.jit.kernels import Kernel
from tools.wasm.bindings import bindings
from tools.wasm.compiling import compiled
from tools.wasm.exports import RUNTIME, exports, version

exported = exports()
kernels = {name: value for name, value in exported.items() if isinstance(value, Kernel)}
code = compiled(kernels, version(exported))
(RUNTIME / "kernels.wasm").write_bytes(code)
for name, text in bindings(exported, version(exported)).items():
    (RUNTIME / name).write_text(text, "utf-8", newline="\n")
print(f"{len(kernels)} kernels in {len(code) / 1000:.0f} KB, or {len(gzip.compress(code)) / 1000:.0f} KB under gzip.")

"""The committed kernels are those of today's Python."""

from recognizer_app.web.serving import _TYPES
from tests.chromium import require_chromium
from tests.staging import stage
from tools.wasm.bindings import bindings
from tools.wasm.exports import RUNTIME, exports, version
from tools.web.browser import open_browser


def test_the_kernels_and_the_constants_are_up_to_date():
    exported, advice = exports(), "run: python -m tools.wasm"
    assert (RUNTIME / "kernels.wasm").read_bytes().endswith(version(exported).encode()), advice
    for name, text in bindings(exported, version(exported)).items():
        assert (RUNTIME / name).read_text("utf-8") == text, advice


def test_the_kernels_load_from_a_host_that_calls_them_text(monkeypatch, coffee):
    require_chromium()
    monkeypatch.setitem(_TYPES, ".wasm", "text/plain")
    with open_browser() as browser:
        given = browser.run("async () => (await fetch('runtime/kernels.wasm')).headers.get('content-type')")
        assert given == "text/plain"
        assert len(browser.finder("Detector", [coffee])(stage("coffee").frame)) == 1

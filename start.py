"""Set up a Python environment in .venv, then show the product at work or run its tests.

python3 start.py        train on a bundled picture, track it through a generated clip, and write demo.mp4
python3 start.py test   run the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
# The system libraries that the wheels of OpenCV and Qt need on Linux, for what start.py does.
NEEDS = {"cv2": "libgl1 libglib2.0-0", "PyQt6.QtWidgets": "libegl1 libdbus-1-3 libfontconfig1 libxkbcommon0"}
# On older Macs and a Raspberry Pi, the newest release of a library often has no wheel, and would compile for an hour.
PIP_OPTIONS = "--prefer-binary", "--quiet", "--disable-pip-version-check"


def run(program: str, *arguments: str) -> None:
    if code := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(code)


def install(extra: str, modules: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what tells an older Python so.
        sys.exit("recognizer needs Python 3.11 or later.")
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ROOT / ".venv", with_pip=True)
    print("Installing into .venv ...", file=sys.stderr)
    run("python", "-m", "pip", "install", *PIP_OPTIONS, "--editable", f".{extra}")
    for module in modules:
        tried = subprocess.run([PROGRAMS / "python", "-c", f"import {module}"], capture_output=True, text=True)
        if tried.returncode:
            needed = " ".join(NEEDS[each] for each in modules)
            sys.exit(f"{tried.stderr.splitlines()[-1]}\nOn Debian or Ubuntu, run: sudo apt-get install {needed}")


def main() -> None:
    if sys.argv[1:2] == ["test"]:
        install("[test]", list(NEEDS))
        run("python", "-m", "pytest", "--numprocesses", "auto", *sys.argv[2:])
    elif len(sys.argv) == 1:
        install("", ["cv2"])
        run("recognizer-train", "assets/coffee.jpg", "--width", "16cm", "-o", "coffee.ferns")
        run("recognizer-track", "coffee.ferns", "--source", "demo:coffee", "--out", "demo.mp4")
        print(f"Play demo.mp4, or open the app: {(PROGRAMS / 'recognizer').relative_to(ROOT)}")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()

"""Why Qt cannot start, in a line that says what to do. This module imports nothing that could be missing."""

import ctypes
import os
import sys

# What Qt's wheels leave to the system, as {library: (Debian's package, Fedora's)}.
_QT = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_X11 = {
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
}


def import_failure(error: ImportError) -> str:
    """Return what to tell a user for whom Qt or OpenCV cannot be imported."""
    return _install_hint() or f"the app cannot start: {' '.join(str(error).split())}; reinstall it with: pip install ."


def platform_failure() -> str:
    """Return what to tell a user for whom Qt cannot open a window."""
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    if sys.platform == "linux" and not display:
        return (
            "there is no display: run it on a desktop or through ssh -X, or use recognizer-track; "
            "for a virtual screen: sudo apt install xvfb && xvfb-run recognizer"
        )
    asked = os.environ.get("QT_QPA_PLATFORM")
    settings = f"the display is {display}" + (f", and QT_QPA_PLATFORM is {asked}" if asked else "")
    return _install_hint() or f"Qt cannot open a window ({settings}): check that a desktop is running there"


def _install_hint() -> str | None:
    missing = {name: packages for name, packages in (_QT | _X11).items() if sys.platform == "linux" and _lacks(name)}
    if not missing:
        return None
    debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing.values(), strict=True))
    return (
        f"the app needs {', '.join(missing)}, which this system lacks: "
        f"sudo apt install {debian} (on Fedora: sudo dnf install {fedora})"
    )


def _lacks(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return True
    return False

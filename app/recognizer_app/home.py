"""The user's folder for what lasts from one run to the next."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    return Path(os.environ.get("RECOGNIZER_HOME") or platformdirs.user_data_dir("recognizer", appauthor=False))

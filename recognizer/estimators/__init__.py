"""The scikit-learn faces of the ferns and the online forest."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError('recognizer.estimators needs the sklearn extra: pip install ".[sklearn]"', name="sklearn")

from recognizer.estimators.ferns import FernsClassifier
from recognizer.estimators.forest import OnlineForestClassifier

__all__ = ["FernsClassifier", "OnlineForestClassifier"]

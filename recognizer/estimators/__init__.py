"""The scikit-learn faces of the ferns and the online forest."""

from recognizer.estimators.ferns import FernsClassifier

__all__ = ["FernsClassifier"]

"""The online random forest of Denil, Matheson and de Freitas, for table rows and for pixels of pictures."""

from recognizer.forest.forest import OnlineForest
from recognizer.forest.options import ForestOptions
from recognizer.forest.samples import Samples, pixel_pairs, table_rows

__all__ = ["ForestOptions", "OnlineForest", "Samples", "pixel_pairs", "table_rows"]

"""The online random forest of Denil, Matheson and de Freitas, for table rows and for pixels of pictures.

It departs from their poster in four ways:

- Each tree has its own fringe, so that trees share nothing while they learn side by side.
- A Poisson draw is cut off about three standard deviations above its mean, which gives every active leaf the same size.
- A leaf's candidates count estimation points from when all m thresholds have arrived.
- Statistics have 16 bits. A leaf that counts 65,535 points of one stream without splitting draws new candidates.
"""

from recognizer.forest.forest import OnlineForest
from recognizer.forest.options import ForestOptions
from recognizer.forest.samples import Samples, pixel_pairs, table_rows

__all__ = ["ForestOptions", "OnlineForest", "Samples", "pixel_pairs", "table_rows"]

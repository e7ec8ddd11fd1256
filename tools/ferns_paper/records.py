"""Measurements as flat rows, and their means over seeds."""

import numpy as np
from scipy import stats


class Records(list):
    def where(self, **wanted):
        return Records(row for row in self if wanted.items() <= row.items())

    def by(self, key):
        """Return the rows for each value of a key, in order of first appearance."""
        return {value: self.where(**{key: value}) for value in dict.fromkeys(row[key] for row in self)}

    def column(self, key):
        return np.array([row[key] for row in self])

    def mean(self, key):
        return float(self.column(key).mean())

    def margin(self, key):
        return margin(self.column(key))


def margin(values):
    """Return half of Student's 95% interval for the mean."""
    return float(stats.sem(values) * stats.t.ppf(0.975, len(values) - 1))

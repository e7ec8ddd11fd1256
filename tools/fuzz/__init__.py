"""Bad input for every reader: `python -m tools.fuzz`, and `python -m tools.fuzz.limits`."""

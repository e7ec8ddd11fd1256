"""The parts that measure time with one target."""

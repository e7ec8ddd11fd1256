"""Driving the browser runtime, and the vectors that it has to pass."""

"""Benchmarks, paper reproductions and the builders of bundled files. Run each with python -m tools.NAME."""

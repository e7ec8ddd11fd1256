"""Measures and pictures of the desktop app."""

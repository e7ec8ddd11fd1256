"""Builders and measures of the depth mode."""

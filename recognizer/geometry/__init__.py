"""Cameras, lenses, homographies, poses and lengths: arrays in, arrays out."""

"""The frame loop, for the commands and the app alike: play, track, draw and write."""

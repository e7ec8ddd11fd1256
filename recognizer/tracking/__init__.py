"""From a frame to sightings: detection, alignment, tracking, pose and smoothing."""

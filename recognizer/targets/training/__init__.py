"""From a picture to a model: synthetic views, keypoints, counts and compression."""

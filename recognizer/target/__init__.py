"""From a picture to a model: synthetic views, stable keypoints, training and the .ferns file."""

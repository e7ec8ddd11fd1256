"""A look inside a model: its keypoints, and what its ferns make of one."""

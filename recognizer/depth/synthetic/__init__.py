"""Rendered people to learn from: poses, BVH motion, the figure, rooms and the sensor."""

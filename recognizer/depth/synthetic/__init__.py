"""Rendered people to learn from: poses, BVH motion, the figure, rooms and the sensor.

People vary in sex, weight, height, clothes and hair. The sensor swells and frays edges, smooths, adds noise and steps,
and leaves holes. In training, each frame and its mirror image give up to 50 pixels a part, and the frames show:

46%  One person, mostly whole, 1.6 to 4.2 m from a camera that is 0.5 to 2.3 m high, and turned up to 100 degrees away.
40%  People from 0.5 to 4.5 m: cut by the frame, behind desks, in profile or from behind, touching furniture or others.
14%  Furniture alone.
"""

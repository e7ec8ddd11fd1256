import numpy as np

from recognizer.depth.synthetic.everyday import _Stage
from recognizer.depth.synthetic.meshes import rasterise
from recognizer.depth.synthetic.sensor import degrade
from recognizer.depth.synthetic.view import View
from tools.depth.accuracy import SMALL_KINECT


def staged(people, distance_m, height_m=1.0, things=(), camera=SMALL_KINECT):
    """Render people, each given as (pose, x, z, heading), in a room, from a level camera."""
    stage, view, rng = _Stage(list(things)), View.of(distance_m, height_m, 0), np.random.default_rng(3)
    for person in people:
        stage.add_person(*person, rng)
    depth, labels = rasterise([mesh.moved(view.rotation, view.translation) for mesh in stage.meshes], camera)
    depth = np.where(depth > 0, depth, view.room(camera, behind_m=1.3, beside_m=2.5))
    return stage.frame(*degrade(depth, labels, distance_m / camera.fx, rng), view, camera)

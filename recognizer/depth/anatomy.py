"""The names of the body's parts and joints. Left and right are the person's own."""

import numpy as np

_SIDES = ("left", "right")
_SIDED_PARTS = ("shoulder", "elbow", "forearm", "hand", "hip", "knee", "shin", "foot")

# A label is an index into this tuple: 0, then the 19 parts.
PARTS = ("background", "head", "neck", "torso", *(f"{side}_{part}" for side in _SIDES for part in _SIDED_PARTS))
UNLABELLED = 255  # In a label picture: a pixel that teaches nothing.

# Each joint lies inside the part of the same name.
JOINTS = tuple(part for part in PARTS[1:] if not part.endswith(("forearm", "shin")))

_LIMBS = (("shoulder", "elbow"), ("elbow", "hand"), ("hip", "knee"), ("knee", "foot"))
# The lines of a stick figure, as pairs of joints.
BONES = (
    ("neck", "head"),
    ("torso", "neck"),
    *((centre, f"{side}_{end}") for side in _SIDES for centre, end in (("neck", "shoulder"), ("torso", "hip"))),
    *((f"{side}_{start}", f"{side}_{end}") for side in _SIDES for start, end in _LIMBS),
)


def other_side(name: str) -> str:
    """Return the name that a mirror gives to a part, joint or bone."""
    return name.replace("left", "right") if name.startswith("left") else name.replace("right", "left")


MIRRORED_PARTS = np.array([PARTS.index(other_side(part)) for part in PARTS], np.uint8)
MIRRORED_JOINTS = np.array([JOINTS.index(other_side(joint)) for joint in JOINTS])

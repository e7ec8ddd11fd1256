"""Calibration files: reading those of OpenCV, ROS, Kalibr, MATLAB and NumPy, and writing one that OpenCV reads."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from recognizer.errors import InputError
from recognizer.io.camera_fields import MAX_BYTES, Fields, flag, named, numbers, parse, plain
from recognizer.io.files import PathLike, atomic_output, open_input
from recognizer.io.kinds import other_kind
from recognizer.io.marks import BLANK_SEAL, seal

VERSION = 1
MAX_OFF_CENTRE = 0.1  # Of a side. Principal points lie nearer to the centre than this, unless the frame is cropped.

# What the common tools and tutorials call each field. NumPy numbers the arrays that it is given without names.
_MATRIX = (
    *("cameramatrix", "intrinsicmatrix", "intrinsics", "mtx", "k", "cammatrix", "cammtx", "cameramtx", "cammat"),
    *("cameraintrinsics", "intrinsic", "matrix", "arr0"),
)
_DISTORTION = (
    *("distortioncoefficients", "distortioncoeffs", "distcoefficients", "distcoeffs", "distcoeff", "distcoefs"),
    *("distortion", "dist", "d", "distcoef", "distortioncoeff", "distortioncoefficient", "cameradistortion", "arr1"),
)
_WIDTH, _HEIGHT = ("imagewidth", "width", "imgwidth", "w"), ("imageheight", "height", "imgheight", "h")
_SIZE = ("cameraresolution", "resolution")  # Width first.
_SHAPE = (
    "imagesize",
    "imgsize",
    "framesize",
    "imageshape",
    "imgshape",
    "dim",
)  # MATLAB and NumPy put the height first.
_MODEL = ("cameramodel", "distortionmodel", "lensmodel", "projectionmodel", "modeltype", "distortiontype")
_MODEL_OR_PRODUCT = ("model", "cameratype", "type", "lens")  # Here an unknown word is as likely the camera's make.
_OUR_MODELS = re.compile(
    "(pinhole|perspective)?"
    "(none|standard|plumbbob|radtan|radialtangential|rational(polynomial)?|brown(conrady)?|(full)?opencv)?"
)
_OTHER_MODELS = re.compile("fisheye|equidistant|kannala|omni|doublesphere|^(equi|mei|ds|eucm|fov)$")


class Stored(NamedTuple):
    """What a calibration file holds."""

    matrix: tuple[float, ...]  # Nine values, row by row.
    distortion: tuple[float, ...]
    size: tuple[int, int] | None  # Width and height. Many scripts do not save them.
    guessed: bool


def read(path: PathLike) -> Stored:
    """Read a calibration in YAML, XML, JSON or .npz, whatever its extension, or raise InputError."""
    if other := other_kind(path, "calibration", "array", "archive"):
        raise InputError(f"{path}: {other}")
    with open_input(path, MAX_BYTES) as file:
        try:
            fields = parse(file)
            stored = _interpret(_first_camera(fields))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    if doubt := _doubt(fields, stored):
        warnings.warn(f"{path}: {doubt}", UserWarning, stacklevel=3)
    return stored


def write(path: PathLike, stored: Stored) -> None:
    """Write a calibration atomically, under the field names that OpenCV's samples and ROS share."""
    suffix = Path(path).suffix.lower()
    # In memory, because OpenCV cannot open every path, and does not report a full disk.
    storage = cv2.FileStorage(
        suffix if suffix in (".xml", ".json") else ".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY
    )
    storage.write("recognizer_calibration_version", VERSION)
    storage.write("checksum", BLANK_SEAL)
    if stored.size is not None:
        storage.write("image_width", stored.size[0])
        storage.write("image_height", stored.size[1])
    storage.write("camera_matrix", np.reshape(stored.matrix, (3, 3)))
    storage.write("distortion_model", "plumb_bob" if len(stored.distortion) <= 5 else "rational_polynomial")
    storage.write("distortion_coefficients", np.array([stored.distortion or (0.0,) * 5]))
    storage.write("guessed", int(stored.guessed))
    with atomic_output(path) as scratch:
        scratch.write_bytes(storage.releaseAndGetString().encode())
        seal(scratch, "calibration")


def off_centre(point_xy: Sequence[float], size: Sequence[float]) -> float:
    """Return how far a point lies from a frame's centre, as a share of the side along which that is most."""
    return max(abs((at + 0.5) / max(side, 1) - 0.5) for at, side in zip(point_xy, size, strict=True))


def _first_camera(fields: Fields) -> Fields:
    """Kalibr lists the cameras of a rig as cam0, cam1 and so on."""
    return named(first.items()) if isinstance(first := fields.get("cam0"), dict) else fields


def _doubt(fields: Fields, stored: Stored) -> str | None:
    if "cam0" in fields and "cam1" in fields:
        return "of its several cameras, cam0 is used"
    if len(stored.distortion) == 4 and any(stored.distortion[2:]) and _first_camera(fields).keys().isdisjoint(_MODEL):
        return "it names no lens model, so its 4 coefficients are taken as k1, k2, p1, p2: wrong for a fisheye"
    return None


def _interpret(fields: Fields) -> Stored:
    version = numbers(fields, ("recognizercalibrationversion",), "version")
    if version not in (None, (VERSION,)):
        raise InputError("the calibration was written by a newer version of recognizer: upgrade to read it")
    _check_lens_model(fields)
    from_matlab = "radialdistortion" in fields and not fields.keys().isdisjoint(("k", "intrinsicmatrix"))
    matrix = _checked(_matlab_matrix(fields) if from_matlab else _matrix(fields))
    distortion = _matlab_distortion(fields) if from_matlab else _distortion(fields)
    return Stored(matrix, distortion, _size(fields, (matrix[2], matrix[5])), flag(fields, "guessed"))


def _check_lens_model(fields: Fields) -> None:
    """Refuse models whose coefficients look like ours, and mean something else."""
    models = [fields[name] for name in _MODEL if name in fields]
    labels = (fields.get(name) for name in _MODEL_OR_PRODUCT)
    models += [label for label in labels if isinstance(label, str) and _OTHER_MODELS.search(plain(label))]
    if any(flag(fields, name) for name in ("fisheyemodel", "fisheye", "isfisheye", "usefisheye")):
        models.append("fisheye")
    if "mappingcoefficients" in fields:  # MATLAB's fisheye.
        models.append("fisheye")
    if "xi" in fields:
        models.append("omnidirectional")
    for model in models:
        if not isinstance(model, str):
            raise InputError("the lens model must be a name, such as plumb_bob")
        if not _OUR_MODELS.fullmatch(plain(model)):
            raise InputError(
                f"the lens model {model.strip()[:40]!r} is not supported: use plumb_bob or rational_polynomial"
            )


def _matrix(fields: Fields) -> tuple[float, ...]:
    matrix = numbers(fields, _MATRIX, "camera matrix")
    if matrix is None:
        raise InputError("not a calibration: it has no camera_matrix")
    if len(matrix) == 4 and "intrinsics" in fields:  # As Kalibr has it.
        fx, fy, cx, cy = matrix
        return fx, 0, cx, 0, fy, cy, 0, 0, 1
    if len(matrix) != 9:
        raise InputError(f"the camera matrix must have 9 numbers, got {len(matrix)}")
    return matrix


def _matlab_matrix(fields: Fields) -> tuple[float, ...]:
    """MATLAB counts pixels from 1, and its IntrinsicMatrix is the transpose of its K."""
    matrix = np.reshape(_matrix(fields), (3, 3)).astype(float)
    matrix = matrix.T if matrix[2, :2].any() else matrix
    matrix[:2, 2] -= 1
    return tuple(matrix.ravel().tolist())


def _checked(matrix: tuple[float, ...]) -> tuple[float, ...]:
    if (matrix[3], *matrix[6:]) != (0, 0, 0, 1):
        raise InputError("the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]: is it transposed?")
    if abs(matrix[1]) > 1e-3 * abs(matrix[0]):  # Less than this moves no point by more than a fraction of a pixel.
        raise InputError(f"a camera matrix with skew ({matrix[1]:g}) is not supported")
    return matrix


def _distortion(fields: Fields) -> tuple[float, ...]:
    distortion = numbers(fields, _DISTORTION, "distortion")
    if distortion is None and any(re.search("dist|coef|^k1$|^kc$", name) for name in fields):
        raise InputError("it speaks of lens distortion, but has no distortion_coefficients")
    return distortion or ()


def _matlab_distortion(fields: Fields) -> tuple[float, ...]:
    radial = numbers(fields, ("radialdistortion",), "radial distortion") or ()
    tangential = numbers(fields, ("tangentialdistortion",), "tangential distortion") or (0.0, 0.0)
    if len(radial) not in (2, 3, 6) or len(tangential) != 2:
        raise InputError("the radial distortion must have 2, 3 or 6 coefficients, and the tangential 2")
    return *radial[:2], *tangential, *(radial[2:] or (0.0,))


def _size(fields: Fields, principal_xy: tuple[float, float]) -> tuple[int, int] | None:
    width, height = numbers(fields, _WIDTH, "image width"), numbers(fields, _HEIGHT, "image height")
    size = width + height if width and height else numbers(fields, _SIZE, "image size") or _shape(fields, principal_xy)
    if not size:
        if width or height:
            raise InputError("it gives only one side of the image: add image_width and image_height")
        return None
    if len(size) != 2 or not all(side.is_integer() for side in size):
        raise InputError("the image's width and height must be two whole numbers")
    return int(size[0]), int(size[1])


def _shape(fields: Fields, principal_xy: tuple[float, float]) -> tuple[float, ...] | None:
    """Return a size that tools write in either order. The right one has the principal point near its centre."""
    shape = numbers(fields, _SHAPE, "image size")
    if shape and len(shape) == 3:  # Rows, columns and channels.
        return shape[1], shape[0]
    if shape and len(shape) == 2:
        return shape[::-1] if off_centre(principal_xy, shape[::-1]) < off_centre(principal_xy, shape) else shape
    return shape

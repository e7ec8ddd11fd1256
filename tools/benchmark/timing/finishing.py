"""The wall time and the quality of a finished 720p video with a film, as `recognizer-track` of a checkout makes it.

Each function works in a `folder`, where it leaves the film, and each checkout's model, kernels and results.
"""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np

VIDEO = "planar/videos/pot_map"
FILM_SIZE, FILM_FRAMES, FILM_FPS = (1280, 720), 120, 30
_FILM_PICTURE = Path(__file__).parents[3] / "assets/chelsea.jpg"
_TRAIN = "from recognizer_app.cli.train import main; main()"
_TRACK = "from recognizer_app.cli.track import main; main()"
# The pictures that the command gives its recorder are kept without loss, and even without a change of colour space.
_TRACK_LOSSLESSLY = f"""
import av, recognizer.sources
with av.open("lossless.mkv", "w") as container:
    stream = container.add_stream("libx264rgb", 30, dict(qp="0", preset="ultrafast"), pix_fmt="bgr24")
    def write(recorder, image, *_, **__):
        if not stream.codec_context.is_open:
            stream.height, stream.width = image.shape[:2]
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
    recognizer.sources.Recorder.write = write
    try:
        {_TRACK}
    finally:
        container.mux(stream.encode(None))
"""
_EXACT = 0x42002  # libswscale's bilinear, accurate_rnd and full_chroma_int.


def seconds(checkout: Path, data: Path, folder: Path) -> float:
    """Return the wall time of one run, start-up included. The first call for a checkout runs once more, to compile."""
    _prepare(checkout, data, folder)
    start = time.perf_counter()
    _track(checkout, data, folder, _TRACK, "out.mp4")
    return time.perf_counter() - start


def result(checkout: Path, data: Path, folder: Path) -> Path:
    """Return the finished video, for its size."""
    _prepare(checkout, data, folder)
    return _place(checkout, folder) / "out.mp4"


def psnr(checkout: Path, data: Path, folder: Path) -> float:
    """Return the PSNR in dB, over all BGR pixels, of the finished video against the same run written losslessly."""
    finished = result(checkout, data, folder)
    _track(checkout, data, folder, _TRACK_LOSSLESSLY, "unused.mp4")
    lossless = finished.with_name("lossless.mkv")
    with av.open(finished) as ours, av.open(lossless) as truth:
        errors = [
            cv2.norm(_bgr(got), wanted.to_ndarray(format="bgr24"), cv2.NORM_L2SQR) / (3 * got.width * got.height)
            for got, wanted in zip(ours.decode(video=0), truth.decode(video=0), strict=True)
        ]
    lossless.unlink()
    return float(10 * np.log10(255**2 / np.mean(errors)))


def _bgr(frame: av.VideoFrame) -> np.ndarray:
    """PyAV 15 heeds a frame's matrix only if another is asked for."""
    return frame.to_ndarray(format="bgr24", interpolation=_EXACT, dst_colorspace="FCC", src_color_range="MPEG")


def _place(checkout: Path, folder: Path) -> Path:
    return folder.resolve() / hashlib.sha256(os.fsencode(checkout.resolve())).hexdigest()[:8]


def _prepare(checkout: Path, data: Path, folder: Path) -> None:
    place = _place(checkout, folder)
    if (place / "out.mp4").exists():
        return
    place.mkdir(parents=True, exist_ok=True)
    if not (film := folder / "film.mp4").exists():
        _write_film(film)
    _python(checkout, folder, _TRAIN, data.resolve() / VIDEO / "target.png", "-o", "model.ferns")
    _track(checkout, data, folder, _TRACK, "out.mp4")


def _track(checkout: Path, data: Path, folder: Path, code: str, out: str) -> None:
    source, film = data.resolve() / VIDEO / "video.mp4", folder.resolve() / "film.mp4"
    _python(checkout, folder, code, "model.ferns", "--source", source, "--overlay", film, "-o", out)


def _python(checkout: Path, folder: Path, code: str, *arguments: object) -> None:
    place, paths = _place(checkout, folder), [str(checkout.resolve()), str(checkout.resolve() / "app")]
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "NUMBA_CACHE_DIR": str(place / "kernels")}
    words = [sys.executable, "-c", code, *map(str, arguments)]
    subprocess.run(words, env=settings, cwd=place, check=True, stdout=subprocess.DEVNULL)


def _write_film(path: Path) -> None:
    """Write a photograph that turns and grows."""
    picture, centre = cv2.resize(cv2.imread(str(_FILM_PICTURE)), FILM_SIZE), tuple(side / 2 for side in FILM_SIZE)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FILM_FPS, {"preset": "veryfast"})
        stream.width, stream.height = FILM_SIZE
        for index in range(FILM_FRAMES):
            motion = cv2.getRotationMatrix2D(centre, index / 4, 1 + index / FILM_FRAMES / 2)
            image = cv2.warpAffine(picture, motion, FILM_SIZE, borderMode=cv2.BORDER_REFLECT)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))

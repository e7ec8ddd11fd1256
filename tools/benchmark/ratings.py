"""Whether ratings rank pictures as their hit rates in generated scenes do, with a plot."""

import numpy as np
import skimage.data
from scipy.stats import spearmanr

import recognizer
from tools.benchmark.bench import SCENES, Bench, hit_rate

POOR_PICTURES = ("brick", "rocket", "moon", "clock", "cell", "retina", "checkerboard", "text", "grass", "logo")
# Most pictures are found in nearly all of the usual scenes, which therefore cannot rank them.
HARD_SCENES = ({"tilt_degrees": 75}, {"width_px": 70}, {"covered": 0.6}, {"width_px": 150, "tilt_degrees": 60})


def run(bench: Bench) -> None:
    samples = [np.atleast_3d(getattr(skimage.data, name)()) for name in POOR_PICTURES]
    pictures = [np.ascontiguousarray(np.broadcast_to(p[..., 2::-1], (*p.shape[:2], 3))) for p in samples]
    pictures += bench.negatives[::2]
    bench = Bench(bench.data, bench.cache / "ratings", plots=bench.plots)
    bench.negatives = bench.negatives[1::2]  # No picture is its own background.
    points = []
    for picture in pictures:
        try:
            model = recognizer.train(picture)
        except recognizer.InputError:
            continue
        shots = (shot for how in (*SCENES.values(), *HARD_SCENES) for shot in bench.scenes(picture, 12, **how))
        points.append((recognizer.rate(model).score, hit_rate(model, picture, shots)))
    scores, hit_rates = np.array(points).T
    correlation = spearmanr(scores, hit_rates).statistic
    print(f"Spearman's rank correlation of rating and hit rate is {correlation:.2f}, over {len(points)} pictures.")
    print(f"{len(pictures) - len(points)} more were refused as too plain.\n")

    (axes,), save = bench.plot("ratings")
    axes.plot(scores, hit_rates, "o", alpha=0.7)
    axes.set(xlabel="Rating", ylabel="Hit rate in generated scenes", xlim=(-2, 102), ylim=(-0.02, 1.02))
    save()

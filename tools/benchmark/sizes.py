"""Hit rate against file size, for generative and discriminative training, with a plot."""

import numpy as np

import recognizer
from tools.benchmark.bench import SCENES, Bench, hit_rate, picture_of, print_table

SIZES_KB = (50, 98, 180, 360, 720)
TRAININGS = ("generative", "discriminative")


def run(bench: Bench) -> None:
    rates = np.zeros((len(SIZES_KB), len(TRAININGS), len(SCENES)))
    for target in bench.scene_targets:
        picture = picture_of(target)
        scenes = [list(bench.scenes(picture, 12, **how)) for how in SCENES.values()]
        for column, name in enumerate(TRAININGS):
            training = recognizer.Training(target, recognizer.TrainingOptions(training=name))
            for row, size_kb in enumerate(SIZES_KB):
                model = training.model(size_kb=size_kb)
                rates[row, column] += [hit_rate(model, picture, shots) / len(bench.scene_targets) for shots in scenes]
    rows = (
        [size, *(f"{mean:.3f}" for mean in row.mean(axis=1)), *row[0]]
        for size, row in zip(SIZES_KB, rates, strict=True)
    )
    print_table(["File, KB", *(f"All scenes, {name}" for name in TRAININGS), *SCENES], rows)

    (left, right), save = bench.plot("sizes", columns=2)
    left.plot(SIZES_KB, rates[:, 0], "o-", label=list(SCENES))
    right.plot(SIZES_KB, rates.mean(axis=2), "o-", label=TRAININGS)
    for axes, title in ((left, "Generative, by kind of scene"), (right, "All scenes")):
        axes.set(title=title, xlabel="File size, KB", ylabel="Hit rate", xscale="log")
        axes.set_xticks(SIZES_KB, map(str, SIZES_KB))
        axes.minorticks_off()
        axes.legend()
    save()

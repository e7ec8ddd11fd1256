from recognizer import TrainingOptions
from recognizer_app.gui.state.queue import KEPT_TRAININGS


def test_the_selected_target_keeps_its_size_plot_as_the_queue_advances(launch, seeded, until, coffee):
    window = launch()
    window.targets.configure(training=TrainingOptions(keypoints=60, views=20))
    parts = [coffee.picture[:160, 20 * i :][:, :200].copy() for i in range(KEPT_TRAININGS + 6)]
    window.trainer.train_all((f"Part {i}", part, 1) for i, part in enumerate(parts))

    until(lambda: not window.trainer.jobs)

    target, plot = window.train.target, window.train.report.plot
    assert target.entry.name == "Part 0"
    assert window.trainer.sizes_for(target) is not None
    until(lambda: plot.isVisible() and plot.points)
    before = target.entry.key
    plot.picked.emit(plot.points[-1].lambda_)
    until(lambda: target.entry.key != before or window.banner.errors)
    assert not window.banner.errors

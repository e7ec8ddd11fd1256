import recognizer
from recognizer.drawing.printing import PAPERS
from recognizer.targets.training.options import PRESETS
from recognizer.tracking.smoothing import SMOOTHING_PRESETS
from recognizer_app import aliases
from recognizer_app.gui.state.store import bundled_entries


def test_the_app_offers_the_choices_that_the_library_has():
    offered = aliases.PAPERS, aliases.PRESETS, aliases.SMOOTHING_PRESETS
    assert offered == (PAPERS, tuple(PRESETS), tuple(SMOOTHING_PRESETS))


def test_the_app_knows_the_bundled_targets_widths():
    assert all(entry.width_m == recognizer.load(entry.key).width_m for entry in bundled_entries())

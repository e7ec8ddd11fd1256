from PyQt6.QtWidgets import QWidget

from recognizer_app.gui.kit.banner import Banner


def test_errors_wait_their_turn_outlast_news_and_go_when_resolved(qtbot):
    qtbot.addWidget(parent := QWidget())
    banner = Banner(parent)
    for text, topic in ("first", None), ("second", "disk"), ("third", None), ("first", None), ("fourth", "disk"):
        banner.error(text, topic)
    banner.news("Saved.")
    banner.drop_news()
    assert (banner.text.text(), banner.errors) == ("first", ["first", "fourth", "third"])

    banner.resolve("disk", "never raised")
    banner.dismiss.trigger()
    assert banner.text.text() == "third"
    banner.resolve("third")
    assert banner.isHidden()


def test_a_services_error_goes_once_the_same_call_succeeds(seeded, launch, until, video, tmp_path):
    window = launch(source=tmp_path / "missing.mp4")
    until(lambda: window.banner.errors)
    window.targets.configure(mirror=True)
    window.live.open(str(tmp_path / "absent.mp4"))
    until(lambda: len(window.banner.errors) == 2)
    assert "missing.mp4" in window.banner.text.text()

    window.live.open(str(video))
    until(lambda: window.live.view)
    assert window.banner.errors == []

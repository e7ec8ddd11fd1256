from tests.staging import FIXTURES


def test_solids_are_listed_rated_and_printed_and_keep_their_sizes(seeded, launch, until, user, tmp_path):
    window = launch()
    window.context.intake.add_paths([str(FIXTURES / "targets" / "version-2.targets")])
    window.context.intake.add_paths([str(FIXTURES / "ferns" / "version-3-cup.ferns"), "box"])
    until(lambda: len(window.targets.all) == 5)
    targets, commands = {target.entry.name: target for target in window.targets.all}, window.sidebar.commands
    assert {name for name, target in targets.items() if target.entry.solid} == {"can", "cup", "box"}

    for name in "can", "cup", "box":
        window.targets.chosen.emit([target := targets[name]])
        assert (commands.set_width.isEnabled(), window.targets.store.picture_path(target.entry)) == (False, None)
        user.path = tmp_path / f"{name}.pdf"
        commands.print.trigger()
        until(lambda name=name: f"{name}.pdf. Printed at 100%, it fits its shape" in window.banner.text.text())
        until(lambda target=target: target.entry.score)
    assert [target.problem for target in targets.values()] == [""] * 5
    assert len(window.context.previews.shelf.collection(window.targets.tracked())) == 5

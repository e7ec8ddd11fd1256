"""What is fetched when, a slow network, missing files, and no network at all."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Layer, Target
from tests.chromium import needs_three
from tests.staging import QUICK, clutter, stage
from tests.web.page.visitor import CYAN, Shot, painted, pair
from tests.web.props import compressed_solid, film, guide, still

STORED = "'stored' in document.body.dataset"
KEYS = """(async () => (await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys())))
  .flat().map(({ url }) => new URL(url).pathname.slice(1)))()"""
PRINTS = "coffee", "astronaut", "chelsea", "hubble", "tissue"


def museum(visitor, tmp_path, count=20):
    """Each has a picture of its own. Those after the first five are trained on nothing that a test shows."""
    rng, targets = np.random.default_rng(0), []
    for n in range(count):
        model = PRINTS[n] if n < len(PRINTS) else str(tmp_path / f"{n}.ferns")
        if n >= len(PRINTS):
            noise = cv2.resize(rng.integers(0, 255, (24, 32, 3), np.uint8), (480, 360), interpolation=cv2.INTER_CUBIC)
            recognizer.train(noise, replace(QUICK, views=20), name=f"{n}").save(model)
        targets.append(Target(model=model, layers=[Layer(file=still(tmp_path / f"picture-{n}.png"))]))
    visitor.publish(models=targets)


def test_a_slow_download_shows_its_progress_and_a_late_film_says_so(visitor, tmp_path):
    visitor.publish(film(tmp_path / "a.mp4"), models=["coffee", "astronaut"])
    visitor.host.hold("targets/astronaut.ferns")
    visitor.start((shot := Shot()).frame)
    visitor.reads("Loading…")
    visitor.until("$('#progress').value > 0.2 && $('#progress').value < 1 && $('#progress').offsetWidth")
    assert "JavaScript" not in visitor.run("document.body.innerText")
    visitor.host.hold("overlays/a.mp4")
    visitor.host.release("targets/astronaut.ferns")
    visitor.reads("The film is on its way", "#note")
    visitor.host.release()
    visitor.sees(shot.outline())
    visitor.until("$('#progress').hidden && !$('#note').textContent")


def test_one_missing_file_costs_one_target_and_is_tried_again(visitor, tmp_path):
    files = {"coffee": still(tmp_path / "a.png"), "astronaut": film(tmp_path / "b.mp4"), "chelsea": tmp_path / "a.png"}
    visitor.publish(models=[Target(model=name, layers=[Layer(file=file)]) for name, file in files.items()])
    (visitor.site / "targets" / "chelsea.ferns").unlink()
    (visitor.site / "overlays").rename(visitor.site / "away")
    visitor.open()
    visitor.reads("Some of the pictures could not be loaded", "#note")
    assert visitor.run("$('#hint').children.length") == 2
    visitor.aim(clutter())
    visitor.click("#start")
    for frame in pair(astronaut=False), pair(coffee=False):
        visitor.aim(frame)
        visitor.reads("Part of this could not be loaded", "#note")
        visitor.look_away()
    (visitor.site / "away").rename(visitor.site / "overlays")
    visitor.aim(pair())
    visitor.screen_until(lambda shot: painted(shot)[240, [170, 470]].all())


@pytest.mark.parametrize(
    ("name", "words"), [("targets/coffee.ferns", ": the file is truncated or damaged"), ("site.json", " is missing")]
)
def test_a_site_that_cannot_work_names_the_file(visitor, name, words):
    visitor.publish()
    (visitor.site / name).write_bytes(b"PK" + bytes(99))
    visitor.open()
    visitor.reads("The page could not be loaded")
    visitor.reads(name + words, "#note")


def test_a_small_site_fetches_its_content_once_and_nothing_from_elsewhere(visitor, tmp_path):
    visitor.publish(still(tmp_path / "a.png"), film(tmp_path / "b.mp4"))
    visitor.open()
    visitor.until(STORED)
    visitor.aim((shot := Shot()).frame)
    visitor.click("#start")
    visitor.sees(shot.outline())
    content = [name for name in visitor.host.asked if name.endswith((".ferns", ".webp", ".mp4"))]
    assert sorted(content) == ["overlays/a.webp", "overlays/b.mp4", "targets/coffee.ferns"]
    fetched = visitor.run("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert all(address.startswith(visitor.host.server.url) and "solids" not in address for address in fetched)


@needs_three
def test_a_small_site_works_with_no_network(anyone, tmp_path):
    files = still(tmp_path / "a.png"), film(tmp_path / "b.mp4"), compressed_solid(tmp_path / "c.glb", "draco")
    anyone.publish(*(Layer(file=file, box=(n / 3, 0, 1 / 3, 1)) for n, file in enumerate(files)))
    anyone.open()
    anyone.until(STORED)
    anyone.run("navigator.serviceWorker.ready.then(() => null)")
    anyone.engine.open("about:blank")
    anyone.host.unplug()
    anyone.start((shot := Shot(width_px=400)).frame, query="?from=poster")
    anyone.sees(shot.outline(0, 0, 2 / 3, 1), shot.outline(0.7, 0.3, 0.8 / 3, 0.4))


def test_a_small_site_works_on_a_network_that_never_answers(visitor, tmp_path):
    visitor.publish(still(tmp_path / "a.png"))
    visitor.open()
    visitor.until(STORED)
    visitor.run("navigator.serviceWorker.ready.then(() => null)")
    visitor.engine.open("about:blank")
    for name in set(visitor.host.asked):
        visitor.host.hold(name)
    visitor.start((shot := Shot()).frame)
    visitor.sees(shot.outline())
    visitor.host.release()
    visitor.publish(title="New")
    visitor.engine.open("about:blank")
    visitor.open()
    visitor.reads("New", "h1")


def test_a_site_is_still_stored_after_one_late_guide_has_given_way_to_another(visitor, tmp_path):
    targets = [Target(model=name, sound=guide(tmp_path / f"{name}.wav")) for name in PRINTS[:2]]
    visitor.publish(models=targets)
    for name in PRINTS[:2]:
        visitor.host.hold(f"overlays/{name}.m4a")
    visitor.start(pair(astronaut=False))
    visitor.until("$('audio').src.endsWith('coffee.m4a')")
    visitor.aim(pair())
    visitor.until("$('audio').src.endsWith('astronaut.m4a')")
    visitor.host.release()
    visitor.until(STORED)


def test_the_hosts_own_service_worker_is_left_in_place(visitor):
    visitor.publish()
    (visitor.site / "own.js").write_text("")
    (visitor.site / "own.html").write_text("<title>The host's own page</title>")
    visitor.engine.open(visitor.host.server.url + "own.html")
    visitor.run("navigator.serviceWorker.register('own.js').then(() => navigator.serviceWorker.ready).then(() => null)")
    script = visitor.run("""(async () => {
      const { Offline } = await import("./page/content/offline.js");
      await new Offline().keep({ targets: [] }, Promise.resolve());
      const { installing, waiting, active } = await navigator.serviceWorker.getRegistration();
      return (installing ?? waiting ?? active).scriptURL;
    })()""")
    assert script.endswith("/own.js")


def test_the_next_visit_gets_the_next_export_and_the_old_one_is_not_kept(visitor, tmp_path):
    visitor.publish(still(tmp_path / "a.png"), still(tmp_path / "old.png"))
    visitor.open()
    visitor.until(STORED)
    assert "overlays/old.webp" in visitor.run(KEYS)
    cv2.imwrite(str(tmp_path / "a.png"), np.full((9, 9, 3), CYAN, np.uint8))
    visitor.publish(tmp_path / "a.png", title="New")
    visitor.engine.open("about:blank")
    visitor.start((shot := Shot()).frame)
    visitor.sees(shot.outline(), colour=CYAN)
    visitor.until(f"{STORED} && navigator.serviceWorker.controller && document.title === 'New'")
    assert [name for name in visitor.run(KEYS) if name.startswith("overlays")] == ["overlays/a.webp"]


def test_a_museum_of_twenty_starts_within_a_megabyte_and_fetches_content_when_it_is_found(visitor, tmp_path):
    museum(visitor, tmp_path)
    visitor.start(np.full((480, 640, 3), 128, np.uint8))
    visitor.until("document.body.dataset.state === 'searching' && $('#status').textContent.startsWith('Point')")
    downloaded = sum((visitor.site / name).stat().st_size for name in visitor.host.asked)
    assert downloaded < 1_000_000
    for name in "coffee", "astronaut", "coffee":
        visitor.aim(stage(name).frame)
        visitor.until(f"heard.at(-1)?.name === '{name}'")
        visitor.screen_until(lambda shot: painted(shot)[240, 320])
        visitor.look_away()
    content = [name for name in visitor.host.asked if name.startswith("overlays")]
    assert content == ["overlays/picture-0.webp", "overlays/picture-1.webp"]
    assert visitor.run(KEYS) == []


def test_old_content_is_let_go(visitor, tmp_path):
    visitor.publish(still(tmp_path / "a.png"))
    visitor.open()
    held = visitor.run("""(async () => {
      const { Shelf } = await import("./page/content/shelf.js");
      const { Downloads } = await import("./page/content/downloads.js");
      const [downloads, files] = [new Downloads(), Array.from({ length: 9 }, (_, n) => `overlays/a.webp?${n}`)];
      const shelf = new Shelf(downloads);
      Object.defineProperty(Blob.prototype, "size", { value: 10e6 });
      for (const file of files) {
        shelf.update([{ layers: [{ kind: "picture", file }] }]);
        while (!shelf.picture(file)) await new Promise((go) => setTimeout(go, 10));
      }
      return [files.map((file) => +!!shelf.picture(file)), files.map((file) => +!!downloads.arrived(file))];
    })()""")
    assert held == [[0] * 4 + [1] * 5, [0] * 3 + [1] * 6]

"""Feed the browser runtime seeded bad models and indexes, in headless Chromium. It exits with 1 if anything is found.

A file must be refused in one line that names it, or else work when it is used; and either must be quick.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from random import Random

import recognizer
from tools.fuzz.mutations import spoil_model
from tools.web.browser import Browser, open_browser
from tools.web.vectors import FOLDER, FRAME

_MAX_CPU_MS = 2000
_INDEX = FOLDER.parent / "index" / "version-1"
_ATTEMPT = """async (address) => {
  let lost = false;
  const refuse = (error, name) => {
    const clear = error instanceof InputError && error.message.startsWith(name) && !error.message.includes("\\n");
    if (!clear) kept.unclear = error;
  };
  const onerror = (_, error) => (refuse(error, location.origin), void (lost = true));
  const opening = address.endsWith(".ferns") ? load(address).then(Array.of) : loadCollection(address, { onerror });
  const models = await opening.catch((error) => refuse(error, address));
  const [tracker, sightings] = [new Tracker(models ?? []), []];
  do sightings.push(...tracker.update(kept.frame), ...tracker.update(kept.frame));
  while (await models?.fetched?.());
  if (kept.unclear) throw kept.unclear;
  const numbers = sightings.flatMap(({ corners, pose }) => [...corners.flat(), ...(pose?.opengl_matrix ?? [])]);
  if (!numbers.every(Number.isFinite)) throw new Error("a sighting is not finite");
  return !models ? "refused" : lost ? "lost a target" : sightings.length ? "accepted and found" : "accepted";
}"""


def fuzz(browser: Browser, inputs: int, seed: int = 0) -> Counter[str]:
    """Return how often each outcome came. A failure raises an error that has its seed."""
    models = [path.read_bytes() for path in sorted(FOLDER.glob("*.ferns"))]
    return _outcomes(
        browser, f"{seed} web", inputs, lambda rng: browser.file(spoil_model(rng.choice(models), rng), "spoilt.ferns")
    )


def fuzz_index(browser: Browser, inputs: int, seed: int = 0) -> Counter[str]:
    """The same for an index, of which either itself or a target's file is spoilt."""
    files = {path.name: path.read_bytes() for path in sorted(_INDEX.iterdir())}

    def spoil(rng: Random) -> str:
        spoilt = rng.choice([*files, "index.codes"])
        for name, data in files.items():
            browser.file(spoil_model(data, rng) if name == spoilt else data, name)
        return "index.codes"

    return _outcomes(browser, f"{seed} index", inputs, spoil)


def _outcomes(browser: Browser, seed: str, inputs: int, spoil: Callable[[Random], str]) -> Counter[str]:
    frame, outcomes = browser.frame(recognizer.read_picture(FRAME)), Counter()
    browser.run("async (frame) => void (kept.frame = await frameOf(frame))", frame)
    for index in range(inputs):
        rng, before_ms = Random(f"{seed} {index}"), browser.cpu_ms()
        try:
            outcomes[browser.run(_ATTEMPT, spoil(rng))] += 1
            if (spent_ms := browser.cpu_ms() - before_ms) > _MAX_CPU_MS:
                raise TimeoutError(f"it took {spent_ms:.0f} ms")
        except Exception as error:
            error.add_note(f"Seed '{seed} {index}'")
            raise
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with open_browser() as opened:
        for label, each in ("Models", fuzz), ("Indexes", fuzz_index):
            counts = each(opened, options.inputs, options.seed).most_common()
            print(f"{label}:", ", ".join(f"{count:,} {outcome}" for outcome, count in counts))

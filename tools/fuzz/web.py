"""Feed the browser runtime's reader seeded bad models, in headless Chromium. It exits with 1 if anything is found.

A model must be refused in one line that names it, or else work when it is used; and either must be quick.
"""

import argparse
from collections import Counter
from random import Random

import recognizer
from tools.fuzz.mutations import spoil_model
from tools.web.browser import Browser, open_browser
from tools.web.vectors import FOLDER, FRAME

_MAX_CPU_MS = 2000
_ATTEMPT = """async (address) => {
  const model = await load(address).catch((error) => {
    const clear = error instanceof InputError && error.message.startsWith(address) && !error.message.includes("\\n");
    if (!clear) throw error;
  });
  if (!model) return "refused";
  const tracker = new Tracker([model]);
  const sightings = [...tracker.update(kept.frame), ...tracker.update(kept.frame)];
  const numbers = sightings.flatMap(({ corners, pose }) => [...corners.flat(), ...(pose?.opengl_matrix ?? [])]);
  if (!numbers.every(Number.isFinite)) throw new Error("a sighting is not finite");
  return sightings.length ? "accepted and found" : "accepted";
}"""


def fuzz(browser: Browser, inputs: int, seed: int = 0) -> Counter[str]:
    """Return how often each outcome came. A failure raises an error that has its seed."""
    models, outcomes = [path.read_bytes() for path in sorted(FOLDER.glob("*.ferns"))], Counter()
    browser.run(
        "async (frame) => void (kept.frame = await frameOf(frame))", browser.frame(recognizer.read_picture(FRAME))
    )
    for index in range(inputs):
        rng, before_ms = Random(f"{seed} web {index}"), browser.cpu_ms()
        try:
            outcomes[browser.run(_ATTEMPT, browser.file(spoil_model(rng.choice(models), rng), "spoilt.ferns"))] += 1
            if (spent_ms := browser.cpu_ms() - before_ms) > _MAX_CPU_MS:
                raise TimeoutError(f"it took {spent_ms:.0f} ms")
        except Exception as error:
            error.add_note(f"Seed '{seed} web {index}'")
            raise
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with open_browser() as opened:
        counts = fuzz(opened, options.inputs, options.seed)
    print(", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common()))

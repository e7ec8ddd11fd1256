"""Feed every reader seeded bad input, with numba's bounds checks on. It exits with 1 if anything is found.

An input must be refused in one line that names it, or else work when it is used. A warning counts as a failure.
"""

import argparse
import faulthandler
import os
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

# Before numba is imported. Its cache does not record whether code checks bounds, so this code has its own.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[2] / "build" / "bounds-checked")

import numpy as np

from recognizer.geometry.rigid import copy
from tools.fuzz.readers import READERS, attempt

_HANG_S = 120  # Long enough for the first input, which compiles.


def prove_bounds_checks() -> None:
    """Make one of the library's own kernels write past the end of an array."""
    try:
        copy(np.zeros(2), np.zeros(2)[:1])
    except IndexError:
        return
    sys.exit("numba's bounds checks are off")


def fuzz(name: str, inputs: int, seed: int, folder: Path) -> int:
    """Print a reader's row and the first failure of each kind, and return the number of failures."""
    used, failures, start = 0, Counter(), time.process_time()
    for index in range(inputs):
        faulthandler.dump_traceback_later(_HANG_S, exit=True)  # Unlike a signal, this ends a kernel that spins.
        try:
            used += attempt(READERS[name], folder / "input", f"{seed} {name} {index}")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            failures[kind := (type(error), place.filename, place.lineno)] += 1
            if failures[kind] == 1:
                print(f"Seed '{seed} {name} {index}':", traceback.format_exc(-3, chain=False)[-1500:], file=sys.stderr)
    faulthandler.cancel_dump_traceback_later()
    counts = f"{inputs:,} inputs, {used:,} accepted and used, {failures.total():,} failures"
    print(f"{name}: {counts}, {time.process_time() - start:.0f} s of CPU", flush=True)
    return failures.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--share", type=float, default=1, help="of the full run's inputs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    prove_bounds_checks()
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        print(f"Bounds checks are on. After a crash or a hang, its input is in {folder}.", flush=True)
        counts = {name: round(READERS[name].inputs * options.share) for name in options.readers}
        failures = sum(fuzz(name, count, options.seed, Path(folder)) for name, count in counts.items())
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()

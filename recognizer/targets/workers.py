"""Doing many long jobs on all cores, in processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from recognizer.errors import RecognizerError

Job = TypeVar("Job")
Result = TypeVar("Result")

_MAX_PROCESSES = 61  # Windows can wait for no more.


def results_of(
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int | None
) -> Generator[tuple[Job, Result]]:
    """Yield each job with its result, as they finish. Closing the iterator ends the jobs in hand at once."""
    processes = min(processes or os.cpu_count() or 1, len(jobs), _MAX_PROCESSES)
    if processes <= 1:
        yield from ((job, work(job)) for job in jobs)
        return
    context = multiprocessing.get_context("spawn")  # Forking is unsafe once there are threads.
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(processes, context, _begin, (lifeline,)) as pool:
        try:
            futures = {pool.submit(_recording, work, job): job for job in jobs}
            for future in as_completed(futures):
                result, warned = future.result()
                for warning in warned:
                    warnings.warn(warning, stacklevel=2)
                yield futures[future], result
        except BrokenProcessPool as error:
            raise RecognizerError("a training process was ended, perhaps for lack of memory; use fewer") from error
        finally:
            held.close()


def _recording(work: Callable[[Job], Result], job: Job) -> tuple[Result, list[Warning | str]]:
    """Return a job's result, and its warnings for the parent to give. Pillow's are of files that then read well."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.filterwarnings("ignore", module=r"PIL\.")
        return work(job), [each.message for each in warned]


def _begin(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when it lets go of the lifeline or is killed."""

    def watch() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

"""The processes that train: the workshop, and as many more of its kind as a queue needs to fill the cores."""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject

from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.services.addresses import WORKSHOP
from recognizer_app.services.messages import TRAININGS_IN_A_PROCESS

if TYPE_CHECKING:
    from recognizer_app.services.workshop.service import Workshop


class Trainers(QObject):
    """A job stays with its process until it is forgotten, since its counts are there. A spare process then ends."""

    happened = Signal(object)

    def __init__(self, disk: Disk, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self._disk = disk
        self._all: list[Worker[Workshop]] = []
        self._by_job: dict[str, Worker[Workshop]] = {}
        self.workshop = self._another()

    def of(self, job: str) -> "Worker[Workshop] | None":
        return self._by_job.get(job)

    def assign(self, job: str, running: Collection[str]) -> "Worker[Workshop]":
        loads = Counter(map(self._by_job.get, running))
        free = next((worker for worker in self._all if loads[worker] < TRAININGS_IN_A_PROCESS), None)
        self._by_job[job] = free or self._another()
        return self._by_job[job]

    def forget(self, job: str) -> None:
        """Stop a job, or let go of its counts."""
        if (worker := self._by_job.pop(job, None)) is not None:
            worker.call(lambda shop: shop.forget(job))

    def end_spare(self) -> None:
        for worker in set(self._all[1:]) - set(self._by_job.values()):
            self._all.remove(worker)
            self._disk.run(worker.close)  # That waits for the process.

    def close(self) -> None:
        for worker in self._all:
            worker.close()

    def _another(self) -> "Worker[Workshop]":
        worker = Worker(WORKSHOP, self)
        worker.happened.connect(self.happened)
        worker.crashed.connect(lambda: self._mourn(worker))
        self._all.append(worker)
        return worker

    def _mourn(self, worker: "Worker[Workshop]") -> None:
        self._by_job = {job: its for job, its in self._by_job.items() if its is not worker}

"""Keeps count of a sweep's batches as they finish, in whatever order and on whatever thread."""

import threading
from collections.abc import Callable, Sequence

from rfduel.sweeps.batch import Batch, BatchResult
from rfduel.sweeps.folder import SweepFolder


class Ledger:
    def __init__(
        self,
        batches: Sequence[Batch],
        folder: SweepFolder | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self.batches, self._folder, self._progress = batches, folder, progress
        kept = ((batch, folder.load_batch(batch)) for batch in batches) if folder else ()
        self.results = {batch.name: result for batch, result in kept if result is not None}
        self.total_runs = sum(batch.runs for batch in batches)
        self.finished_runs = sum(batch.runs for batch in batches if batch.name in self.results)
        self._lock = threading.Lock()

    def unfinished(self) -> list[Batch]:
        return [batch for batch in self.batches if batch.name not in self.results]

    def add(self, batch: Batch, result: BatchResult) -> None:
        with self._lock:
            if batch.name not in self.results:
                if self._folder:
                    self._folder.save_batch(batch, result)
                self.results[batch.name] = result
                self.finished_runs += batch.runs

    def show_progress(self, runs_under_way: float = 0.0) -> None:
        if self._progress:
            self._progress(min(self.finished_runs + int(runs_under_way), self.total_runs), self.total_runs)

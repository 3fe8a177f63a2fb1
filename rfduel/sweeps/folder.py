"""A sweep's folder while it is being written: its plan, its finished batches, and a lock."""

import contextlib
import fcntl
import shutil
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.core.settings import to_toml
from rfduel.folders import claim_folder, to_json, write_json
from rfduel.run_folder import versions
from rfduel.sweeps.batch import Batch, BatchResult
from rfduel.sweeps.plan import Plan
from rfduel.sweeps.results import PLAN_FILE, SUMMARY_FILE, Sweep, read_plan
from rfduel.sweeps.tables import write_tables


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._batches = path, path / "batches"

    @property
    def complete(self) -> bool:
        return (self.path / SUMMARY_FILE).exists()

    def save_batch(self, batch: Batch, result: BatchResult) -> None:
        self._batches.mkdir(exist_ok=True)
        partial = self._batches / f"{batch.name}.partial"
        partial.write_bytes(result.to_bytes())
        partial.replace(self._path_of(batch))

    def load_batch(self, batch: Batch) -> BatchResult | None:
        """None if it must be played: it is missing, or a power cut has damaged it."""
        try:
            return BatchResult.from_bytes(self._path_of(batch).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def finish(self, sweep: Sweep) -> None:
        """The summary marks the folder as complete, and until then the batches stay."""
        (self.path / "cases").mkdir(exist_ok=True)
        for index, case in enumerate(sweep.cases):
            (self.path / "cases" / f"{index}.toml").write_text(to_toml(case.scenario), encoding="utf-8")
        write_tables(sweep, self.path)
        write_json(self.path / SUMMARY_FILE, {"versions": versions(), "cases": sweep.summary})
        shutil.rmtree(self._batches)

    def _path_of(self, batch: Batch) -> Path:
        return self._batches / f"{batch.name}-{batch.runs}.msgpack"


@contextlib.contextmanager
def open_folder(plan: Plan, out: str | PathLike[str] | None) -> Iterator[SweepFolder]:
    """The folder that holds this plan already, or else a new one. No other sweep can use it meanwhile."""
    stem = f"{plan.game}-sweep"
    if out is None:
        candidates = [path for path in Path("runs").glob(f"{stem}-*") if not SweepFolder(path).complete]
    else:
        candidates = [typed_path(out)]
    path = next((path.absolute() for path in sorted(candidates) if _holds(path, plan)), None)
    if path is None:
        if out is not None and (candidates[0] / PLAN_FILE).exists():
            raise InputError(f"{out} holds another sweep, and is never overwritten; choose another --out")
        path = claim_folder(out, stem, PLAN_FILE)
        (path / PLAN_FILE).write_text(to_json(plan) + "\n", encoding="utf-8")
    with (path / PLAN_FILE).open("rb+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"this sweep is running already, in {path}") from None
        yield SweepFolder(path)


def _holds(path: Path, plan: Plan) -> bool:
    with contextlib.suppress(InputError):
        return read_plan(path) == plan
    return False

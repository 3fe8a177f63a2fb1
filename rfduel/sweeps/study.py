"""`rfduel.sweep`: plans a sweep, has its batches played, and puts them together."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rfduel.core.errors import InputError, RfduelError, RunError
from rfduel.counts import whole_number
from rfduel.scenario import ScenarioSource
from rfduel.sweeps.cluster import connect, play_on_cluster
from rfduel.sweeps.curves import pool_curves
from rfduel.sweeps.folder import open_folder
from rfduel.sweeps.ledger import Ledger
from rfduel.sweeps.local import LocalPool, worker_count
from rfduel.sweeps.plan import MAX_ROWS, Plan, make_plan
from rfduel.sweeps.results import Sweep, open_sweep


def sweep(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    runs: int,
    vary: Mapping[str, Iterable[Any]] | None = None,
    cases: Sequence[Mapping[str, Any]] = (),
    backend: str = "link",
    out: str | PathLike[str] | None = None,
    save: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    batch_runs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """Play `runs` seeds of every case, as `rfduel sweep` does. Run k has the scenario's seed + k.

    The cases are each of `cases`, a list of overrides, with each combination of the values in `vary`.
    The same call again resumes an unfinished sweep. With `save=False` nothing is written. `progress` is
    told the runs finished and the runs in all.

    >>> study = sweep("hopping", runs=100, vary={"sensor.policy": ["pol", "random"]}, save=False)
    >>> pol, random = study.cases
    >>> pol.minus(random)["throughput"].ci95[0] > 0
    True
    """
    runs, workers = whole_number("runs", runs, 1, MAX_ROWS), worker_count(workers)
    batch_runs = None if batch_runs is None else whole_number("batch_runs", batch_runs, 1, MAX_ROWS)
    if out is not None and not save:
        raise InputError("out names a folder, but save=False writes nothing")
    plan = make_plan(scenario, overrides or {}, runs, vary or {}, cases, backend.lower())
    batches = plan.batches(batch_runs)
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connect(scheduler))
        folder = stack.enter_context(open_folder(plan, out)) if save else None
        if folder and folder.complete:
            return open_sweep(folder.path)
        try:
            ledger = Ledger(batches, folder, progress)
            if client is None:
                LocalPool(ledger, workers).play()
            else:
                play_on_cluster(client, ledger)
            ledger.show_progress()
            result = _assemble(plan, ledger, folder.path if folder else None)
            if folder:
                folder.finish(result)
        except (RfduelError, OSError, KeyboardInterrupt) as error:
            failure = RunError(f"the sweep stopped: {error}") if isinstance(error, OSError) else error
            if folder:
                failure.add_note(f"The finished runs are kept in {folder.path}. The same command resumes.")
            raise failure from failure.__cause__
    return result


def _assemble(plan: Plan, ledger: Ledger, folder: Path | None) -> Sweep:
    columns, curves = [], []
    for case, batches in itertools.groupby(ledger.batches, lambda batch: batch.case):
        parts = [ledger.results.pop(batch.name) for batch in batches]
        columns.append(
            {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        )
        pooled = pool_curves(plan.cases[case].scenario, (part.moments for part in parts))
        curves.append(dict(zip(parts[0].series, pooled, strict=True)))
    return Sweep.assemble(plan, columns, curves, folder)

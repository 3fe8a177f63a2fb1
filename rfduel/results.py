"""Reads run folders, finished or not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.core.settings import suggest
from rfduel.journal import count_journal, read_journal
from rfduel.scenario import Scenario, game_of, read_scenario
from rfduel.tables import PROBABILITIES, SLOTS, Columns, columns_of, read_parquet, to_arrow

FORMAT_VERSION = 1
SCENARIO_FILE, SUMMARY_FILE, JOURNAL_FILE = "scenario.toml", "summary.json", "slots.journal"


@dataclass(frozen=True, repr=False)
class Run:
    """A run folder. `run["reward"]` is a column of either table, as an array."""

    folder: Path
    scenario: Scenario
    summary: dict[str, Any]
    """What summary.json holds."""

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(self.summary["metrics"])

    @cached_property
    def slots(self) -> Any:
        """One row for each slot, as a `pyarrow.Table`."""
        return self._table(SLOTS)

    @cached_property
    def probabilities(self) -> Any:
        """Each learner's probabilities in each slot, as a `pyarrow.Table`."""
        return self._table(PROBABILITIES)

    def __getitem__(self, name: str) -> np.ndarray:
        table = PROBABILITIES if "_probability" in name else SLOTS
        known = next(self.batches(table), None)
        if known is None:
            return np.empty(0)
        if name not in known:
            raise KeyError(f"no column {name!r}; {suggest(name, known)}")
        return np.concatenate([columns[name] for columns in self.batches(table, [name])])

    def batches(self, table: str = SLOTS, names: list[str] | None = None) -> Iterator[Columns]:
        """A table piece by piece, for runs that do not fit in memory."""
        journal, parquet = self.folder / JOURNAL_FILE, self.folder / f"{table}.parquet"
        if journal.exists():
            for records in read_journal(journal):
                columns = columns_of(records, table)
                yield {name: columns[name] for name in names or columns}
        elif self.summary["slots"]:
            try:
                yield from read_parquet(parquet, names)
            except (OSError, ValueError) as error:
                raise InputError(f"{parquet} cannot be read: {error}") from None

    def _table(self, table: str) -> Any:
        import pyarrow as pa

        return pa.concat_tables([to_arrow(columns) for columns in self.batches(table)] or [pa.table({})])

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.summary['status']}, {self.summary['slots']} slots, {self.metrics}>"


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a run folder. One whose run was killed opens too, with the slots that were played."""
    folder = typed_path(folder).absolute()
    path = folder / SUMMARY_FILE
    try:
        summary = msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=dict[str, Any])
    except OSError:
        raise InputError(f"{folder} is not a run folder: it has no {SUMMARY_FILE}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not {"format", "status", "slots", "metrics"} <= summary.keys():
        raise InputError(f"{path} is not the summary of a run")
    if summary["format"] != FORMAT_VERSION:
        raise InputError(f"{path} has format {summary['format']}, and this rfduel reads {FORMAT_VERSION}")
    scenario = read_scenario(folder / SCENARIO_FILE)
    summary["folder"] = str(folder)
    if (folder / JOURNAL_FILE).exists():
        summary |= score_journal(folder / JOURNAL_FILE, scenario)
    return Run(folder, scenario, summary)


def score_journal(path: Path, scenario: Scenario) -> dict[str, Any]:
    """The summary's `slots` and `metrics`."""
    slots = count_journal(path)
    if slots == 0:
        return {"slots": 0, "metrics": {}}
    tally = game_of(scenario, np.array([scenario.seed])).tally(slots)
    for records in read_journal(path):
        tally.add_rows(columns_of(records, SLOTS))
    return {"slots": slots, "metrics": {name: values[0].item() for name, values in tally.metrics().items()}}

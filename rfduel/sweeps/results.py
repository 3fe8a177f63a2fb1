"""A finished sweep: each case's runs, curves and statistics, in memory or read from its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rfduel.core.arrays import Ints
from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.scenario import Scenario
from rfduel.sweeps import tables
from rfduel.sweeps.curves import Curve
from rfduel.sweeps.plan import FORMAT_VERSION, Plan
from rfduel.sweeps.statistics import Estimate, paired_difference, summarise

PLAN_FILE, SUMMARY_FILE = "sweep.json", "statistics.json"
OUTCOME = ("final_power", "final_modes")
"""Columns that name a run's outcome, and are not averaged."""


@dataclass(frozen=True, repr=False, eq=False)
class Case:
    """One combination of settings. `case["regret"]` has one value for each run."""

    settings: dict[str, Any]
    scenario: Scenario
    baseline: int | None
    """The index of the case that the summary compares this one with."""
    columns: dict[str, np.ndarray]
    curves: dict[str, Curve]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    @property
    def runs(self) -> int:
        return len(self["converged"])

    @property
    def seeds(self) -> Ints:
        return self.scenario.seed + np.arange(self.runs)

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={tables.as_word(value)}" for key, value in self.settings.items())

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        return {name: summarise(values) for name, values in self.columns.items() if name not in OUTCOME}

    def minus(self, other: "Case") -> dict[str, Estimate]:
        """The paired difference of each metric."""
        if self.runs != other.runs:
            raise InputError(f"runs are paired one by one, but these cases have {self.runs} and {other.runs}")
        return {name: paired_difference(self[name], other[name]) for name in self.metrics}

    def __repr__(self) -> str:
        return f"<Case {self.label}: {self.runs} runs>"


@dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    plan: Plan
    cases: list[Case]
    """In the order of `vary`, with its last key changing fastest."""
    folder: Path | None

    @classmethod
    def assemble(
        cls,
        plan: Plan,
        columns: Sequence[dict[str, np.ndarray]],
        curves: Sequence[dict[str, Curve]],
        folder: Path | None,
    ) -> "Sweep":
        parts = zip(plan.cases, columns, curves, strict=True)
        return cls(
            plan,
            [Case(case.settings, case.scenario, case.baseline, rows, lines) for case, rows, lines in parts],
            folder,
        )

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        """What `rfduel sweep --json` prints."""
        return [
            {
                "settings": case.settings,
                "runs": case.runs,
                "metrics": _as_dicts(case.metrics),
                "baseline": case.baseline,
                "differences": _as_dicts(
                    {} if case.baseline is None else case.minus(self.cases[case.baseline])
                ),
            }
            for case in self.cases
        ]

    def table(self, name: str = "runs") -> Any:
        """`runs`, `curves` or `statistics`, as a tidy `pyarrow.Table`."""
        return tables.build_table(self, name)

    def write_csv(self) -> None:
        """Write the three tables in the sweep's folder. A file that is there already is left as it is."""
        tables.write_csv(self, self._saved_in())

    def write_report(self) -> Path:
        """Write report.html in the sweep's folder."""
        from rfduel.sweeps.report import write_sweep_report

        return write_sweep_report(self, self._saved_in())

    def _saved_in(self) -> Path:
        if self.folder is None:
            raise InputError("this sweep has no folder, since it was played with save=False")
        return self.folder

    def __str__(self) -> str:
        from rfduel.sweeps.text import summary_text

        return summary_text(self)

    def __repr__(self) -> str:
        return f"<Sweep {self.folder or 'in memory'}: {len(self.cases)} cases of {self.plan.runs} runs>"


def is_sweep(folder: str | PathLike[str]) -> bool:
    return (typed_path(folder) / PLAN_FILE).exists()


def open_sweep(folder: str | PathLike[str]) -> Sweep:
    """Open the folder of a finished sweep."""
    folder = typed_path(folder).absolute()
    plan = read_plan(folder)
    if not (folder / SUMMARY_FILE).exists():
        raise InputError(f"the sweep in {folder} is not finished; run its command again to resume it")
    try:
        return Sweep.assemble(plan, *tables.read_tables(plan, folder), folder)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"the tables in {folder} cannot be read: {error}") from None


class _Heading(msgspec.Struct):
    format: int


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Heading).format) != FORMAT_VERSION:
            raise InputError(f"{path} has format {version}, and this rfduel reads {FORMAT_VERSION}")
        return msgspec.json.decode(text, type=Plan)
    except OSError:
        raise InputError(f"{folder} is not a sweep's folder: it has no {PLAN_FILE}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _as_dicts(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, Any]]:
    return {name: estimate._asdict() for name, estimate in estimates.items()}

"""A sweep's tidy tables. Each row starts with its case's number and settings."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from rfduel.core.errors import InputError
from rfduel.core.settings import suggest
from rfduel.sweeps.curves import Curve
from rfduel.sweeps.plan import Plan
from rfduel.tables import Columns, to_arrow

if TYPE_CHECKING:
    from rfduel.sweeps.results import Sweep

_ESTIMATE_COLUMNS = ("mean", "median", "low", "high", "median_low", "median_high")
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def as_word(value: Any) -> str:
    """A setting's value as `--set` would take it."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _runs(sweep: "Sweep") -> Iterator[Columns]:
    for case in sweep.cases:
        yield {"seed": case.seeds} | case.columns


def _curves(sweep: "Sweep") -> Iterator[Columns]:
    for case in sweep.cases:
        series = np.repeat(list(case.curves), [curve.slot.size for curve in case.curves.values()])
        parts = map(np.concatenate, zip(*case.curves.values(), strict=True))
        yield {"series": series} | dict(zip(Curve._fields, parts, strict=True))


def _statistics(sweep: "Sweep") -> Iterator[Columns]:
    for case in sweep.summary:
        columns = {"metric": np.array(list(case["metrics"]))}
        numbers = {"": case["metrics"], "difference_": case["differences"]}
        for prefix, estimates in numbers.items():
            values = np.full((len(case["metrics"]), len(_ESTIMATE_COLUMNS)), np.nan)
            for row, estimate in enumerate(estimates.values()):
                values[row] = np.hstack(list(estimate.values()))
            columns |= {
                prefix + name: column for name, column in zip(_ESTIMATE_COLUMNS, values.T, strict=True)
            }
        yield columns


_TABLES = {"runs": _runs, "curves": _curves, "statistics": _statistics}


def build_table(sweep: "Sweep", name: str) -> Any:
    import pyarrow as pa

    if name not in _TABLES:
        raise InputError(f"unknown table {name!r}; {suggest(name, _TABLES)}")
    parts = [to_arrow(columns) for columns in _TABLES[name](sweep)]
    body, case = pa.concat_tables(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    settings = {key: pa.array(values).take(case) for key, values in _setting_columns(sweep.plan).items()}
    return pa.table({"case": case} | settings | dict(zip(body.column_names, body.columns, strict=True)))


def _setting_columns(plan: Plan) -> dict[str, list[Any]]:
    """A key's values stay numbers if all of them are, and are text otherwise."""
    columns = {}
    for key in dict.fromkeys(key for case in plan.cases for key in case.settings):
        values = [case.settings.get(key) for case in plan.cases]
        kinds = {type(value) for value in values if value is not None}
        exact = kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values))
        convert: Any = float if kinds <= {int, float} else as_word
        columns[key] = values if exact else [None if value is None else convert(value) for value in values]
    return columns


def write_tables(sweep: "Sweep", folder: Path) -> None:
    import pyarrow.parquet as pq

    for name in _TABLES:
        pq.write_table(build_table(sweep, name), folder / f"{name}.parquet")


def write_csv(sweep: "Sweep", folder: Path) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    for name in _TABLES:
        path, partial = folder / f"{name}.csv", folder / f"{name}.partial"
        if path.exists():  # a finished sweep never changes, but the file may have been edited
            continue
        table = build_table(sweep, name)
        columns = [
            pc.replace_substring_regex(column, _FORMULA_START, r"'\1")
            if column.type == pa.string()
            else column
            for column in table.columns
        ]
        pyarrow.csv.write_csv(pa.table(columns, table.column_names), partial)
        partial.replace(path)


def read_tables(plan: Plan, folder: Path) -> tuple[list[Columns], list[dict[str, Curve]]]:
    """Each case's columns, and its curves."""
    runs = _by_case(plan, folder / "runs.parquet")
    for columns in runs:
        if len(columns.pop("seed")) != plan.runs:
            raise ValueError("runs.parquet lacks runs")
    curves = [
        {
            str(series): Curve(*(columns[field][columns["series"] == series] for field in Curve._fields))
            for series in dict.fromkeys(columns["series"])
        }
        for columns in _by_case(plan, folder / "curves.parquet")
    ]
    return runs, curves


def _by_case(plan: Plan, path: Path) -> list[Columns]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        table = file.read().drop_columns(list(_setting_columns(plan)))
    columns = {name: table[name].to_numpy() for name in table.column_names}
    edges = columns.pop("case").searchsorted(np.arange(len(plan.cases) + 1))
    return [
        {name: column[first:end] for name, column in columns.items()}
        for first, end in itertools.pairwise(edges)
    ]

"""A run's two tables, slots and probabilities: from the journal to Parquet, and back as arrays."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from rfduel.agents.secrecy.modes import spell_modes

Columns = dict[str, np.ndarray]

SLOTS, PROBABILITIES = "slots", "probabilities"
_BATCH_ROWS = 2**16


def columns_of(records: np.ndarray, table: str) -> Columns:
    """One table's columns from journal records. A field of several values gives `name_0`, `name_1`, ..."""
    columns = {"slot": records["slot"]}
    for name in records.dtype.names or ():
        values = records[name]
        if name.endswith("_probability") != (table == PROBABILITIES):
            continue
        if name == "modes":
            columns[name] = spell_modes(values)
        elif values.ndim == 1:
            columns[name] = values
        else:
            columns |= {f"{name}_{index}": column for index, column in enumerate(values.T.copy())}
    return columns


def to_arrow(columns: Columns) -> Any:
    import pyarrow as pa

    return pa.table({name: np.ascontiguousarray(column) for name, column in columns.items()})


def write_parquet(path: Path, batches: Iterable[Columns]) -> None:
    """Write a file that appears whole or not at all. With no batches there is no file."""
    import pyarrow.parquet as pq

    partial, writer = path.with_suffix(".partial"), None
    try:
        with ExitStack() as stack:
            for columns in batches:
                table = to_arrow(columns)
                if writer is None:
                    words = [name for name in ("modes", "channel", "power") if name in columns]
                    writer = stack.enter_context(
                        pq.ParquetWriter(partial, table.schema, use_dictionary=words)
                    )
                writer.write_table(table)
        if writer is not None:
            with partial.open("rb") as file:
                os.fsync(file.fileno())  # the journal is deleted next
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_parquet(path: Path, names: list[str] | None = None) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(_BATCH_ROWS, columns=names):
            yield {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.schema.names}

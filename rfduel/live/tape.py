"""Any stretch of a run's slots, read from its folder. The slot loop pays nothing for being watched."""

import functools
import os
import re
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from rfduel.agents.secrecy.modes import spell_modes
from rfduel.core.errors import InputError
from rfduel.journal import read_header
from rfduel.tables import PROBABILITIES, SLOTS, Columns


class Tape(Protocol):
    def __len__(self) -> int: ...

    def rows(self, start: int, stop: int) -> Columns:
        """The fields of the slot record, each as (rows,) or (rows, values). `modes` is text."""

    def close(self) -> None: ...


class JournalTape:
    """Of a run that may still be playing. It holds the journal open, and so outlives its removal."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self._dtype: np.dtype | None = None
        self._start = 0

    def __len__(self) -> int:
        descriptor = self._file.fileno()
        if self._dtype is None:
            self._dtype, self._start = read_header(Path(f"/dev/fd/{descriptor}"))
        if self._dtype is None:
            return 0
        return (os.fstat(descriptor).st_size - self._start) // self._dtype.itemsize

    def rows(self, start: int, stop: int) -> Columns:
        assert self._dtype is not None
        size = self._dtype.itemsize
        data = os.pread(self._file.fileno(), (stop - start) * size, self._start + start * size)
        records = np.frombuffer(data, self._dtype)
        columns = {name: records[name] for name in self._dtype.names or ()}
        return columns | {"modes": spell_modes(columns["modes"])} if "modes" in columns else columns

    def close(self) -> None:
        self._file.close()


class ParquetTape:
    """Of a finished run. Only the row groups in view are in memory."""

    def __init__(self, folder: Path) -> None:
        import pyarrow.parquet as pq

        try:
            self._files = [pq.ParquetFile(folder / f"{table}.parquet") for table in (SLOTS, PROBABILITIES)]
        except (OSError, ValueError) as error:
            raise InputError(f"the tables of {folder} cannot be read: {error}") from None
        self._group = functools.lru_cache(maxsize=6)(lambda file, group: file.read_row_group(group))

    def __len__(self) -> int:
        return int(self._files[0].metadata.num_rows)

    def rows(self, start: int, stop: int) -> Columns:
        columns: Columns = {}
        numbered: dict[str, list[np.ndarray]] = {}
        for table in (self._slice(file, start, stop) for file in self._files):
            for name in table.column_names:
                if parts := re.fullmatch(r"(.+)_\d+", name):
                    numbered.setdefault(parts[1], []).append(table[name].to_numpy())
                else:
                    columns[name] = table[name].to_numpy()
        return columns | {name: np.stack(values, axis=1) for name, values in numbered.items()}

    def close(self) -> None:
        for file in self._files:
            file.close()

    def _slice(self, file: Any, start: int, stop: int) -> Any:
        import pyarrow as pa

        edges = np.cumsum([0, *(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))])
        first, last = (edges.searchsorted([start, stop - 1], side="right") - 1).tolist()
        table = pa.concat_tables([self._group(file, group) for group in range(first, last + 1)])
        return table.slice(start - edges[first], stop - start)

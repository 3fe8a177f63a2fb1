"""Writes a run folder, so that it opens at any moment of the run."""

import platform
import sys
import time
from datetime import UTC, datetime
from os import PathLike
from typing import Any

import rfduel
from rfduel.backends import Setup
from rfduel.core.settings import to_toml
from rfduel.folders import claim_folder, write_json
from rfduel.journal import JournalWriter, count_journal, read_journal
from rfduel.policies.lift import has_users_policy
from rfduel.results import FORMAT_VERSION, JOURNAL_FILE, SCENARIO_FILE, SUMMARY_FILE, Run, score_journal
from rfduel.scenario import game_name
from rfduel.tables import PROBABILITIES, SLOTS, columns_of, write_parquet

_PROCESSES_FILE = "processes.json"
_KEEP = "# What this run played, which its report relies on. Change a copy, not this file.\n"
_FIRST_FILES = (SCENARIO_FILE, SUMMARY_FILE, JOURNAL_FILE, _PROCESSES_FILE)
_LIBRARIES = ("numpy", "scipy", "numba", "msgspec", "zmq", "pyarrow")


class RunFolder:
    def __init__(self, setup: Setup, out: str | PathLike[str] | None) -> None:
        self._scenario, self._started_s = setup.scenario, time.monotonic()
        game, text = game_name(setup.scenario), _KEEP + to_toml(setup.scenario)
        self.path = claim_folder(out, game, SCENARIO_FILE)
        self.summary: dict[str, Any] = {
            "format": FORMAT_VERSION,
            "status": "incomplete",
            "game": game,
            "backend": setup.backend,
            "seed": setup.scenario.seed,
            "slots": 0,
            "folder": str(self.path),
            "metrics": {},
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": versions(),
        }
        if setup.elsewhere:
            self.summary["remote"] = list(setup.elsewhere)
        if has_users_policy(setup.scenario):
            self.summary["plugins"] = [
                {"file": plugin.path, "sha256": plugin.sha256} for plugin in setup.plugins
            ]
        try:
            (self.path / SCENARIO_FILE).write_text(text, encoding="utf-8")
            self.journal = JournalWriter(self.path / JOURNAL_FILE)
            self.note()
        except BaseException:
            self._empty()
            raise

    def note(self, **fields: Any) -> None:
        """Add to the summary, on disk at once."""
        self.summary |= fields
        write_json(self.path / SUMMARY_FILE, self.summary)

    def note_processes(self, processes: dict[str, int]) -> None:
        write_json(self.path / _PROCESSES_FILE, processes)

    def finish(self, status: str, **fields: Any) -> Run:
        """Turn the journal into Parquet. Until all of that is done the folder opens from the journal."""
        self.journal.close()
        (self.path / _PROCESSES_FILE).unlink(missing_ok=True)
        meanwhile = "incomplete" if status == "complete" else status  # "complete" promises the tables
        self.note(status=meanwhile, **fields, elapsed_s=round(time.monotonic() - self._started_s, 3))
        journal = self.path / JOURNAL_FILE
        for table in (SLOTS, PROBABILITIES):
            batches = (columns_of(records, table) for records in read_journal(journal))
            write_parquet(self.path / f"{table}.parquet", batches)
        self.note(status=status, **score_journal(journal, self._scenario), versions=versions())
        journal.unlink()
        return Run(self.path, self._scenario, self.summary)

    def give_back(self) -> bool:
        """Empty the folder if nothing was played or transmitted, so that a mended command can have it."""
        if {path.name for path in self.path.iterdir()} - set(_FIRST_FILES) or count_journal(
            self.path / JOURNAL_FILE
        ):
            return False
        self.journal.close()
        self._empty()
        return True

    def _empty(self) -> None:
        for name in _FIRST_FILES:
            (self.path / name).unlink(missing_ok=True)


def versions() -> dict[str, str]:
    """Of what decides a run's bits, as far as this process has loaded it."""
    libraries = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    return {"rfduel": rfduel.__version__, "python": platform.python_version(), **libraries} | {
        "processor": platform.machine()
    }

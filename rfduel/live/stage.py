"""One run as the page asks for it: its description, and a frame at any slot."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from rfduel.backends.bench_scenario import scenario_as_played
from rfduel.core.errors import InputError
from rfduel.live.controls import GAME_CONTROLS, Change, positions_after, read_control
from rfduel.live.director import Director
from rfduel.live.hopping import HoppingScene
from rfduel.live.secrecy import SecrecyScene
from rfduel.live.tape import JournalTape, ParquetTape, Tape
from rfduel.results import JOURNAL_FILE
from rfduel.scenario import HoppingScenario, Scenario, game_name

_MOST_MARKS = 12


class Stage:
    """With a `director` the run is live until its `summary` gives an ending. Then the page plays it back."""

    def __init__(self, folder: Path, scenario: Scenario, summary: Mapping[str, Any]) -> None:
        self.director: Director | None = None
        self._folder, self._scenario, self._summary = folder, scenario, summary
        self.scene = _scene(folder, scenario, summary)
        try:
            self._stored_changes = msgspec.convert(summary.get("changes", []), list[Change])
        except msgspec.ValidationError as error:
            raise InputError(f"the summary of {folder} is damaged: changes: {error}") from None
        journal = folder / JOURNAL_FILE
        self.tape: Tape = JournalTape(journal) if journal.exists() else ParquetTape(folder)

    @property
    def hurried(self) -> bool:
        """Whether time spent on frames is time that the run loses."""
        director = self._at_work()
        return director is not None and not director.has_spare_time

    def describe(self) -> dict[str, Any]:
        summary, scenario = self._summary, self._scenario
        return self.scene.describe() | {
            "game": game_name(scenario),
            "name": self._folder.name,
            "talk_pace": self.scene.talk_pace,
            "containment": summary.get("bench", {}).get("containment"),
            **{name: summary.get(name) for name in ("backend", "radios", "interference")},
        }

    def frame(self, row: int | None) -> dict[str, Any]:
        """After the first `row` slots that were played, or after all so far."""
        director, rows = self._at_work(), len(self.tape)
        stop = rows if row is None else min(max(row, 1), rows)
        slot = int(self.tape.rows(stop - 1, stop)["slot"][0]) if stop else 0
        changes = self.director.changes if self.director else self._stored_changes
        if not director:
            changes = [change for change in changes if change.slot <= slot]
        controls = positions_after(changes)
        if director:
            controls |= {"pause": director.paused, "pace": director.pace}
        return {
            "status": "live" if director else self._summary["status"],
            "error": self._summary.get("error"),
            "rows": rows,
            "row": stop,
            "slot": slot,
            "controls": controls,
            "changes": _marks(changes),
            "scene": self.scene.frame(self.tape, stop, controls) if stop else None,
        }

    def control(self, body: bytes) -> None:
        director = self._at_work()
        if director is None:
            raise InputError("this run has ended")
        director.send(read_control(body, self._scenario))

    def _at_work(self) -> Director | None:
        return self.director if self._summary["status"] == "incomplete" else None


def _scene(folder: Path, scenario: Scenario, summary: Mapping[str, Any]) -> HoppingScene | SecrecyScene:
    scenario = scenario_as_played(folder, scenario, summary)
    return HoppingScene(scenario, folder) if isinstance(scenario, HoppingScenario) else SecrecyScene(scenario)


def _marks(changes: list[Change]) -> list[Change]:
    """The latest changes to the game, without their patterns. Edits in one pause make one mark."""
    latest = {(change.slot, change.control): change for change in changes if change.control in GAME_CONTROLS}
    return [
        Change(slot, control, change.value if control == "policy" else bool(change.value))
        for (slot, control), change in list(latest.items())[-_MOST_MARKS:]
    ]

"""What the presenter changed in a live run."""

from typing import Any

from rfduel.live.controls import GAME_CONTROLS
from rfduel.report.html import Section
from rfduel.results import Run


def change_sections(run: Run) -> list[Section]:
    """Empty unless the game itself was changed."""
    rows = [
        {"from slot": change["slot"], "control": change["control"], "value": _in_words(change["value"])}
        for change in run.summary.get("changes", ())
        if change["control"] in GAME_CONTROLS
    ]
    text = "This run was steered from the live view, so its scenario alone gives other results."
    return [Section("Changes during the run", text, rows=rows)] if rows else []


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return " ".join("".join("01"[flag] for flag in row) for row in value)
    return str({True: "on", False: "off", None: "the scenario's"}.get(value, value))

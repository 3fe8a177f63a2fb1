"""Plays one run into a run folder."""

import contextlib
import math
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from rfduel.backends import Setup, open_backend
from rfduel.core.errors import InputError, RfduelError, RunError
from rfduel.match import inline_match, process_match
from rfduel.pacing import paced_slots
from rfduel.results import Run
from rfduel.run_folder import RunFolder
from rfduel.scenario import ScenarioSource, load_scenario


def run(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    backend: str = "link",
    inline: bool = False,
    seed: int | None = None,
    slots: int | None = None,
    out: str | PathLike[str] | None = None,
    bench: str | PathLike[str] | None = None,
    arm: bool = False,
    record_iq: bool = False,
    slot_s: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Run:
    """Play a scenario, as `rfduel run` does. `overrides` maps dotted keys to values, as `--set` does.

    `progress` is called after each slot with its number and the last one's. Bad input raises
    `InputError` before anything starts. A run that fails raises `RunError`, and keeps its slots.
    """
    given = {key: value for key, value in (("seed", seed), ("slots", slots)) if value is not None}
    if slot_s is not None and not 0 < slot_s < math.inf:
        raise InputError(f"the slot duration must be above 0 s, got {slot_s}")
    setup = Setup(
        scenario=load_scenario(scenario, {**(overrides or {}), **given}),
        backend=backend.lower(),
        bench=None if bench is None else str(Path(bench).absolute()),
        armed=arm,
        record_iq=record_iq,
    )
    open_backend(setup.backend).check(setup)
    try:
        folder = RunFolder(setup, out)
    except OSError as error:
        raise RunError(f"the run folder cannot be written: {error}") from None
    try:
        ending = _play(
            msgspec.structs.replace(setup, folder=str(folder.path)), folder, inline, slot_s, progress
        )
        return folder.finish(status="complete", **ending)
    except BaseException as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        with contextlib.suppress(OSError):  # on a full disk the journal stays, and the folder opens from it
            folder.finish(
                **{"status": "interrupted"} if interrupted else {"status": "failed", "error": str(error)}
            )
        failure = RunError(f"the run stopped: {error}") if isinstance(error, OSError) else error
        if isinstance(failure, RfduelError | KeyboardInterrupt):
            failure.add_note(f"The slots played are kept in {folder.path}")
        raise failure from failure.__cause__


def _play(
    setup: Setup,
    folder: RunFolder,
    inline: bool,
    slot_s: float | None,
    progress: Callable[[int, int], None] | None,
) -> dict[str, Any]:
    slots, played = setup.scenario.slots, 0
    with inline_match(setup) if inline else process_match(setup, folder.note_processes) as match:
        folder.note(**match.backend.summary(match.setup))
        step, append = match.loop.step, folder.journal.append
        for slot in paced_slots(slots, slot_s):
            append(slot, step(slot))
            played += 1
            if progress:
                progress(slot, slots)
        ending = {"roles": match.finish(), **match.backend.summary(match.setup)}
    return ending if slot_s is None else ending | {"slot_s": slot_s, "missed_slots": slots - played}

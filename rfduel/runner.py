"""Plays one run into a run folder."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from rfduel.backends import Setup, open_backend
from rfduel.core.errors import InputError, RfduelError, RunError
from rfduel.hosts import Remote
from rfduel.match import Match, inline_match, process_match
from rfduel.pacing import paced_slots
from rfduel.results import Run
from rfduel.run_folder import RunFolder
from rfduel.scenario import ScenarioSource, load_scenario

if TYPE_CHECKING:
    from rfduel.live.show import LiveView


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
    stall_s: float | None = None,
    remote: Remote | None = None,
    live: "LiveView | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> Run:
    """Play a scenario, as `rfduel run` does. `overrides` maps dotted keys to values, as `--set` does.

    `progress` is called after each slot with its number and the last one's. Bad input raises
    `InputError` before anything starts. A run that fails raises `RunError`, and keeps its slots.
    That error, or a `KeyboardInterrupt`, then has the run's `summary`.
    """
    given = {key: value for key, value in (("seed", seed), ("slots", slots)) if value is not None}
    for option, seconds in (("--slot-s", slot_s), ("--stall-s", stall_s)):
        if seconds is not None and not 1e-6 <= seconds <= 86_400:
            raise InputError(f"{option} must be from a microsecond to a day, got {seconds}")
    setup = Setup(
        scenario=load_scenario(scenario, {**(overrides or {}), **given}),
        backend=backend.lower(),
        bench=None if bench is None else str(Path(bench).absolute()),
        armed=arm,
        record_iq=record_iq,
        elsewhere=tuple(remote.roles) if remote else (),
    )
    if remote:
        if inline:
            raise InputError("--inline plays every role in this process, so none can be --remote")
        remote.check(setup.scenario.roles)
    open_backend(setup.backend).check(setup)
    try:
        folder = RunFolder(setup, out)
    except OSError as error:
        raise RunError(f"the run folder cannot be written: {error}") from None
    setup = msgspec.structs.replace(setup, folder=str(folder.path))
    ending: dict[str, Any] = {}
    with _keeping_slots(folder, ending):
        opening = (
            inline_match(setup) if inline else process_match(setup, folder.note_processes, remote, stall_s)
        )
        with opening as match:
            _play(match, folder, ending, slot_s, live, progress)
        return folder.finish(**ending)


@contextlib.contextmanager
def _keeping_slots(folder: RunFolder, ending: dict[str, Any]) -> Iterator[None]:
    """However the run breaks off, leave a folder that says why and holds what was played."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, InputError) and folder.give_back():
            raise
        failure = RunError(f"the run stopped: {error}") if isinstance(error, OSError) else error
        interrupted = isinstance(error, KeyboardInterrupt)
        ending |= {"status": "interrupted"} if interrupted else {"status": "failed", "error": str(failure)}
        # On a full disk, or after a second Ctrl-C, the journal stays and the folder opens from it.
        with contextlib.suppress(OSError, KeyboardInterrupt):
            folder.finish(**ending)
        if isinstance(failure, RfduelError | KeyboardInterrupt):
            failure.add_note(f"What was played is kept in {folder.path}")
            vars(failure)["summary"] = folder.summary | ending
        raise failure from failure.__cause__


def _play(
    match: Match,
    folder: RunFolder,
    ending: dict[str, Any],
    slot_s: float | None,
    live: "LiveView | None",
    progress: Callable[[int, int], None] | None,
) -> None:
    """Play every slot, and put into `ending` what the summary is to say."""
    slots, played, latest = match.setup.scenario.slots, 0, 0
    folder.note(**match.backend.summary(match.setup))
    director = live.direct(match, folder, slot_s) if live else None
    step, append = (director or match.loop).step, folder.journal.append
    try:
        for slot in director.slots() if director else paced_slots(slots, slot_s):
            append(slot, step(slot))
            played, latest = played + 1, slot
            if progress:
                progress(slot, slots)
        latest = slots
    finally:
        ending["slots"] = played
        if slot_s is not None:
            ending |= {"slot_s": slot_s, "missed_slots": latest - played}
    ending |= {"status": "complete", "roles": match.finish(), **match.backend.summary(match.setup)}
    if director:
        ending |= director.ending()

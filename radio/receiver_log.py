"""A receiver's windows and decisions as SigMF, and their replay.

The windows lie end to end. Each has one annotation with its slot, task and decision, and a burst that was
found has another.
"""

import math
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.radio.modem import Modem
from rfduel.radio.receiver import Decision, Receiver, ReceiverSpec, Task
from rfduel.radio.recording import open_recording
from rfduel.radio.recording_writer import SigmfWriter

VERSION = 1
RECORDINGS_FOLDER = "iq"  # in a run folder

_SAMPLE_BYTES = 8
_SAME = 1e-3  # another processor may round differently


class ReceiverLog:
    """Writes `stem`.sigmf-data and `stem`.sigmf-meta."""

    def __init__(self, stem: Path, spec: ReceiverSpec, center_hz: float) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        header = {"rfduel:version": VERSION, "rfduel:receiver": spec}
        description = f"What the {stem.name} received, window after window"
        self._writer = SigmfWriter(stem, spec.plan.sample_rate, center_hz, description, header)
        self._edges_hz = (
            center_hz
            + spec.plan.offsets_hz[:, None]
            + [-spec.plan.bandwidth_hz / 2, spec.plan.bandwidth_hz / 2]
        )
        self._burst_samples = Modem(spec.plan, spec.payload_bytes, spec.preamble).window_samples
        self._most_samples = spec.signal.record_megabytes * 10**6 // _SAMPLE_BYTES
        self._slot, self._full = 0, False

    def add(self, task: Task, slot: int, window: Samples | None, decision: Decision) -> None:
        writer, start = self._writer, self._writer.samples
        if not self._full and slot != self._slot and start >= self._most_samples:
            self._full = True
            print(
                f"rfduel: {writer.data_path.name} has reached signal.record_megabytes, "
                f"and ends with slot {self._slot}.",
                file=sys.stderr,
            )
        if self._full:
            return
        self._slot = slot
        if window is not None:
            writer.write(window)
        low_hz, high_hz = (
            (None, None) if decision.channel is None else self._edges_hz[decision.channel].tolist()
        )
        fields = {"rfduel:slot": slot, "rfduel:task": task, "rfduel:decision": decision}
        label = f"slot {slot} {task}: {decision.outcome}"
        writer.annotate(start, writer.samples - start, label, low_hz, high_hz, fields)
        if decision.burst_start is not None:
            first = start + max(decision.burst_start, 0)
            writer.annotate(first, min(self._burst_samples, writer.samples - first), "burst", low_hz, high_hz)

    def close(self) -> int | None:
        """Returns the last slot, if the size limit ended the recording early."""
        self._writer.close()
        return self._slot if self._full else None


class LoggedWindow(msgspec.Struct):
    start: int = msgspec.field(name="core:sample_start")
    count: int = msgspec.field(default=0, name="core:sample_count")
    slot: Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)] = msgspec.field(default=0, name="rfduel:slot")
    task: Task | None = msgspec.field(default=None, name="rfduel:task")
    decision: Decision = msgspec.field(default=Decision("unknown"), name="rfduel:decision")


class _Header(msgspec.Struct):
    version: int = msgspec.field(name="rfduel:version")
    receiver: ReceiverSpec = msgspec.field(name="rfduel:receiver")


class _Metadata(msgspec.Struct):
    header: _Header = msgspec.field(name="global")
    annotations: list[LoggedWindow]


def read_log(meta_path: Path) -> tuple[ReceiverSpec, list[LoggedWindow]]:
    """The receiver and the windows that a .sigmf-meta file describes."""
    try:
        metadata = msgspec.json.decode(meta_path.read_bytes(), type=_Metadata)
    except OSError as error:
        raise InputError(f"{meta_path}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{meta_path} was not written by --record-iq: {error}") from None
    if metadata.header.version != VERSION:
        raise InputError(
            f"{meta_path} has format version {metadata.header.version}; this rfduel reads {VERSION}"
        )
    spec, windows = metadata.header.receiver, [window for window in metadata.annotations if window.task]
    for window in windows:
        if not 0 <= (channel := window.decision.channel or 0) < spec.plan.channels:
            raise InputError(f"{meta_path} is damaged: slot {window.slot} names channel {channel}")
    return spec, windows


class Difference(NamedTuple):
    slot: int
    task: Task
    recorded: Decision
    replayed: Decision


class Replay(NamedTuple):
    slots: int
    """The last slot in the recording."""
    difference: Difference | None
    """The first."""


def replay_log(meta_path: Path) -> Replay:
    """Put each window through a new receiver, until a decision differs from the recorded one."""
    spec, windows = read_log(meta_path)
    recording, receiver = open_recording(meta_path), Receiver(spec)
    slots = max((window.slot for window in windows), default=0)
    for window in windows:
        assert window.task
        samples = recording.read(window.start, window.count) if window.count else None
        replayed = receiver.decide(window.task, window.slot, samples, window.decision.channel or 0)
        if not _agree(window.decision, replayed):
            return Replay(slots, Difference(window.slot, window.task, window.decision, replayed))
    return Replay(slots, None)


def _agree(one: Decision, other: Decision) -> bool:
    return (
        (one.outcome, one.channel, one.payload) == (other.outcome, other.channel, other.payload)
        and math.isclose(one.sinr, other.sinr, rel_tol=_SAME)
        and math.isclose(one.power_share, other.power_share, rel_tol=_SAME, abs_tol=1e-9)
    )

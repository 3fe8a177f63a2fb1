"""What the front ends on samples share: one device and one receiver for each run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rfduel.agents.agent import Findings, FrontEnd
from rfduel.core.arrays import Bools, Emission, Keys, Samples
from rfduel.core.streams import stream_keys
from rfduel.radio.device import Device
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.receiver import Decision, Receiver, ReceiverSpec, Task, rehearse
from rfduel.radio.receiver_log import ReceiverLog
from rfduel.radio.signal_settings import SignalSettings
from rfduel.radio.spectrum import Spectrum, spectrum_of
from rfduel.radio.waveforms import Interferer

_ONE_TRANSMITS = np.ones(1, np.bool_)


@dataclass(frozen=True)
class Rig:
    """What a backend hands to one role's front end."""

    role: str
    plan: ChannelPlan
    signal: SignalSettings
    center_hz: float
    devices: Sequence[Device]
    """One for each run."""
    run_keys: Keys
    """The number that marks each run's bursts. All roles must be given the same."""
    recordings: Path | None = None
    """The folder in which to record what the first run receives."""
    virtual_time: bool = False
    """Whether a slot can wait for a kernel to compile. If not, the receiver rehearses before the game."""


class Stations(FrontEnd):
    """A front end's radios. Nothing but samples reaches its decisions."""

    def __init__(self, rig: Rig, payload_bytes: int, preamble: int) -> None:
        self.rig = rig
        specs = [
            ReceiverSpec(rig.plan, rig.signal, payload_bytes, preamble, key) for key in rig.run_keys.tolist()
        ]
        self.receivers = [Receiver(spec) for spec in specs]
        self.spec = specs[0]
        self._log: ReceiverLog | None = None
        self._window: Samples | None = None
        if not rig.virtual_time:
            rehearse(self.spec)

    def mark(self, slot: int) -> None:
        for device in self.rig.devices:
            device.listen(slot)

    def release(self, slot: int) -> None:
        for device in self.rig.devices:
            device.release()

    def close(self) -> Findings:
        for device in self.rig.devices:
            device.close()
        last_slot = None if self._log is None else self._log.close()
        return {} if last_slot is None else {"recorded_until_slot": last_slot}

    def spectrum(self) -> Spectrum | None:
        """Of the latest window."""
        rig, window = self.rig, self._window
        return None if window is None else spectrum_of(window, rig.center_hz, rig.plan.sample_rate)

    def decide(self, run: int, task: Task, slot: int, air: Sequence[Emission], channel: int = 0) -> Decision:
        """Capture the window that `task` needs, and do it."""
        device, receiver = self.rig.devices[run], self.receivers[run]
        capture = device.sense if task in ("floor", "sense") else device.collect
        window = capture(slot, receiver.window_samples[task], [row(emission, run) for emission in air])
        self._window = window
        decision = receiver.decide(task, slot, window, channel)
        if run == 0 and self.rig.recordings is not None:
            # Opened late, so that a role that never listens leaves no empty recording.
            self._log = self._log or ReceiverLog(
                self.rig.recordings / self.rig.role, self.spec, self.rig.center_hz
            )
            self._log.add(task, slot, window, decision)
        return decision


class Jamming:
    """Holds the interferer's waveform. Each role's noise is independent of the others'."""

    def __init__(self, rig: Rig) -> None:
        key = stream_keys(np.zeros(1, np.int64), f"{rig.role}.waveform")[0]
        self._interferer = Interferer(rig.plan, rig.signal.waveform, rig.signal.jammer_level_db, key)
        self._devices = rig.devices

    def hold(self, slot: int, jammed: Bools) -> Emission:
        """On the `jammed` (runs, channels)."""
        return stack(
            [
                device.hold(slot, self._interferer.loop(channels)) if np.count_nonzero(channels) else ()
                for device, channels in zip(self._devices, jammed, strict=True)
            ]
        )


def stack(emissions: Sequence[Emission]) -> Emission:
    """One emission for each run, as one with a runs axis. Its last part says which runs transmit."""
    model = next(filter(None, emissions), None)
    if model is None:
        return ()
    if len(emissions) == 1:
        return *[part[np.newaxis] for part in model], _ONE_TRANSMITS
    transmitting = np.array([bool(emission) for emission in emissions])
    return *map(np.stack, zip(*(emission or model for emission in emissions), strict=True)), transmitting


def row(emission: Emission, run: int) -> Emission:
    """One run's part of what `stack` made."""
    return tuple([part[run] for part in emission[:-1]]) if emission and emission[-1][run] else ()

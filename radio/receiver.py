"""Every decision that a node takes from samples. It has no device, so a recording can stand in for one."""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np

from rfduel.core.arrays import Samples
from rfduel.radio.channeliser import TAPS_PER_BIN, channelise
from rfduel.radio.detector import EnergyDetector
from rfduel.radio.modem import Modem, Stamp
from rfduel.radio.modem_pilot import Pilot
from rfduel.radio.modem_pulse import SPAN
from rfduel.radio.modem_sync import MARKER
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.signal_settings import SignalSettings

Task = Literal["floor", "sense", "packet", "burst", "pilot"]
"""Learn the noise floors, sense a channel, find a packet on any channel, measure a burst, or read a pilot."""

_FLOOR_FRAMES = 2048


class ReceiverSpec(msgspec.Struct, frozen=True):
    """All that a receiver's decisions depend on, apart from the samples."""

    plan: ChannelPlan
    signal: SignalSettings
    payload_bytes: Annotated[int, msgspec.Meta(ge=0, le=1 << 16)]
    preamble: Annotated[int, msgspec.Meta(ge=MARKER, le=1 << 16)]
    run: Annotated[int, msgspec.Meta(ge=0)]


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    """`unknown` means that samples were missing, and `undecoded` that a burst failed its CRC."""

    outcome: Literal["unknown", "learned", "idle", "busy", "absent", "undecoded", "decoded", "read"]
    channel: int | None = None
    sinr: float = 0.0
    payload: bytes = b""
    power_share: float = 0.0
    burst_start: int | None = None
    """In samples from the start of the window."""

    def __str__(self) -> str:
        details = (
            self.channel is not None and f"channel {self.channel}",
            self.sinr > 0 and f"SINR {10 * math.log10(self.sinr):.2f} dB",
            self.payload and f"payload {self.payload.hex():.16}",
            self.outcome == "read" and f"power share {self.power_share:.4g}",
        )
        return ", ".join([self.outcome, *(detail for detail in details if isinstance(detail, str))])


class Receiver:
    def __init__(self, spec: ReceiverSpec) -> None:
        self.plan, self._run = spec.plan, np.uint64(spec.run)
        self.modem = Modem(spec.plan, spec.payload_bytes, spec.preamble)
        self.pilot = Pilot(spec.plan)
        self._detector = EnergyDetector(spec.plan.channels, spec.signal.false_alarm, spec.signal.margin_db)
        self.window_samples: dict[Task, int] = {
            "floor": (_FLOOR_FRAMES + TAPS_PER_BIN - 1) * spec.plan.bins,
            "sense": (spec.signal.sensing_samples + TAPS_PER_BIN - 1) * spec.plan.bins,
            "packet": self.modem.window_samples,
            "burst": self.modem.window_samples,
            "pilot": self.pilot.window_samples,
        }

    def stamp(self, slot: int) -> Stamp:
        return Stamp(self._run, slot)

    def decide(self, task: Task, slot: int, window: Samples | None, channel: int = 0) -> Decision:
        """Do `task` on a window. `channel` is the one to sense."""
        if window is None:
            return Decision("unknown")
        if task == "floor":
            self._detector.learn(channelise(self.plan, window))
            return Decision("learned")
        if task == "sense":
            return Decision(self._detector.decide(channelise(self.plan, window), channel).value, channel)
        if task == "pilot":
            share = self.pilot.read(self.stamp(slot), window)
            return Decision("absent") if share is None else Decision("read", 0, power_share=share)
        found = (self.modem.receive if task == "packet" else self.modem.measure)(self.stamp(slot), window)
        if found is None:
            return Decision("absent")
        return Decision(
            "undecoded" if found.payload is None else "decoded",
            found.channel,
            found.lock.sinr,
            found.payload or b"",
            burst_start=round((found.lock.time - SPAN / 2 * self.modem.sps) * self.plan.bins),
        )


def rehearse_packet(spec: ReceiverSpec) -> None:
    """Send and receive one packet. In a first run, the modem then compiles while other roles are starting."""
    receiver = Receiver(spec)
    receiver.decide("packet", 1, receiver.modem.modulate(receiver.stamp(1), bytes(spec.payload_bytes), 0))


def rehearse(spec: ReceiverSpec) -> None:
    """Take every path through a spare receiver once, so that no slot waits for a kernel or a library."""
    receiver = Receiver(spec)
    burst = receiver.modem.modulate(receiver.stamp(1), bytes(spec.payload_bytes), 0)
    noise = np.random.default_rng(0).standard_normal(2 * len(burst), np.float32).view(np.complex64)
    receiver.decide("sense", 1, noise)
    receiver.decide("pilot", 1, receiver.pilot.modulate(receiver.stamp(1), 1.0))
    receiver.decide("burst", 1, noise)
    burst[-len(burst) // 4 :] = 0  # too many errors for any shortcut
    receiver.decide("burst", 1, burst)

"""A role's part in a sounding: the steps that the conductor can ask of it, and its answers."""

from itertools import takewhile
from typing import Literal

import msgspec
import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import RunError
from rfduel.hil.calibration import Calibration, Link
from rfduel.hil.interlock import MOST_CORRECTION_PPM
from rfduel.hil.post import Post
from rfduel.hil.sounding_signals import (
    ATTEMPTS,
    LOSING_SAMPLES,
    Locks,
    Quiet,
    Tone,
    Train,
    measure_quiet,
    quiet_samples,
)
from rfduel.radio.modem import FULL_AMPLITUDE

Signal = Literal["tone", "train"]

_SLOT = 0
_CLIPPING = 0.98


class Describe(msgspec.Struct, tag=True):
    """Answered with a `Station`, or None by a role that has no radio."""


class Hush(msgspec.Struct, tag=True):
    """Answered with the noise of each channel, in dBFS."""


class Forget(msgspec.Struct, tag=True):
    """Start the receiver and read up to now, so that no window holds an earlier signal, which looks alike."""


class Listen(msgspec.Struct, tag=True):
    pass


class Send(msgspec.Struct, tag=True):
    signal: Signal


class Collect(msgspec.Struct, tag=True):
    """Close the window. Answered with whether no samples were lost."""

    signal: Signal


class Judge(msgspec.Struct, tag=True):
    """Answered with `Heard`. A step of its own, so that inline no window stays open during a search."""

    signal: Signal
    source: str


class Retune(msgspec.Struct, tag=True):
    offset_ppm: float


class Settle(msgspec.Struct, tag=True):
    """The last step: get ready to play."""

    calibration: Calibration


Step = Describe | Hush | Forget | Listen | Send | Collect | Judge | Retune | Settle


class Heard(msgspec.Struct):
    """Empty if the signal was too weak."""

    offset_hz: float | None = None
    link: Link | None = None
    broken: bool = False
    """It arrived with a gap, and must be sent again."""


class Probe:
    def __init__(self, post: Post) -> None:
        self._post, self._plan = post, post.interlock.plan
        reach_hz = 1e-6 * MOST_CORRECTION_PPM * post.interlock.bench.center_hz
        self._tone, self._train = Tone(self._plan, reach_hz), Train(self._plan)
        self._quiet: Quiet
        self._window: Samples | None = None

    def answer(self, step: Step) -> object:
        radio = self._post.radio
        match step:
            case Describe():
                return self._post.station
            case Hush():
                return self._hush()
            case Forget():
                radio.sense(_SLOT, 1)
            case Listen():
                radio.listen(_SLOT)
            case Send(signal):
                radio.send(_SLOT, (self._tone if signal == "tone" else self._train).waveform())
            case Collect(signal):
                self._window = radio.collect(_SLOT, (self._tone if signal == "tone" else self._train).samples)
                return self._window is not None
            case Judge(signal, source) if self._window is not None:
                window, self._window = self._window, None
                if signal == "train":
                    locks = self._train.find(window)
                    broken = self._train.is_broken(locks)
                    return Heard(link=None if broken else self._link(source, window, locks), broken=broken)
                return Heard(offset_hz=self._tone.find(window, self._quiet))
            case Retune(offset_ppm):
                self._post.retune(offset_ppm)
        return None

    def _hush(self) -> list[float]:
        for _ in range(ATTEMPTS):
            window = self._post.radio.sense(_SLOT, quiet_samples(self._plan))
            if window is not None:
                self._quiet = measure_quiet(self._plan, window)
                return _decibels(self._quiet.noise_power)
        raise RunError(f"its radio {LOSING_SAMPLES}")

    def _link(self, source: str, window: Samples, locks: Locks) -> Link | None:
        plan, sounded = self._plan, self._train.channels
        heard = [lock for lock in locks.channels if lock]
        if len(heard) < len(sounded) or not locks.head:
            return None
        gains = np.array([abs(lock.gain / FULL_AMPLITUDE) ** 2 for lock in heard])
        steps = [abs(lock.gain / heard[0].gain) ** 2 for lock in takewhile(bool, locks.steps) if lock]
        channels, start = np.arange(plan.channels), int(locks.head.time * plan.bins)
        train = window[start : start + self._train.samples]
        return Link(
            source=source,
            target=self._post.role,
            gain_db=_decibels(np.interp(channels, sounded, gains)),
            sinr_db=_decibels(np.interp(channels, sounded, [lock.sinr for lock in heard])),
            steps_db=_decibels(np.array(steps)),
            latency_s=round(locks.head.time / plan.channel_rate, 5),
            residual_hz=round(float(np.median([lock.carrier for lock in heard])) * plan.channel_rate, 1),
            clipped=bool(abs(train.view(np.float32)).max() > _CLIPPING),
        )


def _decibels(ratios: np.ndarray) -> list[float]:
    return [round(value, 2) for value in (10 * np.log10(ratios)).tolist()]

"""A radio that only listens, read as one stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import Self

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.hil.bench import LONGEST_TIME_LIMIT_S, check_tuning
from rfduel.hil.inventory import ether_for
from rfduel.hil.watchdog import Watchdog
from rfduel.radio.port import LOST
from rfduel.radio.soapy.port import SoapyPort
from rfduel.radio.soapy.profiles import profile_for
from rfduel.radio.soapy.tuning import RadioSettings
from rfduel.radio.stream_pump import Stall

_CHUNK = 1 << 17
_IDLE_TX_HZ = 2440e6  # licence-free the world over


def listening_settings(
    device: str, center_hz: float, sample_rate: float, gain_db: float | None, antenna: str | None
) -> RadioSettings:
    """For a radio on no bench. It may listen anywhere, so its transmitter must not follow it there."""
    check_tuning(center_hz, sample_rate)
    return RadioSettings(
        device, center_hz, sample_rate, rx_gain_db=gain_db, idle_tx_hz=_IDLE_TX_HZ, rx_antenna=antenna
    )


class Listening:
    """`overflows` counts the gaps. What comes before and after one is joined."""

    def __init__(self, settings: RadioSettings, duration_s: float) -> None:
        device = settings.device
        if not 0 < duration_s <= LONGEST_TIME_LIMIT_S:
            raise InputError(f"The time to listen must be above 0 s and at most a week, not {duration_s} s.")
        self.overflows, self._total = 0, round(duration_s * settings.sample_rate)
        with ExitStack() as opened:
            opened.enter_context(ether_for([device]))
            if profile_for(device).tx_on_at_open:
                opened.enter_context(Watchdog(device))
            self._port = opened.enter_context(closing(SoapyPort(settings)))
            self._opened = opened.pop_all()

    def chunks(self, progress: Callable[[int, int], None] | None = None) -> Iterator[Samples]:
        """All but the junk at the start."""
        self._read(self._port.traits.rx_startup)
        for start in range(0, self._total, _CHUNK):
            stop = min(start + _CHUNK, self._total)
            yield self._read(stop - start)
            if progress:
                progress(stop, self._total)

    def _read(self, wanted: int) -> Samples:
        samples, filled = np.empty(wanted, np.complex64), 0
        stall = Stall(self._port.traits, "delivered")
        while filled < wanted:
            count = self._port.read(samples[filled:], wait=True)
            stall.check(count > 0)
            self.overflows += count == LOST
            filled += max(count, 0)
        return samples

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

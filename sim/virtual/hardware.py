"""The analogue side of a virtual radio. It outlives any program that opens it."""

import math

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.streams import generator, stream_keys
from rfduel.radio.soapy.binding import RX, TX
from rfduel.sim.ether_channel import add_noise, digitise, unbalance
from rfduel.sim.virtual.air import FOREVER, Air, Antenna, Oscillator, Piece
from rfduel.sim.virtual.clock import Clock
from rfduel.sim.virtual.models import Model

_THERMAL_DBM_PER_HZ = -174.0


class Hardware:
    """Oscillators, amplifiers and converters. Its imperfections follow from the seed and its name."""

    def __init__(self, name: str, model: Model, clock: Clock, air: Air, seed: int, ppm: float | None) -> None:
        self.name, self.model, self.clock = name, model, clock
        self.plugged = True
        self.failing_tunes = 0
        self.correction_ppm = 0.0
        self.frequency_hz = [0.0, 0.0]  # by direction; an oscillator that was never tuned does not run
        self.gain_db = [model.tx_gains_db.get("", (0, 0))[1], 0.0]  # a transmitter powers up at full gain
        self.antenna = air.antennas[name] = Antenna()
        self._air = air
        self._key = stream_keys(np.array([seed]), f"virtual.{name}")[0]
        draws = generator(self._key).uniform(-1, 1, 3).tolist()
        self._ppm = model.ppm * draws[0] if ppm is None else ppm
        self._dc = 10 ** (model.dc_dbfs / 20) * 1j ** (2 * draws[1])
        self._image = 10 ** (model.image_dbc / 20) * 1j ** (2 * draws[2])
        self._leaking = False
        self._tunings = [(-FOREVER, self._oscillator(RX))]

    def apply(self) -> None:
        """Make changes to the frequencies and gains take effect now."""
        now = self.clock.now
        self._tunings.append((now, self._oscillator(RX)))
        self.antenna.retune(now, self._oscillator(TX))
        if self._leaking:
            self.leak(True, now)

    def leak(self, on: bool, start: int, held: complex = 0) -> None:
        """Turn the carrier on or off. A sample that the converter goes on holding adds to it."""
        self._leaking = on
        frequency_hz, amplitude = self._oscillator(TX)
        leakage = Oscillator(frequency_hz, amplitude * (10 ** (self.model.leakage_dbc / 20) + abs(held)))
        self.antenna.leak(start, leakage if on and frequency_hz else None)

    def radiate(self, start: int, samples: Samples) -> None:
        """Convert `samples` as the drivers do, where too large a value wraps round, and queue them."""
        if not samples.view(np.int64).any():
            return
        steps = 1 << (self.model.bits - 1)
        with np.errstate(invalid="ignore"):
            words = (samples.view(np.float32) * np.float32(steps)).astype(np.int32)
        words = ((words + steps) & (2 * steps - 1)) - steps
        loud = words.view(np.int64) != 0
        first, stop = int(loud.argmax()), len(loud) - int(loud[::-1].argmax())
        if loud[first]:
            parts = words[2 * first : 2 * stop].astype(np.float32) / np.float32(steps)
            converted = parts.view(np.complex64)
            unbalance(converted, self._image, 0j)
            self.antenna.signal.append(Piece(start + first, start + stop, self._oscillator(TX), converted))

    def render(self, start: int, count: int) -> Samples:
        """What the converter gave from `start` on, with the tuning that was in force at each sample."""
        out = np.zeros(count, np.complex64)
        stop = start + count
        for since, tuning in reversed(self._tunings):
            first = max(since, start)
            if first < stop:
                part = out[first - start : stop - start]
                self._air.add_arrivals(part, first, self.name, tuning, self.clock.rate)
                add_noise(part, first, self._key, self._noise_rms(tuning))
                stop = first
        unbalance(out, self._image, self._dc)
        digitise(out, self.model.bits)
        return out

    def forget(self, before: int) -> None:
        self.antenna.forget(before - Air.LONGEST_DELAY)
        while len(self._tunings) > 1 and self._tunings[1][0] <= before:
            del self._tunings[0]

    def _noise_rms(self, tuning: Oscillator) -> float:
        thermal_mw = 10 ** ((_THERMAL_DBM_PER_HZ + self.model.noise_figure_db) / 10) * self.clock.rate
        return math.sqrt(thermal_mw / tuning.amplitude**2 + 10 ** (self.model.converter_noise_dbfs / 10))

    def _oscillator(self, direction: int) -> Oscillator:
        if direction == RX:
            full_scale_dbm = self.model.full_scale_dbm - self.gain_db[RX]
        else:
            full_gain_db = self.model.tx_gains_db.get("", (0, 0))[1]
            full_scale_dbm = self.model.max_output_dbm - full_gain_db + self.gain_db[TX]
        error = 1e-6 * (self._ppm - self.correction_ppm)
        return Oscillator(self.frequency_hz[direction] * (1 + error), 10 ** (full_scale_dbm / 20))

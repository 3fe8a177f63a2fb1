"""A record of what each virtual radio has radiated, as a spectrum analyser at its antenna would give it."""

import math
from itertools import groupby

import msgspec
import numpy as np

from rfduel.core.arrays import Samples
from rfduel.sim.virtual.air import Air, Oscillator, Piece
from rfduel.sim.virtual.clock import Clock
from rfduel.sim.virtual.ether import Radiation

_FRAME = 256
_MOST_FRAMES = 32
_DEPTH = 1e-3  # bins down to this share of the strongest count as occupied
_BRIDGED_GAP = 64  # so few zeros inside a signal do not make it two
_LONGEST_RUN = 1 << 20


class Witness:
    """Call `observe` before the air forgets anything."""

    def __init__(self, air: Air, clock: Clock) -> None:
        self._air, self._clock = air, clock
        self._record: list[Radiation] = []
        self._runs: dict[str, list[Piece]] = {}  # by radio: signal that may yet go on
        self._carriers: dict[str, tuple[int, Oscillator, int]] = {}  # by radio: its stop, and its place above
        self._seen = 0

    def observe(self) -> None:
        start, self._seen = self._seen, self._clock.now
        for name, antenna in self._air.antennas.items():
            for piece in reversed(list(antenna.during(start, self._seen)) if start < self._seen else []):
                note = self._note_carrier if piece.samples is None else self._note_signal
                note(name, piece.between(start, self._seen))

    def report(self) -> list[Radiation]:
        self.observe()
        unfinished = [self._describe(name, run) for name, run in self._runs.items()]
        return sorted(self._record + unfinished, key=lambda radiation: radiation.start_s)

    def _note_carrier(self, name: str, piece: Piece) -> None:
        last = self._carriers.get(name)
        if last and last[:2] == (piece.start, piece.oscillator):
            place = last[2]
            stop_s = self._clock.seconds(piece.stop)
            self._record[place] = msgspec.structs.replace(self._record[place], stop_s=stop_s)
        else:
            place = len(self._record)
            self._record.append(self._describe(name, [piece]))
        self._carriers[name] = (piece.stop, piece.oscillator, place)

    def _note_signal(self, name: str, piece: Piece) -> None:
        run = self._runs.setdefault(name, [])
        if run and (
            piece.start - run[-1].stop > _BRIDGED_GAP
            or piece.oscillator != run[-1].oscillator
            or (piece.start - run[0].start > _LONGEST_RUN and piece.stop - piece.start >= _FRAME)
        ):
            self._record.append(self._describe(name, run))
            run.clear()
        run.append(piece)

    def _describe(self, name: str, run: list[Piece]) -> Radiation:
        frequency_hz, amplitude = run[0].oscillator
        times = self._clock.seconds(run[0].start), self._clock.seconds(run[-1].stop)
        if run[0].samples is None:
            return Radiation(
                name, "carrier", *times, [(frequency_hz, frequency_hz)], 20 * math.log10(amplitude)
            )
        samples = np.zeros(run[-1].stop - run[0].start, np.complex64)
        for piece in run:
            samples[piece.start - run[0].start : piece.stop - run[0].start] = piece.samples
        rate = self._clock.rate
        bands = [(frequency_hz + low * rate, frequency_hz + high * rate) for low, high in _occupied(samples)]
        power_mw = amplitude**2 * float(np.vdot(samples, samples).real) / len(samples)
        return Radiation(name, "signal", *times, bands, 10 * math.log10(power_mw or 1e-30))


def _occupied(samples: Samples) -> list[tuple[float, float]]:
    """The occupied bands in cycles a sample, from a Welch spectrum."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, min(_FRAME, len(samples)))
    frames = frames[:: max(_FRAME // 2, len(frames) // _MOST_FRAMES)]
    power = np.fft.fftshift((np.abs(np.fft.fft(frames * np.blackman(frames.shape[1]), _FRAME)) ** 2).sum(0))
    runs = groupby(range(_FRAME), (power > _DEPTH * power.max()).__getitem__)
    spans = (list(bins) for occupied, bins in runs if occupied)
    return [(bins[0] / _FRAME - 0.5, bins[-1] / _FRAME - 0.5) for bins in spans]

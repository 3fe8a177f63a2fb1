"""The occupancy of a recording or of a live radio, as numbers and as a figure."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.radio.detector import Threshold
from rfduel.radio.occupancy import Occupancy, measure_occupancy
from rfduel.radio.recording import Recording, Segment, open_recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOWEST_TUNING_HZ = 1e4  # a smaller number is in MHz


@dataclass(frozen=True)
class Survey(Occupancy):
    """The occupancy of one tuning of a recording."""

    name: str
    tuning_hz: float | None
    """None when it is not known. `center_hz` is then relative to the middle of the band."""
    other_tunings_hz: list[float]
    """The tunings of the captures that were left out."""
    streams: int
    overflows: int = 0
    """How often a live radio lost samples."""

    def summary(self) -> dict[str, Any]:
        """What `rfduel sense --json` prints."""
        columns = {
            name: [value if np.isfinite(value) else None for value in getattr(self, name).tolist()]
            for name in ("center_hz", "occupancy", "floor_db", "threshold_db")
        }
        facts = "tuning_hz other_tunings_hz streams bandwidth_hz duration_s resolution_s unknown_s overflows"
        return {
            "channels": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            **{name: getattr(self, name) for name in facts.split()},
        }

    def figure(self) -> "Figure":
        """Each channel's occupancy, over a waterfall on the same frequency axis."""
        from rfduel.report.occupancy import occupancy_figure
        from rfduel.report.style import plot_style

        with plot_style():
            return occupancy_figure(self, self.name, self.tuning_hz is not None)


def sense(
    recording: str | os.PathLike[str],
    channels: int,
    rate: float | None = None,
    *,
    center_hz: float | None = None,
    raw_format: str | None = None,
    false_alarm: float = Threshold.false_alarm,
    margin_db: float = Threshold.margin_db,
    progress: Callable[[int, int], None] | None = None,
) -> Survey:
    """The share of time that each of `channels` equal slices of a recording's band is busy.

    Captures at different tunings are never mixed: `center_hz` picks one, and the default is the first.
    For a recording that gives no tuning, `center_hz` supplies it. `progress` is told the samples read
    so far and their total.
    """
    threshold = Threshold(false_alarm, margin_db)
    source = open_recording(recording, rate, raw_format)
    tuning_hz, segments = _tuned(source, center_hz)

    def chunks() -> Iterator[Samples]:
        done, total = 0, sum(segment.samples for segment in segments)
        for chunk in source.chunks(segments):
            yield chunk
            done += len(chunk)
            if progress:
                progress(done, total)

    measured = measure_occupancy(chunks(), channels, source.sample_rate, tuning_hz or 0.0, threshold)
    source.verify()
    others = [hz for hz in _tunings(source) if hz != tuning_hz]
    return Survey(
        **vars(measured),
        name=Path(recording).name,
        tuning_hz=tuning_hz,
        other_tunings_hz=others,
        streams=source.streams,
    )


def sense_radio(
    device: str,
    channels: int,
    center_hz: float,
    rate: float = 2e6,
    *,
    duration_s: float = 2.0,
    gain_db: float | None = None,
    antenna: str | None = None,
    false_alarm: float = Threshold.false_alarm,
    margin_db: float = Threshold.margin_db,
    progress: Callable[[int, int], None] | None = None,
) -> Survey:
    """As `sense`, on a SoapySDR device such as "driver=rtlsdr". No transmitter is opened."""
    from rfduel.hil.listening import Listening, listening_settings

    threshold = Threshold(false_alarm, margin_db)
    with Listening(listening_settings(device, center_hz, rate, gain_db, antenna), duration_s) as radio:
        measured = measure_occupancy(radio.chunks(progress), channels, rate, center_hz, threshold)
    return Survey(
        **vars(measured),
        name=device,
        tuning_hz=center_hz,
        other_tunings_hz=[],
        streams=1,
        overflows=radio.overflows,
    )


def _tunings(source: Recording) -> list[float]:
    return list(dict.fromkeys(part.center_hz for part in source.segments if part.center_hz is not None))


def _tuned(source: Recording, center_hz: float | None) -> tuple[float | None, list[Segment]]:
    if center_hz is not None and not np.isfinite(center_hz):
        raise InputError(f"The centre frequency must be a number of Hz, not {center_hz}.")
    tunings = _tunings(source)
    if not tunings:
        if center_hz is not None and 0 < center_hz < _LOWEST_TUNING_HZ:
            raise InputError(f"A tuning of {center_hz:g} Hz cannot be right. 433.92 MHz is written 433.92e6.")
        return center_hz, list(source.segments)
    wanted_hz = tunings[0] if center_hz is None else center_hz
    if wanted_hz not in tunings:
        known = ", ".join(f"{hz:.15g}" for hz in tunings[:20])
        raise InputError(f"{source.data.path} has no capture at {wanted_hz:.15g} Hz. It has: {known}.")
    return wanted_hz, [part for part in source.segments if part.center_hz == wanted_hz]

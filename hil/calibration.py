"""What a bench's radios measured of each other, and the file that keeps it."""

import statistics
from pathlib import Path
from typing import Any

from msgspec import field

from rfduel.core.settings import SettingError, Settings
from rfduel.hil.files import load_file

FORMAT_VERSION = 1
CALIBRATION_FILE = "calibration.toml"


class Station(Settings, kw_only=True):
    """One role's radio."""

    device: str
    virtual: bool
    transmits: bool
    clock_ppm: float
    """What its maker promises."""
    tx_gain_db: float | None = None
    offset_ppm: float = 0.0
    """How fast its clock runs against the reference's."""
    noise_dbfs: list[float] = field(default_factory=list)
    """For each channel, as the power that such noise would have over the whole band."""


class Link(Settings, kw_only=True):
    """The path from one radio to another. Its lists have an entry for each channel, except the steps."""

    source: str
    target: str
    gain_db: list[float]
    """From the source's digital samples to the target's."""
    sinr_db: list[float]
    """Of a burst at full amplitude."""
    steps_db: list[float]
    """The level heard for each power step, relative to full amplitude, as far as the steps were heard."""
    latency_s: float
    """From the target starting to listen until the burst arrives, on the target's sample clock."""
    residual_hz: float
    """The carrier offset that is left after correction."""
    clipped: bool


class Calibration(Settings, kw_only=True):
    format: int = FORMAT_VERSION
    center_hz: float
    sample_rate: float
    reference: str
    """The role whose clock the others are tuned to."""
    stations: dict[str, Station]
    links: list[Link]
    """A pair that is left out was not heard, or was not measured."""

    def __post_init__(self) -> None:
        ends = {role for link in self.links for role in (link.source, link.target)}
        for key, roles in (("reference", {self.reference}), ("links", ends)):
            if unknown := roles - self.stations.keys():
                raise SettingError(key, f"{min(unknown)!r:.40} is not one of the stations")

    def link(self, source: str, target: str) -> Link | None:
        return next((link for link in self.links if (link.source, link.target) == (source, target)), None)

    def transmits(self, role: str) -> bool:
        return role in self.stations and self.stations[role].transmits


def load_calibration(path: Path) -> Calibration:
    return load_file(path, Calibration, FORMAT_VERSION)


def station_rows(calibration: Calibration) -> list[dict[str, Any]]:
    """A table of the radios."""
    return [
        {
            "role": role,
            "device": station.device,
            "transmit gain (dB)": station.tx_gain_db,
            "offset (ppm)": station.offset_ppm,
            "noise (dBFS)": _median(station.noise_dbfs),
        }
        for role, station in calibration.stations.items()
    ]


def link_rows(calibration: Calibration) -> list[dict[str, Any]]:
    """A table of the paths, with the median over the channels."""
    return [
        {
            "from": link.source,
            "to": link.target,
            "gain (dB)": _median(link.gain_db),
            "SINR (dB)": _median(link.sinr_db),
            "latency (ms)": round(1e3 * link.latency_s, 2),
            "offset left (Hz)": round(link.residual_hz),
        }
        for link in calibration.links
    ]


def _median(levels_db: list[float]) -> float | None:
    return round(statistics.median(levels_db), 1) if levels_db else None

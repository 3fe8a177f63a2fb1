"""What a bench's radios measured of each other, and the file that keeps it."""

from pathlib import Path

from rfduel.core.errors import InputError
from rfduel.core.settings import SettingError, Settings, read_settings, read_toml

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
    noise_dbfs: list[float] = []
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

    def link(self, source: str, target: str) -> Link | None:
        return next((link for link in self.links if (link.source, link.target) == (source, target)), None)

    def transmits(self, role: str) -> bool:
        return role in self.stations and self.stations[role].transmits


def load_calibration(path: Path) -> Calibration:
    tables = read_toml(path)
    if tables.get("format") != FORMAT_VERSION:
        raise InputError(f"{path}: format: is {tables.get('format')}, and this rfduel reads {FORMAT_VERSION}")
    try:
        return read_settings(tables, Calibration)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None

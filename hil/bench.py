"""Bench files: a lab's radios, and the limits inside which they may transmit."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.core.settings import FilePath, Name, Positive, SettingError, Settings, suggest
from rfduel.hil.files import load_file
from rfduel.radio.soapy.profiles import PROFILES, VIRTUAL_DRIVER, Profile, join_args, parse_args, profile_for
from rfduel.radio.soapy.tuning import RadioSettings
from rfduel.sim.virtual.models import ATTENUATION_DB, working_gains

FORMAT_VERSION = 1
LONGEST_TIME_LIMIT_S = 7 * 24 * 3600

_ROLES = ("sensor", "estimator", "jammer", "alice", "bob", "eavesdropper0")
_LOWEST_FREQUENCY_HZ = 1e6
_LOWEST_BAND_EDGE_HZ = 9e3
_LOWEST_SAMPLE_RATE = 1e5
_KNOWN_DRIVERS = {*PROFILES, "plutosdr", VIRTUAL_DRIVER}

_Gain = Annotated[float, Meta(ge=-200, le=200)]
_Frequency = Annotated[float, Meta(gt=0, le=1e12)]


def is_virtual(device: str) -> bool:
    return parse_args(device)["driver"] == VIRTUAL_DRIVER


class BenchRadio(Settings, kw_only=True):
    device: str
    """SoapySDR's arguments, such as "driver=hackrf,serial=..."."""
    tx_gain_db: _Gain | None = None
    max_tx_gain_db: _Gain | None = None
    rx_gain_db: _Gain | None = None
    tx_antenna: str | None = None
    rx_antenna: str | None = None

    def __post_init__(self) -> None:
        try:
            args = parse_args(self.device)
        except InputError as error:
            raise SettingError("device", str(error)) from None
        # SoapySDR heeds letter case, so "HackRF" is mended, but serials and other drivers stay as written.
        names = {key: args[key].lower() for key in ("driver", "like") if key in args}
        mended = args | {key: name for key, name in names.items() if name in _KNOWN_DRIVERS}
        if mended != args:
            self.device = join_args(mended)
        like = mended.get("like", "uhd")
        if self.virtual and like not in PROFILES:
            raise SettingError("device", f"no virtual radio is like {like!r}; {suggest(like, PROFILES)}")

    @property
    def profile(self) -> Profile:
        return profile_for(self.device)

    @property
    def virtual(self) -> bool:
        return is_virtual(self.device)


class Bench(Settings, kw_only=True):
    format: int = FORMAT_VERSION
    containment: Literal["cabled", "shielded", "open-air"]
    band_hz: Annotated[list[_Frequency], Meta(min_length=2, max_length=2)]
    center_hz: _Frequency
    sample_rate: Annotated[float, Meta(gt=0, le=1e9)] = 2e6
    attenuation_db: Annotated[float, Meta(ge=0, le=200)] | None = None
    """The least between any transmitter and any receiver."""
    channel: Literal["emulated", "measured"] = "emulated"
    time_limit_s: Annotated[Positive, Meta(le=LONGEST_TIME_LIMIT_S)] = 3600.0
    flowgraph: FilePath | None = None
    """The user's own transceiver, for the `gnuradio` backend."""
    virtual_clock: Literal["stepped", "paced", "real"] | None = None
    radios: dict[Name | str, BenchRadio]  # read as names, in any letter case

    def __post_init__(self) -> None:
        _check_unit("band_hz", self.band_hz[1], _LOWEST_FREQUENCY_HZ, "Hz", "902e6 for 902 MHz")
        _check_unit("band_hz", self.band_hz[0], _LOWEST_BAND_EDGE_HZ, "Hz", "902e6 for 902 MHz")
        check_tuning(self.center_hz, self.sample_rate)
        if self.band_hz[0] >= self.band_hz[1]:
            raise SettingError("band_hz", "must give the lower edge first, then the upper")
        if self.containment == "cabled" and self.attenuation_db is None:
            raise SettingError("attenuation_db", "missing; a cabled bench must declare it")
        if self.containment == "open-air" and self.flowgraph is not None:
            raise SettingError("flowgraph", "in the open air, only rfduel's own flowgraph may transmit")
        for role in self.radios:
            if role not in _ROLES and not re.fullmatch(r"eavesdropper[1-9][0-9]*", role):
                raise SettingError(f"radios.{role}", f"unknown role; {suggest(role, _ROLES)}")

    @property
    def virtual_attenuation_db(self) -> float:
        """What lies between its virtual radios."""
        return ATTENUATION_DB if self.attenuation_db is None else self.attenuation_db

    def radio_settings(self, role: str) -> RadioSettings:
        """A real radio transmits at its minimum unless told. A virtual one is set to work, within its cap."""
        radio = self.radios[role]
        device, tx_gain_db, rx_gain_db = radio.device, radio.tx_gain_db, radio.rx_gain_db
        if radio.virtual:
            device = join_args({"id": role} | parse_args(device))
            working_tx_db, working_rx_db = working_gains(radio.profile.name, self.virtual_attenuation_db)
            if tx_gain_db is None and working_tx_db is not None:
                tx_gain_db = min(cap for cap in (working_tx_db, radio.max_tx_gain_db) if cap is not None)
            rx_gain_db = working_rx_db if rx_gain_db is None else rx_gain_db
        return RadioSettings(
            device,
            self.center_hz,
            self.sample_rate,
            tx_gain_db,
            rx_gain_db,
            tx_antenna=radio.tx_antenna,
            rx_antenna=radio.rx_antenna,
        )


def load_bench(path: str | Path) -> Bench:
    """Read a bench file. This opens no device, and leaves the interlock's checks to the interlock."""
    return load_file(typed_path(path), Bench, FORMAT_VERSION)


def built_in_bench(roles: Iterable[str]) -> Bench:
    """A cabled bench with a uhd-like virtual radio for each role."""
    return Bench(
        containment="cabled",
        band_hz=[902e6, 928e6],
        center_hz=915e6,
        attenuation_db=ATTENUATION_DB,
        radios={role: BenchRadio(device=f"driver={VIRTUAL_DRIVER},like=uhd") for role in roles},
    )


def check_tuning(center_hz: float, sample_rate: float) -> None:
    """Refuse figures that were meant in MHz or kHz."""
    _check_unit("center_hz", center_hz, _LOWEST_FREQUENCY_HZ, "Hz", "915e6 for 915 MHz")
    _check_unit("sample_rate", sample_rate, _LOWEST_SAMPLE_RATE, "S/s", "2e6 for 2 MS/s")


def _check_unit(key: str, value: float, least: float, unit: str, example: str) -> None:
    if value < least:
        raise SettingError(
            key, f"{value:g} {unit} is too low to be meant; the unit is {unit}, as in {example}"
        )

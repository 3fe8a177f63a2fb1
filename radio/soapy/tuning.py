"""Setting a SoapySDR device, and making sure that it did as it was told."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from rfduel.core.errors import InputError
from rfduel.radio.permit import Permit
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.binding import LOG_ERROR, RX, TX
from rfduel.radio.soapy.profiles import profile_for

_RATE_TOLERANCE = 1e-5  # no worse than a cheap crystal
_TUNING_TOLERANCE_HZ = 500.0
_GAIN_TOLERANCE_DB = 1.0  # drivers round down to whole dB
_LOCK_TIMEOUT_S, _LOCK_POLL_S = 1.0, 0.002


class RadioSettings(msgspec.Struct, frozen=True):
    """One radio's tuning, the same for both directions."""

    device: str
    """SoapySDR's arguments, such as "driver=hackrf,serial=..."."""
    center_hz: float
    sample_rate: float
    tx_gain_db: float | None = None
    """The driver's overall gain. None is its true minimum."""
    rx_gain_db: float | None = None
    """None is the middle of the range."""
    idle_tx_hz: float | None = None
    """With no permit: where to park a transmitter that leaks whenever it is open. None is `center_hz`."""
    tx_antenna: str | None = None
    """The connector, by the driver's name for it. None leaves the driver's choice."""
    rx_antenna: str | None = None

    def __post_init__(self) -> None:
        gains = (self.tx_gain_db or 0, self.rx_gain_db or 0)
        if not (
            0 < self.center_hz < math.inf and 0 < self.sample_rate < math.inf and math.isfinite(sum(gains))
        ):
            raise InputError(f"{self.device}: frequency and rate must be positive, and gains finite.")


def check_permit(settings: RadioSettings, permit: Permit | None) -> None:
    """Refuse what can be refused before the radio is opened."""
    if not permit:
        return
    profile = profile_for(settings.device)
    if not profile.transmits:
        raise InputError(f"{permit.role} must transmit, but {settings.device} can only receive.")
    least_db = profile.tx_gain_db[0] if profile.tx_gain_db else permit.max_gain_db
    permit.check(settings.center_hz, least_db if settings.tx_gain_db is None else settings.tx_gain_db)


def configure(device: Any, settings: RadioSettings, permit: Permit | None) -> dict[int, float]:
    """Apply the settings, and return the gains by direction. Call it before a stream is set up."""
    profile = profile_for(settings.device)
    if permit and not device.getNumChannels(TX):
        raise InputError(f"{permit.role} must transmit, but it can only receive")
    with logged_errors_raised():
        quieten(device)  # it may have been left at full gain
        centers_hz = {RX: settings.center_hz}
        if permit or profile.tx_on_at_open:
            centers_hz[TX] = settings.center_hz if permit else settings.idle_tx_hz or settings.center_hz
        for direction, center_hz in centers_hz.items():
            if antenna := settings.tx_antenna if direction == TX else settings.rx_antenna:
                set_antenna(device, direction, antenna)
            set_rate(device, direction, settings.sample_rate)
            tune(device, direction, center_hz)
            if profile.reports_lock:
                _wait_for_lock(device, direction)
        gains_db = {RX: set_gain(device, RX, settings.rx_gain_db)}
    if permit:  # only now that the tuning is certain
        most_db = device.getGainRange(TX, 0).maximum()
        if profile.tx_gain_db and most_db < profile.tx_gain_db[1] - _GAIN_TOLERANCE_DB:
            raise InputError(
                f"it is at full power at {most_db:g} dB, not {profile.tx_gain_db[1]:g} dB as other "
                f"{profile.name} radios are, so its output cannot be bounded"
            )
        gain_db = least_tx_gain_db(device) if settings.tx_gain_db is None else settings.tx_gain_db
        permit.check(settings.center_hz, gain_db)
        with logged_errors_raised():
            gains_db[TX] = set_gain(device, TX, gain_db)
    return gains_db


def quieten(device: Any) -> None:
    """Set every transmit channel to its least gain: a LimeSDR enables them all, though we use only one."""
    for channel in range(1, device.getNumChannels(TX)):
        device.setGain(TX, channel, float(device.getGainRange(TX, channel).minimum()))
    if device.getNumChannels(TX):
        set_gain(device, TX, None)


def least_tx_gain_db(device: Any) -> float:
    return float(device.getGainRange(TX, 0).minimum())


def set_antenna(device: Any, direction: int, name: str) -> None:
    """Checked first, since a HackRF or a bladeRF takes any name."""
    offered = {antenna.lower(): antenna for antenna in device.listAntennas(direction, 0)}
    if (antenna := offered.get(name.strip().lower())) is None:
        key = "tx_antenna" if direction == TX else "rx_antenna"
        raise InputError(f"its {key} can be {', '.join(offered.values())}, but not {name!r}")
    device.setAntenna(direction, 0, antenna)


def set_rate(device: Any, direction: int, sample_rate: float) -> None:
    # A driver that lists single rates may take others too, so the read-back decides.
    ranges = [(span.minimum(), span.maximum()) for span in device.getSampleRateRange(direction, 0)]
    if ranges and all(low == high for low, high in ranges):
        ranges = [(min(ranges)[0], max(ranges)[1])]
    _check_range("sample rate", sample_rate, ranges, "MS/s", 1e6)
    device.setSampleRate(direction, 0, float(sample_rate))
    reached = device.getSampleRate(direction, 0)
    if not math.isclose(reached, sample_rate, rel_tol=_RATE_TOLERANCE):
        raise InputError(
            f"it cannot run at {sample_rate / 1e6:g} MS/s; the nearest is {reached / 1e6:.7g} MS/s"
        )


def tune(device: Any, direction: int, center_hz: float) -> None:
    ranges = [(span.minimum(), span.maximum()) for span in device.getFrequencyRange(direction, 0)]
    _check_range("frequency", center_hz, ranges, "MHz", 1e6)
    # On an RTL-SDR the overall call would wipe the user's ppm correction, and the getter add it to the Hz.
    component = ("RF",) if "CORR" in device.listFrequencies(direction, 0) else ()
    device.setFrequency(direction, 0, *component, float(center_hz))
    reached_hz = device.getFrequency(direction, 0, *component)
    if not abs(reached_hz - center_hz) <= _TUNING_TOLERANCE_HZ:
        raise RuntimeError(f"it was tuned to {center_hz / 1e6:g} MHz, but reports {reached_hz / 1e6:g} MHz")


def set_gain(device: Any, direction: int, gain_db: float | None) -> float:
    """Returns the gain that was asked for, with the default filled in."""
    span = device.getGainRange(direction, 0)
    if gain_db is None:
        gain_db = span.minimum() if direction == TX else (span.minimum() + span.maximum()) // 2
    _check_range(
        "transmit gain" if direction == TX else "receive gain",
        gain_db,
        [(span.minimum(), span.maximum())],
        "dB",
        1,
    )
    if direction == RX and device.hasGainMode(RX, 0):
        device.setGainMode(RX, 0, False)
    device.setGain(direction, 0, float(gain_db))
    # A receiver's coarse steps do no harm. A transmitter must be no louder than it was told.
    if direction == TX and not (reached_db := device.getGain(TX, 0)) <= gain_db + _GAIN_TOLERANCE_DB:
        raise RuntimeError(f"its transmit gain was set to {gain_db:g} dB, but it reports {reached_db:g} dB")
    return float(gain_db)


@contextmanager
def logged_errors_raised() -> Iterator[None]:
    """A HackRF only logs a failed setting, and its getters echo the request."""
    errors: list[str] = []
    soapy = binding.load()
    soapy.registerLogHandler(lambda level, text: errors.append(text) if level <= LOG_ERROR else None)
    try:
        yield
    finally:
        soapy.registerLogHandler(None)
    if errors:
        raise RuntimeError(errors[0])


def _wait_for_lock(device: Any, direction: int) -> None:
    """The read-back shows what was asked of the synthesiser, and not that it got there."""
    deadline_s = time.monotonic() + _LOCK_TIMEOUT_S
    if "lo_locked" in device.listSensors(direction, 0):
        while device.readSensor(direction, 0, "lo_locked") != "true":
            if time.monotonic() > deadline_s:
                raise RuntimeError("its oscillator did not lock")
            time.sleep(_LOCK_POLL_S)


def _check_range(what: str, value: float, ranges: list[tuple[float, float]], unit: str, scale: float) -> None:
    if ranges and not any(low <= value <= high for low, high in ranges):
        offered = ", ".join(f"{low / scale:g} to {high / scale:g}" for low, high in ranges)
        raise InputError(f"a {what} of {value / scale:g} {unit} is outside its range ({offered} {unit})")

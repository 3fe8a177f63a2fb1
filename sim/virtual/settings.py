"""SoapySDR's settings calls on an opened virtual radio. Methods keep SoapySDR's names and take its words."""

# ruff: noqa: N802

from rfduel.radio.soapy.binding import RX
from rfduel.sim.virtual.hardware import Hardware
from rfduel.sim.virtual.models import Range
from rfduel.sim.virtual.wire import DriverError


class LoggedError(Exception):
    """A failure that the real driver only writes to the log."""


class Settings:
    """Frequency, rate and gain, as most drivers treat them: values out of range are clamped."""

    frequency_names: tuple[str, ...] = ("RF",)
    half_duplex = False

    def __init__(self, hardware: Hardware) -> None:
        self.hardware, self.model, self.clock = hardware, hardware.model, hardware.clock
        self.rate = 0.0
        self.automatic_gain = False
        self._gain_ranges = (self.model.tx_gains_db, self.model.rx_gains_db)
        self._elements: list[dict[str, float]] = [{}, {}]
        self._antennas: dict[int, str] = {}
        self._time_offset_ns = 0

    def getDriverKey(self) -> str:
        return self.model.driver_key

    def getHardwareKey(self) -> str:
        return f"virtual {self.model.name}"

    def getNumChannels(self, direction: int) -> bool:
        return bool(self._gain_ranges[direction])

    def getFullDuplex(self) -> bool:
        return bool(self.model.tx_gains_db) and not self.half_duplex

    def listAntennas(self, direction: int) -> tuple[str, ...]:
        return self.model.rx_antennas if direction == RX else self.model.tx_antennas

    def getAntenna(self, direction: int) -> str:
        return self._antennas.get(direction, self.listAntennas(direction)[0])

    def setAntenna(self, direction: int, name: str) -> None:
        if name in self.listAntennas(direction):
            self._antennas[direction] = name
        elif len(self.model.rx_antennas) > 1:  # a driver with no choice to offer ignores the call
            raise DriverError(f'unknown antenna "{name}"')

    def listGains(self, direction: int) -> list[str]:
        return [name for name in self._gain_ranges[direction] if name]

    def hasGainMode(self, direction: int) -> bool:
        return self.model.has_agc and direction == RX

    def setGainMode(self, direction: int, automatic: int) -> None:
        if self.hasGainMode(direction):
            self.automatic_gain = bool(automatic)

    def getGainMode(self, direction: int) -> bool:
        return self.automatic_gain and direction == RX

    def getGainRange(self, direction: int, name: str) -> Range:
        if name not in self._gain_ranges[direction]:
            raise DriverError(f'unknown gain "{name}"')
        return self._gain_ranges[direction][name]

    def getGain(self, direction: int, name: str) -> float:
        self.getGainRange(direction, name)
        return self._element_gains(direction)[name] if name else self.hardware.gain_db[direction]

    def setGain(self, direction: int, name: str, gain_db: float) -> None:
        gain_db = self.round_gain(clamp(gain_db, self.getGainRange(direction, name)))
        elements = self._element_gains(direction) if name else {}
        if name:
            elements[name] = gain_db
            ranges = self._gain_ranges[direction]
            gain_db = ranges[""][0] + sum(value - ranges[key][0] for key, value in elements.items())
        self._elements[direction] = elements
        if not self.getGainMode(direction):
            self.hardware.gain_db[direction] = gain_db
            self.hardware.apply()

    def round_gain(self, gain_db: float) -> float:
        return round(4 * gain_db) / 4

    def listFrequencies(self) -> tuple[str, ...]:
        return self.frequency_names

    def hasFrequencyCorrection(self) -> bool:
        return "CORR" in self.frequency_names

    def getFrequencyRange(self, name: str) -> Range:
        return (-1000, 1000) if name == "CORR" else self.model.frequency_hz

    def getFrequency(self, direction: int, name: str) -> float:
        return self.hardware.frequency_hz[direction] if name in ("", "RF") else 0.0

    def setFrequency(self, direction: int, name: str, frequency_hz: float) -> None:
        if name in ("", "RF"):
            self.tune((direction,), frequency_hz)

    def tune(self, directions: tuple[int, ...], frequency_hz: float) -> None:
        reached_hz = clamp(frequency_hz, self.model.frequency_hz)
        if self.hardware.failing_tunes or reached_hz != frequency_hz:
            self.hardware.failing_tunes = max(self.hardware.failing_tunes - 1, 0)
            failure = f"could not tune to {frequency_hz:.0f} Hz"
            if self.model.failed_tune != "silent":
                raise {"throws": DriverError, "logs": LoggedError}[self.model.failed_tune](failure)
            return
        for direction in directions:
            self.hardware.frequency_hz[direction] = reached_hz
        self.hardware.apply()

    def getSampleRateRange(self) -> list[float]:
        return [edge for rates in self.model.rates for edge in rates]

    def getSampleRate(self) -> float:
        return self.rate or self.clock.rate

    def setSampleRate(self, rate: float) -> None:
        self.rate = self.round_rate(rate)

    def round_rate(self, rate: float) -> float:
        return float(int(clamp(rate, (self.model.rates[0][0], self.model.rates[-1][1]))))

    def hasHardwareTime(self) -> bool:
        return self.model.timed

    def getHardwareTime(self) -> int:
        return self.stamp_ns(self.clock.now) if self.model.timed else 0

    def setHardwareTime(self, time_ns: int, what: str) -> None:
        if what != "CMD":
            self._time_offset_ns += time_ns - self.stamp_ns(self.clock.now)

    def stamp_ns(self, sample: int) -> int:
        return round(self.clock.seconds(sample) * 1e9) + self._time_offset_ns

    def sample_at(self, time_ns: int) -> int:
        return round((time_ns - self.stamp_ns(0)) * 1e-9 * self.clock.rate)

    def _element_gains(self, direction: int) -> dict[str, float]:
        """As they were set by name, or else the overall gain shared out from the first element on."""
        if self._elements[direction]:
            return dict(self._elements[direction])
        (_, overall), *ranges = self._gain_ranges[direction].items()
        spare, gains = self.hardware.gain_db[direction] - overall[0], {}
        for name, (least, most) in ranges:
            gains[name] = min(least + spare, most)
            spare -= gains[name] - least
        return gains


def clamp(value: float, bounds: Range) -> float:
    return min(max(bounds[0], value), bounds[1])

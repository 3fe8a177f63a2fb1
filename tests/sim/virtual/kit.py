"""Radios and signals for tests that go through the real SoapySDR library."""

import itertools

import numpy as np

from rfduel.radio.permit import Permit
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.binding import RX, TIMEOUT, TX
from rfduel.radio.soapy.devices import open_radio
from rfduel.radio.soapy.tuning import RadioSettings
from rfduel.sim.virtual.models import MODELS, working_gains

CENTER_HZ, RATE = 915e6, 2e6
LOW_HZ, HIGH_HZ = -375e3, 250e3  # the two channels, relative to the tuning
RECEIVERS = list(MODELS)
TRANSMITTERS = [like for like in MODELS if like != "rtlsdr"]

_numbers = itertools.count()


def tone(offset_hz, count=4096, amplitude=0.4):
    return (amplitude * np.exp(2j * np.pi * offset_hz / RATE * np.arange(count))).astype(np.complex64)


def burst(offset_hz, count=2000):
    return tone(offset_hz, count) * np.hanning(count).astype(np.float32)


def envelope(samples, offset_hz):
    """The amplitude within about 60 kHz of `offset_hz`, for each 16 samples."""
    mixed = (samples - samples.mean()) * tone(-offset_hz, len(samples), 1)
    return np.abs(mixed[: len(mixed) // 16 * 16].reshape(-1, 16).mean(axis=1))


def present(samples, offset_hz):
    return envelope(samples, offset_hz) > 0.06


def permit(log_path, **changes):
    channels = tuple((CENTER_HZ + offset - 90e3, CENTER_HZ + offset + 90e3) for offset in (LOW_HZ, HIGH_HZ))
    limits = {"max_gain_db": 89, "interference": True, "lease_s": 3, "time_limit_s": 600}
    where = {"role": "tester", "band_hz": (902e6, 928e6), "channels_hz": channels, "log_path": str(log_path)}
    return Permit(**where | limits | changes)


def settings(device, like, **changes):
    tx_gain_db, rx_gain_db = working_gains(like, 40)
    gains = {"tx_gain_db": tx_gain_db, "rx_gain_db": rx_gain_db}
    return RadioSettings(device, **{"center_hz": CENTER_HZ, "sample_rate": RATE} | gains | changes)


class Raw:
    """A device used as any SoapySDR program would use it, with none of the adapter's care."""

    def __init__(self, name, device, like):
        self.name, self.device = name, binding.load().Device(device)
        self.directions = [direction for direction in (TX, RX) if self.device.getNumChannels(direction)]
        for direction in self.directions:
            self.device.setSampleRate(direction, 0, RATE)
            self.device.setFrequency(direction, 0, CENTER_HZ)
            self.device.setGainMode(direction, 0, False)
            self.device.setGain(direction, 0, working_gains(like, 40)[direction])
        self.streams = {}

    def start(self, direction, sample_format="CF32", **args):
        self.streams[direction] = self.device.setupStream(direction, sample_format, [0], args)
        assert self.device.activateStream(self.streams[direction]) == 0
        return self

    def read(self, count, timeout_s=1.0):
        out = np.zeros(count, np.complex64)
        result = self.device.readStream(self.streams[RX], [out], count, 0, int(timeout_s * 1e6))
        return result, out[: max(result.ret, 0)]

    def read_all(self, count):
        pieces = []
        while count:
            result, samples = self.read(count)
            assert result.ret > 0
            pieces.append(samples)
            count -= result.ret
        return np.concatenate(pieces)

    def write(self, samples, flags=0, time_ns=0):
        return self.device.writeStream(self.streams[TX], [samples], len(samples), flags, time_ns).ret

    def write_all(self, samples, flags=0):
        while len(samples):
            count = self.write(samples, flags)
            assert count > 0 or count == TIMEOUT
            samples = samples[max(count, 0) :]

    def status(self, timeout_s=0.1):
        return self.device.readStreamStatus(self.streams[TX], int(timeout_s * 1e6))

    def close(self):
        while self.streams:
            self.device.closeStream(self.streams.popitem()[1])
        self.device.close()


class Lab:
    """Fresh radios on an ether that a module's tests share, since starting one takes most of a second."""

    def __init__(self, ether, log_path, cleanup):
        self.ether, self.log_path, self._cleanup = ether, log_path, cleanup

    def name(self, like, ppm=0):
        """A new radio's id and device string."""
        name = f"{like}{next(_numbers)}"
        return name, f"driver=rfduel,like={like},id={name},ppm={ppm}"

    def radio(self, like, transmits=False, ppm=0, limits=None, **changes):
        name, device = self.name(like, ppm)
        leave = permit(self.log_path, **limits or {}) if transmits else None
        radio = self._cleanup.enter_context(open_radio(settings(device, like, **changes), leave))
        radio.name = name
        return radio

    def raw(self, like, ppm=0, args=""):
        name, device = self.name(like, ppm)
        raw = Raw(name, f"{device},{args}", like)
        self._cleanup.callback(raw.close)
        return raw

    def radiated(self, radio, kind="signal"):
        return [one for one in self.ether.radiated() if one.radio == radio.name and one.kind == kind]


def lies_on(radiation, offset_hz):
    return all(abs(edge - CENTER_HZ - offset_hz) < 90e3 for band in radiation.bands_hz for edge in band)

"""A `Port` on a SoapySDR device."""

from contextlib import ExitStack, suppress
from typing import Any

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError
from rfduel.radio.permit import Permit
from rfduel.radio.port import PortTraits
from rfduel.radio.soapy.binding import RX, TX
from rfduel.radio.soapy.discovery import named_errors, open_device, select, shut_down
from rfduel.radio.soapy.profiles import Profile, join_args, profile_for
from rfduel.radio.soapy.streams import ClockedTxStream, RxStream, TxStream
from rfduel.radio.soapy.tuning import RadioSettings, check_permit, configure, quieten

_claimed: dict[str, str] = {}  # the radios that this process has open


class SoapyPort:
    """Opens and tunes a radio. Its transmitter is set up only against a permit that covers the tuning.

    A stream is activated by its first use.
    """

    def __init__(self, settings: RadioSettings, permit: Permit | None = None) -> None:
        profile = profile_for(settings.device)
        check_permit(settings, permit)
        self._name = settings.device
        self._tx: TxStream | None = None
        self._active: set[int] = set()
        with ExitStack() as opened:
            opened.callback(_claimed.pop, _claim(settings.device, profile))
            self._device = open_device(settings.device)
            opened.callback(self._close_device)
            with named_errors(settings.device, "could not be set up"):
                self._gains_db = configure(self._device, settings, permit)
                self._rx = RxStream(self._device, self._name, profile, settings.sample_rate)
                opened.callback(self._close_receiver)
                if permit:
                    kind = TxStream if profile.tx_pacing == "queue" else ClockedTxStream
                    self._tx = kind(self._device, self._name, profile, settings.sample_rate)
                    opened.callback(shut_down, self._device, self._tx.stream, self._tx.abort)
                self.traits = self._traits(settings, profile)
            self._opened = opened.pop_all()

    @property
    def underflows(self) -> int:
        return self._tx.underflows if self._tx else 0

    @property
    def rx_blocks(self) -> bool:
        return self._rx.blocks

    @property
    def rx_latency(self) -> int:
        return self._rx.latency()

    @property
    def tx_queue(self) -> int:
        return self._tx.queue if self._tx else 0

    def read(self, out: Samples, wait: bool) -> int:
        if RX not in self._active:
            self._activate(RX, self._rx.stream)
            self._rx.restarted()
        return self._rx.read(out, wait)

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        if not self._tx:
            raise InputError(f"The radio {self._name} was opened without a permit to transmit.")
        if TX not in self._active:
            self._activate(TX, self._tx.stream)
        return self._tx.write(samples, last, wait)

    def drain(self) -> None:
        if self._tx:
            self._tx.drain()

    def close(self) -> None:
        self._active.clear()
        self._opened.close()
        self._device = self._tx = None  # a call on a closed device would use freed memory

    def _traits(self, settings: RadioSettings, profile: Profile) -> PortTraits:
        return PortTraits(
            name=self._name,
            sample_rate=settings.sample_rate,
            center_hz=settings.center_hz,
            tx_gain_db=self._gains_db.get(TX),
            half_duplex=bool(self._tx) and (profile.half_duplex or not self._device.getFullDuplex(TX, 0)),
            rx_block=self._rx.block,
            rx_queue=self._rx.queue,
            rx_empties=profile.rx_empties,
            rx_startup=profile.rx_startup,
            tx_block=profile.tx_block,
            tx_flush=profile.tx_queue,
            tx_preroll=profile.tx_preroll,
        )

    def _activate(self, direction: int, stream: Any) -> None:
        if self._device is None:
            raise InputError(f"The radio {self._name} has been closed.")
        with named_errors(self._name, "could not start streaming"):
            if self.traits.half_duplex:  # both directions share one amplifier
                self._active.clear()
                self._device.setGain(direction, 0, self._gains_db[direction])
            if code := self._device.activateStream(stream):
                raise RuntimeError(f"its driver returned {code}")
        self._active.add(direction)

    def _close_device(self) -> None:
        with suppress(RuntimeError):
            quieten(self._device)  # a set-up that fails may have raised the gain already
        self._device.close()

    def _close_receiver(self) -> None:
        for step in (self._device.deactivateStream, self._device.closeStream):
            with suppress(RuntimeError):
                step(self._rx.stream)


def _claim(device: str, profile: Profile) -> str:
    """SoapySDR would hand a second caller the same object, and a second Pluto the first one's connection."""
    key = profile.name if profile.one_per_process else join_args(select(device))
    if key in _claimed:
        raise InputError(
            f"{device} cannot be opened in the process that has {_claimed[key]} open. "
            "Give each role a radio of its own, and each Pluto a process of its own."
        )
    _claimed[key] = device
    return key

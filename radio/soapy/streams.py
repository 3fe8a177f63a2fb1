"""SoapySDR's stream calls, with checked buffers and each driver's way of telling what went wrong."""

import time
from typing import Any

import numpy as np

from rfduel.core.arrays import Samples
from rfduel.core.errors import InputError, RunError
from rfduel.radio.host_clock import ARRIVAL_JITTER_S, HostClock
from rfduel.radio.port import LOST
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.binding import (
    CORRUPTION,
    END_BURST,
    HAS_TIME,
    NOT_SUPPORTED,
    OVERFLOW,
    RX,
    TIMEOUT,
    TX,
    UNDERFLOW,
)
from rfduel.radio.soapy.discovery import named_errors
from rfduel.radio.soapy.profiles import Profile
from rfduel.radio.transmit_lead import TransmitLead

_WAIT_US = 100_000
_ABORT_WAIT_US = 10_000
_FILTER_DELAY = 128  # samples between the antenna and their timestamps
_MOST_REPORTS = 64  # a driver that never stops reporting must not hold us
_STEPS_IN_LEAD = 4
_ACK_GRACE_S = 0.05
_STOPPED_CLOCK_S = 6.0
_CLOCK_MEMORY_S = 10.0  # a backlog that grows by 0.1% of real time shows, and drift of 100 ppm does not


def _checked(samples: Samples, writable: bool) -> list[Samples]:
    """The binding passes a bare address, so any other array would be overrun or misread."""
    flags = samples.flags
    if (
        samples.dtype != np.complex64
        or samples.ndim != 1
        or not flags.c_contiguous
        or writable > flags.writeable
    ):
        raise InputError("SoapySDR needs one contiguous row of complex64 samples.")
    return [samples]


def _failure(name: str, verb: str, code: int) -> RunError:
    reason = binding.load().errToStr(code) if code < 0 else "a block was not taken"
    return RunError(f"The radio {name} failed while {verb} ({reason}). Check that it is still plugged in.")


def _time_ns(device: Any, name: str) -> int:
    with named_errors(name, "failed while its clock was read"):
        return int(device.getHardwareTime())


class RxStream:
    def __init__(self, device: Any, name: str, profile: Profile, sample_rate: float) -> None:
        self.stream = device.setupStream(RX, "CF32", [0], dict(profile.rx_args))
        self.block = int(device.getStreamMTU(self.stream))
        self._device, self._name, self._loss = device, name, profile.rx_loss
        if self._loss == "silent":  # a Pluto's blocks grow with the rate, whatever its MTU says
            self.block = 1 << int(sample_rate / 60).bit_length()
        self._has_clock = profile.tx_pacing == "radio clock"
        self._latency_bound = self.block + round(profile.rx_latency_s * sample_rate)
        self._sample_ns = 1e9 / sample_rate
        self.queue = profile.rx_queue_blocks * self.block
        self._safe_absence_s = (self.queue - self.block) / sample_rate
        self._rate, self._margin = sample_rate, (profile.rx_latency_s + ARRIVAL_JITTER_S) * sample_rate
        # Samples that polls have brought, for as long as none has come back empty.
        self._polled = 0 if profile.rx_may_block else None
        self._position = 0
        self._next_ns: float | None = None
        self._read_at = 0.0
        self._until_gap = 0  # after too long an absence: samples left in a queue that may have overflowed

    @property
    def blocks(self) -> bool:
        """Shown when polls have brought more than the queue can hold."""
        return self._polled is not None and self._polled > self.queue

    def latency(self) -> int:
        """As `Port.rx_latency`. A radio's clock tells exactly."""
        if self.blocks:
            unread = min(max(self._clock.taken() - self._position, 0), self.queue + self.block)
            return round(unread + self._margin)
        if not self._has_clock or self._next_ns is None:
            return self._latency_bound
        return (
            max(round((_time_ns(self._device, self._name) - self._next_ns) / self._sample_ns), 0)
            + _FILTER_DELAY
        )

    def restarted(self) -> None:
        self._next_ns, self._read_at = None, time.monotonic()
        self._clock, self._position = HostClock(self._rate, round(_CLOCK_MEMORY_S * self._rate)), 0

    def read(self, out: Samples, wait: bool) -> int:
        if self._loss == "silent" and time.monotonic() - self._read_at > self._safe_absence_s:
            self._until_gap = self._until_gap or self.queue
        timeout_us = _WAIT_US if wait and not self._until_gap else 0
        result = self._device.readStream(self.stream, _checked(out, True), len(out), 0, timeout_us)
        count: int = result.ret
        self._read_at = time.monotonic()
        if not wait and self._polled is not None:
            self._polled = None if count in (TIMEOUT, 0) else self._polled + max(count, 0)
        if count in (TIMEOUT, 0):
            self._until_gap = 0  # the queue was not full after all
            return 0
        if count in (OVERFLOW, CORRUPTION):
            self._next_ns = None
            return LOST
        if count < 0:
            raise _failure(self._name, "receiving", count)
        self._position += count
        self._clock.reached(self._position)
        if self._until_gap:
            self._until_gap = max(self._until_gap - count, 0)
            return count if self._until_gap else LOST
        if self._loss == "stamps" and result.flags & HAS_TIME:
            expected_ns, self._next_ns = self._next_ns, result.timeNs + count * self._sample_ns
            if expected_ns is not None and abs(result.timeNs - expected_ns) > 8 * self._sample_ns:
                return LOST
        return count


class TxStream:
    """For a driver whose queue is short enough to pace the writer by filling up."""

    def __init__(self, device: Any, name: str, profile: Profile, sample_rate: float) -> None:
        self.stream = device.setupStream(TX, "CF32", [0], dict(profile.tx_args))
        self.queue = profile.tx_queue
        self.underflows = 0
        self._device, self._name, self._profile = device, name, profile
        self._in_burst = 0  # samples accepted since the last burst ended

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        before = self._in_burst
        count = self._write(samples, last, _WAIT_US * wait)
        # An idle transmitter reports underflows too. They count only once a burst has filled the queue.
        if before <= self.queue < before + count:
            self._count_underflows()
        elif last and count == len(samples):
            self.underflows += self._count_underflows()
        return count

    def drain(self) -> None:
        """The zeros after the burst have pushed it out."""

    def abort(self) -> None:
        if self._in_burst:
            zeros = np.zeros(max(self._profile.tx_block, 32), np.complex64)
            self._device.writeStream(self.stream, [zeros], len(zeros), END_BURST, 0, _ABORT_WAIT_US)

    def _write(self, samples: Samples, last: bool, timeout_us: int) -> int:
        buffers = _checked(samples, False)
        count: int = self._device.writeStream(
            self.stream, buffers, len(samples), END_BURST * last, 0, timeout_us
        ).ret
        if count in (TIMEOUT, UNDERFLOW):
            self.underflows += count == UNDERFLOW
            return 0
        if count < 0 or (count == self._profile.failed_write and count != len(samples)):
            raise _failure(self._name, "transmitting", count)
        self._in_burst = 0 if last and count == len(samples) else self._in_burst + count
        return count

    def _status(self, timeout_s: float) -> Any:
        return self._device.readStreamStatus(self.stream, round(timeout_s * 1e6))

    def _count_underflows(self) -> int:
        underflows = 0
        for _ in range(_MOST_REPORTS):
            code = self._status(0).ret
            if code in (TIMEOUT, NOT_SUPPORTED):
                break
            underflows += code == UNDERFLOW
        return underflows


class ClockedTxStream(TxStream):
    """For a driver whose queue is long or unknown: the writer stays a short lead ahead of a clock."""

    def __init__(self, device: Any, name: str, profile: Profile, sample_rate: float) -> None:
        super().__init__(device, name, profile, sample_rate)
        self._lead = TransmitLead(profile.tx_lead_s, sample_rate)
        self.queue = self._lead.samples
        self._rate = sample_rate
        self._latency = round(profile.tx_latency_s * sample_rate)
        self._by_radio = profile.tx_pacing == "radio clock"
        self._began = self._ends = 0  # on the clock, in samples

    def write(self, samples: Samples, last: bool, wait: bool) -> int:
        now = self._now()
        if not self._in_burst:
            self._began = self._ends = now
        self._ends = max(self._ends, now + self._latency)
        if not last:  # the end of a burst is never held up: the lease has bounded it
            step = min(self.queue // _STEPS_IN_LEAD, len(samples))
            room = now + self.queue - self._ends
            if room < step:
                if wait:
                    self._pause(step - room)
                return 0
            samples = samples if room >= len(samples) else samples[: room - room % step]
        count = self._write(samples, last, _WAIT_US * wait)
        self._ends += count
        return count

    def drain(self) -> None:
        """Wait for the burst's acknowledgement, or until it is overdue."""
        overdue = self._ends + round(_ACK_GRACE_S * self._rate)
        deadline = time.monotonic() + (overdue - self._began) / self._rate + _STOPPED_CLOCK_S
        left = overdue - self._began
        while not self._pause(left) and (left := overdue - self._now()) > 0:
            if time.monotonic() > deadline:
                raise RunError(f"The clock of the radio {self._name} has stopped.")
        self._lead.end_burst(self.underflows)
        self.queue = self._lead.samples

    def _now(self) -> int:
        if not self._by_radio:
            return round(time.monotonic() * self._rate)
        return round(_time_ns(self._device, self._name) * 1e-9 * self._rate)

    def _pause(self, samples: int) -> bool:
        """Wait up to this long for a report, and tell whether it was the end of the current burst."""
        if not self._by_radio:
            time.sleep(min(samples / self._rate, _WAIT_US * 1e-6))
            return False
        report = self._status(min(samples / self._rate + 1e-6, _WAIT_US * 1e-6))
        self.underflows += report.ret == UNDERFLOW
        return bool(
            report.ret == 0 and report.flags & END_BURST and report.timeNs * 1e-9 * self._rate >= self._began
        )

import resource
import time

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.core.errors import InputError, RunError
from rfduel.radio.permit import Gate, Transmission
from tests.sim.virtual.kit import CENTER_HZ, HIGH_HZ, LOW_HZ, RATE, burst, permit, tone


@pytest.fixture
def log_path(tmp_path):
    return tmp_path / "transmissions.jsonl"


def gate(log_path, **changes):
    return Gate(permit(log_path, **changes), CENTER_HZ, RATE, 10.0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"band_hz": (916e6, 928e6)}, "oscillator at 915 MHz"),
        ({"band_hz": (914.6e6, 928e6)}, "channel 914.535-914.715 MHz"),
        ({"max_gain_db": 9.5}, "above the cap"),
        ({"max_gain_db": float("nan")}, "above the cap"),
        ({"lease_s": 0}, "positive and finite"),
        ({"time_limit_s": float("inf")}, "positive and finite"),
    ],
)
def test_a_tuning_outside_the_permit_is_refused(log_path, changes, message):
    with pytest.raises(InputError, match=message):
        gate(log_path, **changes)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (burst(HIGH_HZ) * np.float32("nan"), "NaN"),
        (tone(HIGH_HZ, amplitude=1.0), "beyond full scale"),
        (burst(HIGH_HZ)[:0], "missing"),
        (burst(HIGH_HZ).astype(np.complex128), "complex64"),
        (burst(HIGH_HZ)[::2], "contiguous"),
        (burst(0), "not confined"),
        (burst(HIGH_HZ) + burst(700e3) / 20, "not confined"),
    ],
)
def test_bad_samples_are_refused_and_not_logged(log_path, samples, message):
    for admit in (gate(log_path).admit_burst, gate(log_path).admit_loop):
        with pytest.raises(RunError, match=message):
            admit(1, samples)
    assert log_path.read_bytes() == b""


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(-1e6, 1e6))
def test_a_burst_passes_only_on_a_permitted_channel(tmp_path_factory, offset_hz):
    distance_hz = min(abs(offset_hz - channel_hz) for channel_hz in (LOW_HZ, HIGH_HZ))
    try:
        gate(tmp_path_factory.getbasetemp() / "sweep.jsonl").admit_burst(1, burst(offset_hz))
    except RunError:
        assert distance_hz > 85e3
    else:
        assert distance_hz < 90e3


def test_each_slot_has_one_lease(log_path):
    leased = gate(log_path, lease_s=5000 / RATE)
    leased.admit_burst(1, burst(HIGH_HZ))
    assert leased.admit_loop(1, tone(LOW_HZ)) == 3000
    leased.end_loop(1500)
    with pytest.raises(RunError, match="slot 1 needs more than its lease"):
        leased.admit_burst(1, burst(HIGH_HZ))
    leased.admit_burst(2, burst(HIGH_HZ) + burst(LOW_HZ))
    with pytest.raises(RunError, match="lease of slot 1 has ended"):
        leased.admit_burst(1, burst(HIGH_HZ))
    log = msgspec.json.Decoder(Transmission).decode_lines(log_path.read_bytes())
    assert [(line.slot, line.kind, line.samples, line.channels) for line in log] == [
        (1, "burst", 2000, (1,)),
        (1, "hold", 3000, (0,)),
        (1, "release", 1500, ()),
        (2, "burst", 2000, (0, 1)),
    ]


def test_nothing_passes_after_the_time_limit(log_path):
    brief = gate(log_path, time_limit_s=0.001)
    time.sleep(0.002)
    with pytest.raises(RunError, match="time limit"):
        brief.admit_burst(1, burst(HIGH_HZ))


def test_nothing_passes_that_cannot_be_logged():
    with pytest.raises(RunError, match="log cannot be written: No space"):
        gate("/dev/full").admit_burst(1, burst(HIGH_HZ))


def test_a_log_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(RunError, match=r"absent/log cannot be opened"):
        gate(tmp_path / "absent" / "log")


def test_nothing_passes_on_half_a_line_of_log(log_path):
    filling, limits = gate(log_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    samples = burst(HIGH_HZ)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(RunError, match="log cannot be written"):
            filling.admit_burst(1, samples)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

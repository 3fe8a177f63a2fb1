import numpy as np
import pytest

from rfduel.flowgraphs.backlog import FrameClock, RadioClock
from rfduel.flowgraphs.frames import Frame, Tag

RATE, BLOCK = 1e6, np.zeros(1000, np.complex64)


def test_the_host_clock_counts_what_a_held_up_graph_has_yet_to_deliver():
    now_s = 0.0
    clock = FrameClock(RATE, 100_000, lambda: now_s)
    for block in range(1, 400):
        # Held up from 200 to 260 ms, it catches up at ten times the rate.
        now_s = max(block / 1000, 0.26 + (block - 200) / 10_000 if block > 200 else 0)
        clock.arrived(Frame((block - 1) * 1000, [], BLOCK))
        assert clock.taken() == pytest.approx(now_s * RATE)


def test_the_host_clock_forgets_a_slow_start_and_does_not_drift():
    now_s = 0.0
    clock = FrameClock(RATE, 100_000, lambda: now_s)
    for block in range(1, 10_001):
        now_s = 0.5 + block / 1000 * (1 + 100e-6)
        clock.arrived(Frame((block - 1) * 1000, [], BLOCK))
    assert 10_000_000 <= clock.taken() < 10_000_020


def test_the_radio_clock_follows_the_stamp_after_an_overflow():
    clock = RadioClock(RATE, lambda: 12_000_000_000)
    clock.arrived(Frame(0, [Tag(0, "rx_time", [10, 0.0])], BLOCK))
    assert clock.taken() == pytest.approx(2e6)
    clock.arrived(Frame(1000, [Tag(1500, "rx_time", [11, 0.75])], BLOCK))
    assert clock.taken() == pytest.approx(251_500)

"""Holds a run to a slot duration."""

import time
from collections.abc import Iterator


def paced_slots(slots: int, slot_s: float | None) -> Iterator[int]:
    """The slot numbers from 1, each at its time.

    A slot whose time has wholly passed is skipped, so that a periodic interferer's phase stays right.
    The clock starts after slot 1, which pays for compilation.
    """
    if slot_s is None:
        yield from range(1, slots + 1)
        return
    started_s = time.monotonic()
    yield 1
    started_s = max(started_s, time.monotonic() - slot_s)
    slot = 1
    while (slot := max(slot + 1, int((time.monotonic() - started_s) / slot_s) + 1)) <= slots:
        time.sleep(max(started_s + (slot - 1) * slot_s - time.monotonic(), 0))
        yield slot

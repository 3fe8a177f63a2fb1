"""Holds a run to a slot duration."""

from collections.abc import Callable, Iterator
from time import monotonic, sleep


def paced_slots(
    last: int,
    slot_s: float | None,
    *,
    first: int = 1,
    skipping: bool = True,
    sleep: Callable[[float], object] = sleep,
) -> Iterator[int]:
    """The slot numbers from `first` to `last`, each at its time.

    A slot whose time has wholly passed is skipped, so that a periodic interferer's phase stays right.
    Without `skipping` it is played late, and the clock is set back. The first slot may always overrun,
    since it pays for compilation.
    """
    if slot_s is None:
        yield from range(first, last + 1)
        return
    slot, due_s = first, monotonic()
    while slot <= last:
        sleep(max(due_s - monotonic(), 0))
        yield slot
        due_s += slot_s
        late_s = max(monotonic() - due_s, 0)
        if skipping and slot > first:
            missed = int(late_s / slot_s)
            slot, due_s = slot + missed, due_s + missed * slot_s
        else:
            due_s += late_s
        slot += 1

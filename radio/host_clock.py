"""How many samples a radio has taken by now, judged from when the earlier ones arrived."""

import time
from collections import deque
from collections.abc import Callable

ARRIVAL_JITTER_S = 0.01
"""How late even the most prompt of the recent reads may have been."""


class HostClock:
    """Sampling has gone on at the full rate since the read that came most promptly.

    Only the last `memory` samples count, so that drift and lost samples do not add up. A backlog that lasts
    for longer is taken for none.
    """

    def __init__(self, sample_rate: float, memory: int, now_s: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._memory, self._now_s = sample_rate, memory, now_s
        self._leads = deque([(0, -sample_rate * now_s())])  # (position, its lead over the clock), falling

    def reached(self, position: int) -> None:
        """Note that this many samples have arrived."""
        lead = position - self._rate * self._now_s()
        while self._leads and self._leads[-1][1] <= lead:
            self._leads.pop()
        self._leads.append((position, lead))
        while self._leads[0][0] < position - self._memory:
            self._leads.popleft()

    def taken(self) -> float:
        return self._leads[0][1] + self._rate * self._now_s()

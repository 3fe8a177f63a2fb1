"""The one sample clock of an ether, and the lock that guards all of its state."""

import threading
import time
from abc import ABC, abstractmethod
from typing import Literal

ClockKind = Literal["stepped", "paced", "real"]

PATIENCE_S = 2.0

_MOST_ARREARS_S = 0.05  # a paced clock makes up for no more


class Brake(ABC):
    """A stream that the clock must not leave behind, unless it has held the clock up for too long."""

    active = abandoned = False
    used_at = 0.0

    @abstractmethod
    def horizon(self) -> int | None:
        """The latest time at which it has neither overflowed nor run dry."""

    def use(self) -> None:
        self.abandoned, self.used_at = False, time.monotonic()


class Clock:
    """Time in samples.

    A "real" clock follows the wall. A "stepped" one moves only while a call is blocked waiting for it,
    and never past a brake, so results do not depend on how busy the computer is. A "paced" clock
    follows the wall, but waits for the brakes too.
    """

    def __init__(self, kind: ClockKind) -> None:
        self.real = kind == "real"
        self.rate = 2e6
        self.brakes: list[Brake] = []
        self.changed = threading.Condition(threading.Lock())
        self.paced = kind == "paced"
        self._now = 0
        self._stuck_since: float | None = None
        self._anchor = (time.monotonic(), 0)  # a wall time, and the clock's reading then
        self._epoch = (0.0, 0)  # seconds and samples at the last change of rate

    @property
    def now(self) -> int:
        return self._by_the_wall() if self.real else self._now

    @property
    def streaming(self) -> bool:
        return any(brake.active for brake in self.brakes)

    def seconds(self, sample: int) -> float:
        return self._epoch[0] + (sample - self._epoch[1]) / self.rate

    def set_rate(self, rate: float) -> None:
        now = self.now
        self._epoch, self._anchor, self.rate = (self.seconds(now), now), (time.monotonic(), now), rate

    def after(self, timeout_s: float) -> int:
        return self.now + round(timeout_s * self.rate)

    def tick(self) -> None:
        """Bring a paced clock up to the wall, as far as the brakes allow."""
        if self.paced:
            wall = self._by_the_wall()
            self._step(wall)
            arrears = wall - self._now - round(_MOST_ARREARS_S * self.rate)
            self._anchor = (self._anchor[0], self._anchor[1] - max(arrears, 0))

    def wait_until(self, target: int) -> None:
        """Return when the clock reads `target`. Other calls are served meanwhile."""
        while self.now < target:
            if (self.real or self.paced) and (ahead := target - self._by_the_wall()) > 0:
                self.changed.wait(ahead / self.rate)
                self.tick()
            elif not self.real and not self._step(target):
                self.changed.wait(PATIENCE_S / 20)

    def wake(self) -> None:
        """Tell waiting calls that a brake has moved."""
        if not self.real:
            self.changed.notify_all()

    def _step(self, target: int) -> bool:
        """Move towards `target`, and tell whether that worked. Brakes that hold too long are let go."""
        reach = min((self._limit(brake, target) for brake in self.brakes), default=target)
        if reach > self._now:
            self._now, self._stuck_since = reach, None
            self.changed.notify_all()
            return True
        if target > self._now:
            self._stuck_since = self._stuck_since or time.monotonic()
            if time.monotonic() - self._stuck_since > PATIENCE_S:
                for brake in self.brakes:
                    idle = brake.used_at < self._stuck_since
                    brake.abandoned |= self._limit(brake, target) < (target if idle else self._now + 1)
        return False

    @staticmethod
    def _limit(brake: Brake, target: int) -> int:
        horizon = None if brake.abandoned else brake.horizon()
        return target if horizon is None else min(horizon, target)

    def _by_the_wall(self) -> int:
        return self._anchor[1] + int((time.monotonic() - self._anchor[0]) * self.rate)

"""Feeds the slot loop its slots, and applies the presenter's controls between them.

Between slots nothing is on the air, so that is where a run pauses and stops.
"""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from time import monotonic
from typing import Any

import msgspec
import numpy as np

from rfduel.agents.game import SlotRecord
from rfduel.agents.hopping.catalogue import GENIE
from rfduel.agents.hopping.loop import HoppingLoop
from rfduel.agents.secrecy.loop import SecrecyLoop
from rfduel.agents.secrecy.policy import LISTEN
from rfduel.core.arrays import Bools
from rfduel.live.controls import Change, Control, JammerPattern, Jamming, Pace, Pause, Policy, Step, Stop
from rfduel.live.waterfall import WaterfallWriter
from rfduel.match import Match
from rfduel.pacing import paced_slots
from rfduel.run_folder import RunFolder

LONGEST_PAUSE_S = 3600.0
_WATCH_INTERVAL_S = 0.5
_EASY_PACE = 50.0
"""Up to this many slots a second, spectra and frames fit between the slots and need no rationing."""


class Director:
    """`send` may be called from any thread. All else runs in the conductor's.

    A run with `slot_s` skips the slots that it misses, until the presenter sets a pace. A pace never skips.
    A pause ends the run once it reaches `deadline_s`, on the monotonic clock.
    """

    def __init__(
        self, match: Match, folder: RunFolder, slot_s: float | None, pace: float | None, deadline_s: float
    ) -> None:
        self.changes: list[Change] = []
        self.paused = self.stopped = False
        self.pace = 1 / slot_s if slot_s else pace
        self._match, self._folder, self._deadline_s = match, folder, deadline_s
        self._timetabled = self._skipping = slot_s is not None
        self._inbox: deque[Control] = deque()
        self._arrival = threading.Condition()
        self._next_slot, self._played = 1, 0
        self._jamming = True
        self._pattern: list[Bools] = []

    @property
    def has_spare_time(self) -> bool:
        return self.paused or (not self._skipping and (self.pace or math.inf) <= _EASY_PACE)

    def send(self, control: Control) -> None:
        with self._arrival:
            self._inbox.append(control)
            self._arrival.notify()

    def slots(self) -> Iterator[int]:
        """The clock starts again after every control, so neither a pause nor a new policy misses a slot."""
        setup, inbox = self._match.setup, self._inbox
        last = setup.scenario.slots
        has_waterfall = setup.backend != "link" and isinstance(self._match.loop, HoppingLoop)
        receiver = self._match.agents[setup.scenario.roles[1]]
        with closing(WaterfallWriter(self._folder.path, receiver.spectrum)) as waterfall:
            while self._next_slot <= last and self._obey():
                spare_time = self.has_spare_time
                for slot in paced_slots(
                    self._next_slot if self.paused else last,
                    None if self.pace is None else 1 / self.pace,
                    first=self._next_slot,
                    skipping=self._skipping,
                    sleep=self._await_control,
                ):
                    if inbox and not self.paused:
                        break
                    yield slot
                    if has_waterfall:
                        waterfall.add(slot, self._played, spare_time)
                    self._next_slot = slot + 1
                    self._played += 1
                else:
                    if not self.paused:
                        self._next_slot = last + 1

    def step(self, slot: int) -> SlotRecord:
        loop = self._match.loop
        if self._jamming and not self._pattern:
            return loop.step(slot)
        if isinstance(loop, SecrecyLoop):
            loop.lead(slot)
            return loop.follow(slot, [np.array([LISTEN])] * len(loop.eavesdroppers))
        assert isinstance(loop, HoppingLoop)
        if self._jamming:
            jammed = self._pattern[(slot - 1) % len(self._pattern)]
        else:
            jammed = np.zeros(loop.channels.means(slot).shape, dtype=np.bool_)
        return loop.step(slot, jammed=jammed, overhear=False)

    def ending(self) -> dict[str, Any]:
        """Fields for the run's summary."""
        fields: dict[str, Any] = {"status": "stopped"} if self.stopped else {}
        if self._timetabled:
            fields["missed_slots"] = self._next_slot - 1 - self._played
        return fields

    def _await_control(self, timeout_s: float) -> bool:
        with self._arrival:
            return self._arrival.wait_for(lambda: bool(self._inbox), timeout_s)

    def _obey(self) -> bool:
        """Apply what was sent, and wait while paused. Returns whether to play on."""
        deadline_s = min(self._deadline_s, monotonic() + LONGEST_PAUSE_S)
        while not self.stopped:
            if self._inbox:
                control = self._inbox.popleft()
                if not isinstance(control, Step):
                    self._apply(control)
                elif self.paused and not any(isinstance(later, Stop) for later in self._inbox.copy()):
                    return True
            elif not self.paused:
                return True
            elif monotonic() >= deadline_s:
                self._apply(Stop())
            elif not self._await_control(_WATCH_INTERVAL_S):
                # Nothing is held, so this only finds out whether every agent still answers.
                agents = self._match.agents.values()
                self._match.gather(agent.release(self._next_slot - 1) for agent in agents)
        return False

    def _apply(self, control: Control) -> None:
        match control:
            case Pause(paused):
                self.paused = paused
            case Pace(pace):
                self.pace, self._skipping = pace, False
            case Jamming(jamming):
                self._jamming = jamming
            case JammerPattern(rows):
                self._pattern = [np.array([row]) for row in rows or ()]
            case Policy(name):
                loop = self._match.loop
                assert isinstance(loop, HoppingLoop)
                loop.sensor.switch_policy(self._next_slot, name)
                loop.genie_plays = name == GENIE
            case Stop():
                self.stopped = True
        self.changes = [*self.changes, Change(self._next_slot, **msgspec.to_builtins(control))]
        self._folder.note(changes=msgspec.to_builtins(self.changes))

"""What both games share: the settings of a run, the slot loop's shape, and the tally of its records."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Protocol

import msgspec
import numpy as np

from rfduel.agents.agent import Agent, FrontEnd, Gather, Policy
from rfduel.core.arrays import Floats, Ints
from rfduel.core.settings import Settings

MAX_SLOTS = 10**12
MAX_SEED = 2**62


class GameSettings(Settings, kw_only=True):
    slots: Annotated[int, msgspec.Meta(ge=1, le=MAX_SLOTS)]
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SEED)] = 1


class SlotRecord(msgspec.Struct):
    """What happened in one slot. Each field is an array with a runs axis, valid until the next slot."""


class SlotLoop(Protocol):
    """The conductor of one game: it steps the agents through the phases of a slot."""

    def step(self, slot: int) -> SlotRecord:
        """Play one slot. Slots count from 1, and a paced run may skip some."""
        ...


class Tally(ABC):
    """Sums slots into metrics, in one order, so that a run and its row in a sweep have the same bits."""

    summed: ClassVar[tuple[str, ...]]

    def __init__(self, runs: int, uncounted_slots: int = 0) -> None:
        self.sums = {name: np.zeros(runs) for name in self.summed}
        self._position = -uncounted_slots

    @property
    def counted_slots(self) -> int:
        return max(self._position, 0)

    def add_slot(self, record: SlotRecord) -> None:
        """Count one slot of every run."""
        self._position += 1
        if self._position > 0:
            with np.errstate(over="ignore"):  # a diverged estimator's error is infinite
                for name, total in self.sums.items():
                    total += self._term(getattr(record, name))

    def add_rows(self, columns: Mapping[str, np.ndarray]) -> None:
        """Count many slots of a single run, as stored in its table."""
        counted = slice(max(-self._position, 0), None)
        with np.errstate(over="ignore"):
            for name, total in self.sums.items():
                total[0] = np.add.accumulate(np.concatenate((total, self._term(columns[name][counted]))))[-1]
        self._position += len(columns["slot"])
        self._add_counted_rows({name: column[counted] for name, column in columns.items()})

    def _term(self, values: np.ndarray) -> np.ndarray:
        """What these values add to their sum."""
        return values

    def _add_counted_rows(self, columns: Mapping[str, np.ndarray]) -> None:  # noqa: B027
        """For metrics that only a single run has."""

    def mean(self, name: str) -> Floats:
        return self.sums[name] / self.counted_slots

    @abstractmethod
    def metrics(self) -> dict[str, np.ndarray]:
        """Each metric, with one value for each run. Needs at least one counted slot."""


class Game(Protocol):
    """Builds the parts of one game for a batch of runs, one for each seed."""

    seeds: Ints

    def check(self) -> None:
        """Raise `SettingError` for what the settings' own checks cannot see."""

    def agent_type(self, role: str) -> type[Agent]: ...

    def policy(self, role: str) -> Policy | None:
        """The policy that the settings name, if the role has one."""

    def link_front_end(self, role: str) -> FrontEnd:
        """The role's front end by the paper's formulas."""

    def agent(self, role: str, front_end: Any, policy: Any) -> Agent: ...

    def loop(self, agents: Mapping[str, Agent], gather: Gather, timed: bool) -> SlotLoop: ...

    def tally(self, slots: int) -> Tally:
        """An empty tally for a game of this many slots."""

"""A batch: consecutive seeds of one case, played side by side. It is the unit of work and of resuming."""

import gc
from collections.abc import Callable, Iterator
from types import ModuleType

import msgspec
import numpy as np

from rfduel.agents.game import SlotRecord
from rfduel.backends import Setup
from rfduel.core.arrays import Floats, Ints
from rfduel.match import inline_match
from rfduel.sweeps.curves import MOMENTS, close_window, window_ends
from rfduel.sweeps.watchers import watcher_for

MAX_RUNS = 2048
"""Enough to hide Python's share of a slot."""
_SAMPLED_RUNS = 8  # on samples each run has radios of its own, so more would gain nothing
_PLUGIN_RUNS = 128  # a policy in plain Python is slow, so spread it over the workers
_STATE_BYTES = 32 * 2**20


class Batch(msgspec.Struct, frozen=True):
    setup: Setup
    case: int
    first_run: int
    runs: int

    @property
    def name(self) -> str:
        return f"{self.case}-{self.first_run}"


class BatchResult(msgspec.Struct):
    columns: dict[str, np.ndarray]
    """One value for each run."""
    series: tuple[str, ...]
    moments: Floats
    """(points, 3, series)"""

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(
            self, enc_hook=lambda array: (array.dtype.str, array.shape, array.tobytes())
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> "BatchResult":
        return msgspec.msgpack.decode(
            content, type=cls, dec_hook=lambda _, parts: np.frombuffer(parts[2], parts[0]).reshape(parts[1])
        )


def play(setup: Setup, seeds: Ints) -> Iterator[tuple[int, SlotRecord]]:
    """Each slot of one run for each seed, for measures of your own. A record is valid until the next."""
    with inline_match(setup, seeds) as match:
        for slot in range(1, setup.scenario.slots + 1):
            yield slot, match.loop.step(slot)


def play_batch(batch: Batch, tick: Callable[[int], None] | None = None) -> BatchResult:
    """`tick` is told the slot at each point of the curves."""
    scenario = batch.setup.scenario
    seeds = scenario.seed + batch.first_run + np.arange(batch.runs)
    watcher, ends = watcher_for(scenario, batch.runs), window_ends(scenario)
    moments = np.zeros((len(ends), len(MOMENTS), len(watcher.series)))
    with inline_match(batch.setup, seeds) as match, np.errstate(over="ignore"):
        tally, step = match.game.tally(scenario.slots), match.loop.step
        for previous, end, point in zip([0, *ends], ends, moments, strict=False):
            for slot in range(previous + 1, end + 1):
                record = step(slot)
                tally.add_slot(record)
                watcher.add_slot(slot, record)
            close_window(watcher.sums, watcher.counted, point)
            if tick:
                tick(end)
    return BatchResult(tally.metrics() | watcher.columns(scenario.slots), watcher.series, moments)


def batch_limit(setup: Setup) -> int:
    """The most runs to play at once, from the size of one run's state."""
    if setup.backend != "link":
        return _SAMPLED_RUNS
    sizes = []
    for runs in (1, 2):
        with inline_match(setup, np.arange(runs)) as match:
            sizes.append(_array_bytes(match.loop))
    most = _PLUGIN_RUNS if setup.plugins else MAX_RUNS
    return max(1, min(most, _STATE_BYTES // max(sizes[1] - sizes[0], 1)))


def _array_bytes(root: object) -> int:
    """Of all the arrays that an object holds, however deeply."""
    seen, waiting, total = {id(root)}, [root], 0
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            total += item.nbytes if item.base is None else 0
            parts = [item.base]
        else:
            parts = [] if callable(item) or isinstance(item, ModuleType) else gc.get_referents(item)
        for part in parts:
            if id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)
    return total

"""The family of hopping games on which policies are compared, and the conditions that they meet in it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SLOTS = 5000
CHANNEL_COUNTS = range(4, 17)

Overrides = dict[str, Any]


class Shape(NamedTuple):
    """What the runs of one batch share. Each run draws its means, its jammed share and its pattern."""

    channels: int
    period: int
    other_period: int
    scale: float
    noise: float
    """The rewards' standard deviation, as a share of `scale`."""

    def tables(self) -> dict[str, Any]:
        return {
            "game": "hopping",
            "slots": SLOTS,
            "channels": {
                "mean": [0.6 * self.scale] * self.channels,
                "spread": 0.4 * self.scale,
                "std": self.noise * self.scale,
            },
            "jammer": {"period": self.period, "share": [0.2, 0.6]},
        }


def shapes(seed: int) -> list[Shape]:
    """A Latin hypercube: one shape for each number of channels, and each other range covered evenly."""
    random, count = np.random.default_rng(seed), len(CHANNEL_COUNTS)

    def evenly(lowest: float, highest: float) -> list[float]:
        places = (random.permutation(count) + random.random(count)) / count
        return [lowest + (highest - lowest) * float(place) for place in places]

    drawn = zip(CHANNEL_COUNTS, evenly(0, 29), evenly(1, 29), evenly(-2, 6), evenly(0.05, 0.25), strict=True)
    return [
        Shape(channels, 3 + int(period), 3 + (int(period) + int(step)) % 29, 10**exponent, noise)
        for channels, period, step, exponent, noise in drawn
    ]


_HALF_WAY = SLOTS // 2

CONDITIONS: dict[str, Callable[[Shape], Overrides]] = {
    "clean": lambda _: {},
    "period-given": lambda shape: {"sensor.period": shape.period},
    "false-alarms-1": lambda _: {"impairments.false_alarm": 0.01},
    "false-alarms-5": lambda _: {"impairments.false_alarm": 0.05},
    "feedback-loss": lambda _: {"impairments.feedback_loss": 0.2},
    "hidden": lambda _: {"jammer.hidden": True},
    "sweep": lambda shape: {"jammer.kind": "sweep", "jammer.dwell_slots": 1 + shape.period % 2},
    "pattern-switch": lambda _: {"jammer.change_every": _HALF_WAY},
    "means-change": lambda _: {"channels.change_every": _HALF_WAY},
    "all-faults": lambda _: {
        "impairments.false_alarm": 0.02,
        "impairments.miss": 0.05,
        "impairments.feedback_loss": 0.05,
        "jammer.change_every": _HALF_WAY,
        "channels.change_every": SLOTS // 3 + 1,
    },
    "wrong-period": lambda shape: {"sensor.period": shape.other_period},
    "period-change": lambda shape: {
        "jammer.change_every": _HALF_WAY,
        "jammer.later_period": shape.other_period,
    },
    "drift-200": lambda shape: {"jammer.drift_ppm": 200 * (-1) ** shape.channels},
    "drift-2000": lambda shape: {"jammer.drift_ppm": 2000 * (-1) ** shape.channels},
    "markov": lambda _: {"jammer.kind": "markov"},
    "iid": lambda _: {"jammer.kind": "iid"},
    "follower": lambda shape: {"jammer.kind": "follower", "jammer.memory_slots": 1 + shape.period % 3},
    "follower-8": lambda _: {"jammer.kind": "follower", "jammer.memory_slots": 8},
    "learner": lambda _: {"jammer.kind": "learner"},
}

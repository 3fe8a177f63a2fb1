"""What `adaptive` remembers of one run. Kernels take these records, which cost nothing to pass."""

from typing import Any, TypeAlias, cast

import numba
import numpy as np
from numpy.typing import NDArray

from rfduel.core.jit import Function

Record: TypeAlias = Any
"""One element of a structured array, whose fields numba reads as attributes."""
Records: TypeAlias = np.ndarray

LONGEST_PERIOD = 256
"""That is searched for. A longer one is used if it is given as a hint."""
HISTORY_SLOTS = 2048
LONGEST_LAG = 1024
LONGEST_FOLLOWING = 32

# The experts. The first few take each channel for a Markov chain, each with a rate of its own.
CHAINS = 4
FOLLOWER, HABIT, BLANK, PERIODIC, AHEAD, BEHIND = range(CHAINS, CHAINS + 6)
EXPERTS = BEHIND + 1

LIVE, SETTLED, HOPS = range(3)
"""A run's tables. The first two hold the chance that each (phase, channel) was clear when last seen, or 0
if it never was seen. The last holds, for each pair of channels, how many hops from the first ago the
sensor went to the second, or 0 if it never did."""
Tables: TypeAlias = NDArray[np.float32]

CHANNEL = np.dtype(
    [
        ("forecast", "f8", EXPERTS),  # each expert's chance that it is clear in this slot
        ("belief", "f8", CHAINS),  # each chain's, just after `seen_slot`
        ("clear_visits", "f8", CHAINS),
        ("visits", "f8", CHAINS),
        ("seen_slot", "i8"),
        ("sent_slot", "i8"),
        ("clear", "f8"),  # the mixture's chance
        ("quality", "f8"),  # mean reward
        ("rewards", "f8"),  # how many rewards that mean is worth
        ("scatter", "f8"),  # sum of squared deviations from it
        ("deviations", "f8"),
        ("rise", "f8"),  # the two CUSUMs
        ("fall", "f8"),
        ("worth", "f8"),  # of a delivery, with optimism
    ]
)

MIND = np.dtype(
    [
        ("slot", "i8"),  # the latest that was learned from
        ("slots", "i8"),  # how many were
        ("outage", "i8"),  # slots lost in a row
        ("forgoing", "f8"),  # the share of the best channel's worth that is given up in this slot
        ("forgone", "f8"),  # its sum since the last check
        ("checks", "f8"),
        ("checking", "i8"),
        # The mixture
        ("weight", "f8", EXPERTS),
        ("onset", "i8", EXPERTS),  # the latest slot in which each had next to no weight
        ("outcomes", "f8", (2, 3)),  # counts of each outcome on a jammed and on a clear channel
        ("if_jammed", "f8", 3),
        ("if_clear", "f8", 3),
        ("clear_visits", "f8", CHAINS),  # of all channels
        ("visits", "f8", CHAINS),
        ("followed_visits", "f8", (2, LONGEST_FOLLOWING + 1)),  # for FOLLOWER and HABIT, by age
        ("followed_clear", "f8", (2, LONGEST_FOLLOWING + 1)),
        ("sent_channel", "i8"),
        # The schedule
        ("hint", "i8"),
        ("period", "i8"),  # 0 while there is none
        ("trusted", "i8"),  # it has won the mixture, and has not been discredited since
        ("certain_period", "i8"),  # the latest whose evidence was too strong for chance
        ("offset", "i8"),  # the sum of its slips
        ("slips", "f8"),
        ("cells_seen", "f8"),
        ("cells_clear", "f8"),
        ("settled_slot", "i8"),
        ("start_slot", "i8"),  # of the jammer's present behaviour
        ("review_slot", "i8"),
        ("agreement", "f4", LONGEST_LAG + 1),  # of the surprises on one channel, by lag
        ("agreement_variance", "f4", LONGEST_LAG + 1),
        # The history, as rings that run backwards: see `place`
        ("channel", "i2", HISTORY_SLOTS),
        ("outcome", "i8", HISTORY_SLOTS),
        ("phase", "i2", HISTORY_SLOTS),
        ("surprise", "f4", HISTORY_SLOTS),
        ("periodic_odds", "f4", HISTORY_SLOTS),  # the schedule's likelihood over the other experts'
        ("aperiodic_likelihood", "f4", HISTORY_SLOTS),
        # The rewards
        ("unit", "f8"),
        ("scatter", "f8"),
        ("deviations", "f8"),
    ],
    align=True,
)


def subkernel(function: Function) -> Function:
    """A `slot_kernel` that only kernels call. With no entry for Python it compiles in half the time."""
    options = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))

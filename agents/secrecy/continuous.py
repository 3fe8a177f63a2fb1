"""Alice's best power from 0 to her highest, against modes that stay fixed (Propositions 2 and 3)."""

from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.payoffs import TIE_BITS, Rules
from rfduel.core.arrays import Bools, Floats


class ContinuousOptimum(NamedTuple):
    """One entry for each profile."""

    power: Floats
    """0 where she does best to stay silent."""
    utility: Floats
    nash: Bools
    """Whether the modes are a follower equilibrium at that power, as the propositions assume."""


def continuous_optimum(rules: Rules) -> ContinuousOptimum:
    """Solves (b - e) / ((1 + b P)(1 + e P)) = C_a (eq. 20), with b and e the SINRs of unit power.

    Alice is silent if b - e <= C_a (eqs. 21a and 25), and at her highest power if eq. 27 holds.
    """
    alice, count = rules.settings.alice, rules.settings.eavesdropper_count
    profiles, highest, cost = np.arange(1 << count), float(max(alice.powers)), alice.power_cost
    probe = highest or 1.0
    scores = rules.score(np.full(profiles.size, probe), profiles)
    bob, eve = (np.expm1(rate * np.log(2)) / probe for rate in (scores.bob_rate, scores.eve_rate))
    surplus = bob - eve - cost
    with np.errstate(all="ignore"):  # free power has no root
        linear = cost * (bob + eve)
        root = 2 * surplus / (linear + np.sqrt(linear**2 + 4 * cost * bob * eve * surplus))
    power = np.where(surplus > 0, np.minimum(root, highest), 0.0)

    scores = rules.score(power, profiles)
    stable = profiles
    for index in range(count):
        switched = rules.score(power[stable], stable ^ (1 << (count - 1 - index)))
        gain = switched.eavesdropper_utility[index] - scores.eavesdropper_utility[index, stable]
        stable = stable[gain <= TIE_BITS]
    return ContinuousOptimum(power, scores.utility, np.isin(profiles, stable))

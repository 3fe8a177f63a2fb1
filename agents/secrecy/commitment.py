"""Alice's best mixed commitment (Proposition 4): the followers know her odds, but not the power drawn."""

from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.equilibria import Equilibria
from rfduel.agents.secrecy.payoffs import TIE_BITS
from rfduel.core.arrays import Floats

_WORTHWHILE = 1e-9


class Commitment(NamedTuple):
    power_probability: Floats
    jam_probability: Floats
    utility: float


def best_commitment(equilibria: Equilibria) -> Commitment:
    """The odds that pay best when the followers answer with the pure equilibrium that Alice likes best.

    One linear programme for each profile that could still win (Conitzer and Sandholm's method).
    It is never below the strong equilibrium, which it is where mixing does not help.
    """
    from scipy.optimize import linprog

    payoffs, strong = equilibria.payoffs, equilibria.strong
    levels = payoffs.powers.size
    best = Commitment(np.eye(levels)[strong.level], strong.jam_probability, strong.utility)
    held = (payoffs.jam_advantage.max(axis=0) >= -TIE_BITS, payoffs.jam_advantage.min(axis=0) <= TIE_BITS)
    ceiling = np.where(np.where(payoffs.jamming.T, *held).all(axis=0), payoffs.utility.max(axis=0), -np.inf)
    for profile in np.argsort(-ceiling, kind="stable"):
        if ceiling[profile] <= best.utility + _WORTHWHILE:
            break
        utility = payoffs.utility[:, profile]
        reason_to_stay = payoffs.jam_advantage[:, :, profile] * payoffs.stay_sign[:, profile]
        if _ceiling_by_one_follower(utility, reason_to_stay) <= best.utility + _WORTHWHILE:
            continue
        no_switch = {"A_ub": -reason_to_stay.T, "b_ub": np.zeros(payoffs.eavesdroppers)}
        found = linprog(-utility, **no_switch, A_eq=np.ones((1, levels)), b_eq=[1.0])
        if found.success and -found.fun > best.utility + _WORTHWHILE:
            best = Commitment(found.x.clip(0), payoffs.jamming[profile].astype(np.float64), -found.fun)
    return best


def _ceiling_by_one_follower(utility: Floats, reason_to_stay: Floats) -> float:
    """The least of the optima that hold a single follower in place. Each mixes at most two powers."""
    stays = reason_to_stay >= -TIE_BITS
    spare, lacking = reason_to_stay[:, None], -reason_to_stay[None, :]
    with np.errstate(all="ignore"):
        blend = (utility[:, None, None] * lacking + utility[None, :, None] * spare) / (spare + lacking)
    pairs = np.where(stays[:, None], np.where(stays[None, :], utility[:, None, None], blend), -np.inf)
    return float(pairs.max(axis=(0, 1)).min(initial=np.inf))

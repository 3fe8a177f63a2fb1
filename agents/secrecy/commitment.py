"""Alice's best mixed commitment (Proposition 4): the followers know her odds, but not the power drawn."""

from typing import NamedTuple

import numpy as np

from rfduel.agents.secrecy.equilibria import Equilibria
from rfduel.agents.secrecy.payoffs import TIE_BITS
from rfduel.core.arrays import Floats
from rfduel.core.jit import kernel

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
    ceiling = payoffs.utility.max(axis=0)
    for profile in np.argsort(-ceiling, kind="stable").tolist():
        wanted = best.utility + _WORTHWHILE
        if ceiling[profile] <= wanted:
            break
        if _ruled_out(payoffs.utility, payoffs.jam_advantage, payoffs.stay_sign, profile, wanted):
            continue
        gain_by_switching = -payoffs.jam_advantage[:, :, profile] * payoffs.stay_sign[:, profile]
        no_switch = {"A_ub": gain_by_switching.T, "b_ub": np.zeros(payoffs.eavesdroppers)}
        found = linprog(-payoffs.utility[:, profile], **no_switch, A_eq=np.ones((1, levels)), b_eq=[1.0])
        if found.success and -found.fun > wanted:
            best = Commitment(found.x.clip(0), payoffs.jamming[profile].astype(np.float64), -found.fun)
    return best


@kernel
def _ruled_out(
    utility: Floats, jam_advantage: Floats, stay_sign: Floats, profile: int, wanted: float
) -> bool:
    """Whether no odds can both keep every follower in this profile and pay Alice what is wanted.

    That is so if some blend of these demands is missed at every power: a zero-sum game of negative value.
    A few simplex pivots show it, a hundred times sooner than a call to a solver.
    """
    levels, followers, _ = jam_advantage.shape
    tableau = np.ones((levels + 1, followers + 2))
    for demand in range(followers + 1):
        lowest, highest = np.inf, -np.inf
        for level in range(levels):
            if demand == followers:
                margin = utility[level, profile] - wanted
            else:
                margin = jam_advantage[level, demand, profile] * stay_sign[demand, profile] + TIE_BITS
            tableau[level, demand], lowest, highest = margin, min(lowest, margin), max(highest, margin)
        if highest < 0.0:
            return True
        for level in range(levels):  # from 1 to 3, so that a value of 0 becomes 2
            tableau[level, demand] = 2.0 + tableau[level, demand] / max(highest, -lowest, TIE_BITS)
        tableau[levels, demand] = -1.0 if lowest < 0.0 else 0.0
    tableau[levels, -1] = 0.0
    for _ in range(4 * (followers + 1)):
        if not _pivot(tableau):
            break
        if tableau[levels, -1] > 0.5 + _WORTHWHILE:  # the objective is at most 1 / value
            return True
    return False


@kernel
def _pivot(tableau: Floats) -> bool:
    """One simplex step on a tableau whose last row is the objective. False at the optimum."""
    rows, columns = tableau.shape
    entering, leaving, least = 0, -1, np.inf
    for column in range(columns - 1):
        entering = column if tableau[-1, column] < tableau[-1, entering] else entering
    for row in range(rows - 1):
        if tableau[row, entering] > _WORTHWHILE and tableau[row, -1] / tableau[row, entering] < least:
            leaving, least = row, tableau[row, -1] / tableau[row, entering]
    if leaving < 0 or tableau[-1, entering] >= 0.0:
        return False
    scale, tableau[leaving, entering] = 1.0 / tableau[leaving, entering], 1.0
    for column in range(columns):
        tableau[leaving, column] *= scale
    for row in range(rows):
        if row != leaving:
            weight, tableau[row, entering] = tableau[row, entering], 0.0
            for column in range(columns):
                tableau[row, column] -= weight * tableau[leaving, column]
    return True

"""What the HQLA paper derives, against the exact solver."""

import numpy as np

from rfduel.agents.secrecy.commitment import best_commitment
from rfduel.agents.secrecy.continuous import continuous_optimum
from rfduel.agents.secrecy.equilibria import Equilibria
from rfduel.agents.secrecy.payoffs import Payoffs, Rules, profile_probabilities
from rfduel.agents.secrecy.settings import ALICE, FIRST_EAVESDROPPER
from rfduel.core.arrays import Floats, Ints
from rfduel.reproduction.claims import Claim, Measure, share
from rfduel.reproduction.hqla_claims import ANYWHERE, HERE
from rfduel.reproduction.hqla_runs import Arena

_SEARCHED_LAYOUTS = 200
_SEARCHED_POWERS = 500
_ROUNDING = 1e-7


def theory_claims(scenario: Arena, layouts: Arena) -> list[Claim]:
    return [
        _equation_15(scenario),
        _one_answer(scenario, layouts),
        _proposition_1(scenario, layouts),
        *_propositions_2_and_3(layouts),
        _definition_1(scenario, layouts),
        _proposition_4(layouts),
        _reference_snr(layouts),
    ]


def _every_play(payoffs: Payoffs) -> tuple[Floats, Ints]:
    levels, profiles = np.indices(payoffs.utility.shape).reshape(2, -1)
    return payoffs.powers[levels], profiles


def _equation_15(scenario: Arena) -> Claim:
    scores = scenario.rules[0].score(*_every_play(scenario.games[0].payoffs))
    gap = Measure("largest difference, from the sign of R_a, in bits", float(2 * scores.secrecy_rate.max()))
    return Claim(
        "Eq. 15", "It restates the eavesdropper's utility, eq. 12", [gap], {HERE: gap.value < _ROUNDING}
    )


def _one_answer(scenario: Arena, layouts: Arena) -> Claim:
    counts = np.array([game.payoffs.stable.sum(axis=1) for game in layouts.games])
    several = share("powers with several pure equilibria, on random layouts", (counts > 1).mean(axis=1))
    return Claim(
        "Eqs. 11, 16",
        "The eavesdroppers have one optimal answer to each power",
        [several, share("layouts with a power that has none", (counts == 0).any(axis=1))],
        {HERE: (scenario.games[0].payoffs.stable.sum(axis=1) == 1).all(), ANYWHERE: (counts == 1).all()},
    )


def wrong_modes(rules: Rules, payoffs: Payoffs) -> float:
    """The share of cases in which eq. 17 names the mode that pays less."""
    costs, (power, profiles) = rules.settings.eavesdroppers, _every_play(payoffs)
    each, count, wrong = rules.settings.for_each_eavesdropper, payoffs.eavesdroppers, []
    scores = rules.score(power, profiles)
    for index in range(count):
        jams = payoffs.jamming[profiles, index]
        # Eq. 14 takes the other listeners' rate from before this one starts to jam.
        deaf = rules.gains.copy()
        deaf[ALICE, FIRST_EAVESDROPPER + index] = 0.0
        others_rate = Rules(rules.settings, deaf).score(power[~jams], profiles[~jams]).eve_rate
        harm = scores.bob_rate[~jams] - scores.bob_rate[jams] + others_rate
        threshold = harm - (1 - each(costs.listen_cost)[index]) * scores.eve_rate[~jams]
        says_jam = each(costs.jam_cost)[index] * each(costs.jam_power)[index] <= threshold
        wrong.append(says_jam != (payoffs.jam_advantage[:, index].ravel()[~jams] > 0))
    return float(np.mean(wrong))


def _proposition_1(scenario: Arena, layouts: Arena) -> Claim:
    (here,), anywhere = (
        [wrong_modes(rules, game.payoffs) for rules, game in zip(arena.rules, arena.games, strict=True)]
        for arena in (scenario, layouts)
    )
    return Claim(
        "Proposition 1",
        "Eq. 17 gives each eavesdropper's best mode",
        [Measure("cases where it is wrong", here, is_share=True), share(ANYWHERE, anywhere)],
        {HERE: here == 0, ANYWHERE: not any(anywhere)},
    )


def _propositions_2_and_3(layouts: Arena) -> list[Claim]:
    highest = max(layouts.scenario.alice.powers)
    grid = np.append(0.0, np.geomspace(1e-6, highest, _SEARCHED_POWERS))
    excess, formula, silent = 0.0, [], []
    for rules in layouts.rules[:_SEARCHED_LAYOUTS]:
        best = continuous_optimum(rules)
        power, profiles = np.meshgrid(grid, np.arange(best.power.size))
        searched = rules.score(power.ravel(), profiles.ravel()).utility.reshape(power.shape)
        excess = max(excess, float((searched.max(axis=1) - best.utility).max()))
        formula.append(best.power)
        silent.append(searched.argmax(axis=1) == 0)
    broken = {"eq. 21a or the upper bound": 0.0, "the lower bound": highest}
    silence = {
        f"where {bound} is broken": float(np.array(silent)[np.array(formula) == power].mean())
        for bound, power in broken.items()
    }
    return [
        Claim(
            "Propositions 2, 3",
            "Against fixed modes, Alice's best power is the root of eq. 20, or P_max under eq. 27",
            [Measure(f"most that a search of {_SEARCHED_POWERS} powers gains", excess)],
            {ANYWHERE: excess < _ROUNDING},
        ),
        Claim(
            "Eq. 21",
            "Alice stops sending when it does not hold",
            [Measure(f"silence is best {where}", found, is_share=True) for where, found in silence.items()],
            {where: found == 1 for where, found in silence.items()},
        ),
    ]


def _definition_1(scenario: Arena, layouts: Arena) -> Claim:
    (here,), anywhere = (
        [bool((game.nash & game.valid).any()) for game in arena.games] for arena in (scenario, layouts)
    )
    agree = share("random layouts where some pure Nash point is valid", anywhere)
    return Claim(
        "Definition 1",
        "A point where nobody gains by moving alone is the Stackelberg equilibrium",
        [agree, share("with no pure Nash point", [not game.nash.any() for game in layouts.games])],
        {HERE: here, ANYWHERE: all(anywhere)},
    )


def _proposition_4(layouts: Arena) -> Claim:
    games, regret, mixing_pays = layouts.games[:_SEARCHED_LAYOUTS], 0.0, []
    for game in games:
        power, jam, utility = best_commitment(game)
        advantage = power @ (game.payoffs.jam_advantage @ profile_probabilities(jam))
        regret = max(regret, float((advantage.clip(0) - jam * advantage).max()))
        mixing_pays.append(utility > game.strong.utility + _ROUNDING)
    return Claim(
        "Proposition 4",
        "There is a mixed strategy for Alice with a follower equilibrium against it",
        [
            Measure("most that an eavesdropper gains by leaving ours", regret),
            share("random layouts where mixing pays Alice", mixing_pays),
        ],
        {ANYWHERE: regret < _ROUNDING},
    )


def _reference_snr(layouts: Arena) -> Claim:
    linear = layouts.rules_with({"propagation.reference_snr_db": 10 * np.log10(80)})
    readings = {
        "as 80 dB": layouts.games,
        "as a plain ratio": [Equilibria(rules.payoffs()) for rules in linear],
    }
    useful = {
        name: share(
            f"random layouts where sending can pay, {name}",
            [game.payoffs.utility.max() > 0 for game in games],
        )
        for name, games in readings.items()
    }
    checks = {name: measure.nearly_always for name, measure in useful.items()}
    return Claim("Section 6", "omega_0 = 80 is a typical scenario", list(useful.values()), checks)

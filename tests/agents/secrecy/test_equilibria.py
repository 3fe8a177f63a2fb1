import itertools

import numpy as np
import pygambit
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import linprog

from rfduel.agents.secrecy.commitment import best_commitment
from rfduel.agents.secrecy.continuous import continuous_optimum
from rfduel.agents.secrecy.dynamics import learning_dynamics
from rfduel.agents.secrecy.equilibria import Equilibria, Judge, equilibria_of
from rfduel.agents.secrecy.logit import strategies, trace_logit
from rfduel.agents.secrecy.payoffs import Payoffs, Rules, profile_of, profile_probabilities
from rfduel.agents.secrecy.settings import LearningSettings
from rfduel.scenario import load_scenario
from tests.support import golden, play

NO_PURE = golden("hqla")["extra_cases"]["no_pure_follower_equilibrium_at_P4"]["parameters"]
QUICK = settings(derandomize=True, deadline=None, max_examples=20)


@st.composite
def layouts(draw, most=4):
    overrides = {
        "seed": draw(st.integers(0, 10**6)),
        "random_layout.eavesdroppers": draw(st.integers(1, most)),
        "eavesdroppers.jam_power": draw(st.sampled_from([0.05, 1.0, 3.0])),
        "eavesdroppers.listen_cost": draw(st.sampled_from([0.05, 0.5, 0.8])),
    }
    return Rules.in_slot(load_scenario("secrecy", overrides), 1)


def tables_of(rules):
    """Each player's utility, with one axis for each player."""
    powers, count = rules.settings.alice.powers, rules.settings.eavesdropper_count
    scores = rules.score(np.repeat(powers, 2**count), np.tile(np.arange(2**count), len(powers)))
    return [row.reshape(-1, *[2] * count) for row in (scores.utility, *scores.eavesdropper_utility)]


def chances(game, profile):
    return [[float(profile[player][own]) for own in game.get_strategies(player)] for player in game.players]


def gambit_pure(tables):
    game = pygambit.StrategicGame.from_arrays(*tables)
    found = pygambit.nash.enumpure_solve(game).equilibria
    return {tuple(int(np.argmax(own)) for own in chances(game, profile)) for profile in found}


def marked(mask, count):
    return set(map(tuple, np.argwhere(mask.reshape(*mask.shape[:-1], *[2] * count)).tolist()))


@QUICK
@given(layouts())
def test_pure_equilibria_are_gambits(rules):
    tables, equilibria = tables_of(rules), Equilibria(rules.payoffs())
    count = len(tables) - 1
    assert marked(equilibria.nash, count) == gambit_pure(tables)
    for level, stable in enumerate(equilibria.payoffs.stable):
        assert marked(stable, count) == gambit_pure([table[level] for table in tables[1:]])


def test_the_mixed_equilibrium_is_one_of_gambits():
    overrides = {
        "alice.position": NO_PURE["alice"],
        "alice.powers": [4],
        "bob.position": NO_PURE["bob"],
        "eavesdroppers.positions": NO_PURE["aes"],
        "eavesdroppers.jam_power": NO_PURE["p_j"],
        "eavesdroppers.listen_cost": NO_PURE["c_e"],
    }
    rules = Rules.in_slot(load_scenario("secrecy", overrides), 1)
    equilibria = Equilibria(rules.payoffs())
    game = pygambit.StrategicGame.from_arrays(*(table[0] for table in tables_of(rules)[1:]))
    theirs = np.array([chances(game, found) for found in pygambit.nash.enumpoly_solve(game).equilibria])
    ours = equilibria.weak.jam_probability
    assert np.abs(theirs[:, :, 1] - ours).max(axis=1).min() < 1e-5
    assert ((ours > 0.001) & (ours < 0.999)).sum() >= 2
    assert not equilibria.valid.any()


@pytest.mark.parametrize("temperature", [2.0, 0.3])
def test_rest_points_are_gambits_logit_equilibria(temperature):
    rules = Rules.in_slot(load_scenario("secrecy"), 1)
    game, payoffs = pygambit.StrategicGame.from_arrays(*tables_of(rules)), rules.payoffs()
    (found,) = pygambit.qre.logit_solve_lambda(game, 1 / temperature)
    power, *modes = chances(game, found.profile)
    theirs = np.concatenate((power, np.array(modes)[:, 1]))
    traced = strategies(payoffs, trace_logit(payoffs, temperature))
    _, rest = learning_dynamics(payoffs, LearningSettings(temperature=temperature, cooling=1), 2000)
    np.testing.assert_allclose(np.concatenate(traced), theirs, atol=1e-5)
    np.testing.assert_allclose(np.concatenate(rest[1:3]), theirs, atol=1e-3)
    assert rest.reached


def cyclic_game(rng, count, ties):
    """Followers whose advantages are drawn until they have no pure equilibrium."""
    while True:
        advantage = np.zeros((1, count, 2**count))
        for index in range(count):
            draws = rng.normal(size=(2**index, 1, 2 ** (count - 1 - index)))
            advantage[0, index].reshape(2**index, 2, -1)[:] = draws.round() if ties else draws
        payoffs = Payoffs(np.ones(1), np.zeros((1, 2**count)), advantage)
        if not payoffs.stable.any():
            return payoffs


@QUICK
@given(st.integers(0, 10**6), st.integers(2, 6), st.booleans())
def test_nobody_gains_by_leaving_a_mixed_equilibrium(seed, count, ties):
    payoffs = cyclic_game(np.random.default_rng(seed), count, ties)
    jam = Equilibria(payoffs).mixed[0].jam_probability
    advantage = payoffs.jam_advantage[0] @ profile_probabilities(jam)
    assert (advantage.clip(0) - jam * advantage).max() < 1e-8


def test_dynamics_that_circle_still_have_their_rest_point():
    # Jordan's game: each would match the next, and the last would differ from the first.
    jamming = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
    advantage = np.array([[jamming[:, 1], jamming[:, 2], -jamming[:, 0]]]) + 0.2
    _, rest = learning_dynamics(Payoffs(np.ones(1), np.zeros((1, 8)), advantage), LearningSettings(), 2000)
    assert not rest.reached
    np.testing.assert_allclose(rest.jam_probability, [0.6, 0.4, 0.4], atol=0.005)


def test_dynamics_follow_equations_38_and_39_as_printed():
    rules, rate, temperature = Rules.in_slot(load_scenario("secrecy"), 1), 0.05, 0.2
    tables = tables_of(rules)

    def printed(_, state):
        mixes = [mix / mix.sum() for mix in np.split(state, [5, 7, 9])]
        slopes = []
        for player, own in enumerate(mixes):
            others = [item for axis, mix in enumerate(mixes) if axis != player for item in (mix, [axis])]
            value = np.einsum(tables[player], range(4), *others, [player])
            entropy = np.log(own) - own @ np.log(own)
            slopes.append(own * rate / temperature * (value - own @ value - temperature * entropy))
        return np.concatenate(slopes)

    learning = LearningSettings(rate=rate, temperature=temperature, cooling=1)
    ours, _ = learning_dynamics(rules.payoffs(), learning, 200)
    theirs = solve_ivp(printed, (0, ours.slot[-1]), [0.2] * 5 + [0.5] * 6, t_eval=ours.slot, rtol=1e-8).y.T
    np.testing.assert_allclose(ours.power_probability, theirs[:, :5], atol=0.01)
    np.testing.assert_allclose(ours.jam_probability, theirs[:, 6::2], atol=0.01)


@QUICK
@given(layouts(most=5))
def test_commitment_is_the_best_of_every_profiles_linear_programme(rules):
    payoffs = rules.payoffs()
    equilibria = Equilibria(payoffs)
    values = [equilibria.strong.utility]
    for profile, signs in enumerate(payoffs.stay_sign.T):
        switching = -(payoffs.jam_advantage[:, :, profile] * signs).T
        found = linprog(-payoffs.utility[:, profile], switching, np.zeros(len(signs)), np.ones((1, 5)), [1])
        values += [-found.fun] if found.success else []
    assert best_commitment(equilibria).utility == pytest.approx(max(values), abs=1e-7)
    assert equilibria.strong.utility >= equilibria.weak.utility


@QUICK
@given(layouts())
def test_no_power_beats_the_continuous_optimum(rules):
    best, count = continuous_optimum(rules), rules.settings.eavesdropper_count
    grid = np.append(0, np.geomspace(1e-5, 4, 200))
    for profile, power in enumerate(best.power):
        assert rules.score(grid, np.full(grid.size, profile)).utility.max() <= best.utility[profile] + 1e-9
        there = load_scenario(rules.settings, {"alice.powers": [float(power)]})
        assert best.nash[profile] == Rules(there, rules.gains).payoffs().stable[0, profile]
    assert best.power.size == 2**count


def test_the_solver_has_the_payoffs_that_runs_get_with_changed_costs_and_own_layouts():
    overrides = {
        "slots": 30,
        "random_layout.eavesdroppers": 3,
        "alice.powers": [2, 0.1, 1],
        "eavesdroppers.jam_power": [0.05, 1, 0.2],
        "cost_changes": [{"slot": 2, "power_cost": 0.3}],
    }
    scenario, (trace, _) = load_scenario("secrecy", overrides), play("secrecy", overrides, runs=8)
    seeds = scenario.seed + np.arange(8)
    verdicts = Judge.of_validity(scenario, seeds, slot=30)(trace["power"], trace["modes"])
    for run, game in enumerate(equilibria_of(scenario, seeds, slot=30)):
        levels = [scenario.alice.powers.index(power) for power in trace["power"][1:, run]]
        played = levels, profile_of(trace["modes"][1:, run])
        np.testing.assert_allclose(game.payoffs.utility[played], trace["utility"][1:, run], rtol=1e-12)
        np.testing.assert_array_equal(verdicts[1:, run], game.valid[played])
    assert 0 < verdicts.mean() < 1

import numpy as np
import pytest

import rfduel
from benchmarks.secrecy_learners import CONDITIONS, FIRST_SEED, slots_until_kept

SEEDS = FIRST_SEED + np.arange(300)


def test_a_valid_outcome_is_kept_within_100_slots():
    kept_from, _ = slots_until_kept({}, SEEDS)
    assert (kept_from <= 100).mean() >= 0.95


def test_noisy_rates_still_end_valid():
    kept_from, _ = slots_until_kept({"impairments.rate_noise": 0.03}, SEEDS)
    assert np.isfinite(kept_from).mean() >= 0.9
    assert (kept_from <= 400).mean() >= 0.85


def test_a_revisit_that_finds_a_better_power_starts_a_survey(tmp_path):
    # All jam at Alice's power before and after slot 1,000, so her utility does not show the change.
    tables = {
        "game": "secrecy",
        "slots": 1500,
        "alice": {"powers": [0.1, 0.5, 1, 2, 4]},
        "random_layout": {"eavesdroppers": 3},
        "waypoints": [{"node": "bob", "depart_slot": 400, "slot": 600, "position": [100, 100, 100]}],
        "cost_changes": [{"slot": 1000, "listen_cost": 0.8}],
    }
    power = rfduel.run(tables, inline=True, out=tmp_path)["power"]
    assert power[999] == 0.1
    assert (power[-100:] == rfduel.solve(tables)["weak"]["power"]).all()


@pytest.mark.parametrize(
    "condition",
    [
        "1 eavesdropper(s)",
        "8 eavesdroppers, 16 powers",
        "after `listen_cost` falls to 0.2",
        "after Bob moves",
    ],
)
def test_other_sizes_and_changes_end_valid(condition):
    kept_from, _ = slots_until_kept(CONDITIONS[condition], SEEDS[:40])
    assert np.isfinite(kept_from).mean() >= 0.95


@pytest.mark.slow
def test_it_works_on_samples():
    kept_from, _ = slots_until_kept({"slots": 400}, SEEDS[:16], "iq")
    assert np.isfinite(kept_from).mean() >= 0.8


@pytest.mark.parametrize(("eavesdroppers", "powers"), [(0, [1.0, 2.0]), (2, [1.0])])
def test_it_is_the_default_and_plays_the_smallest_games(eavesdroppers, powers):
    tables = {"game": "secrecy", "slots": 800, "alice": {"powers": powers}}
    study = rfduel.sweep(tables | {"random_layout": {"eavesdroppers": eavesdroppers}}, runs=8, save=False)
    (case,) = study.cases
    assert case.scenario.alice.policy == case.scenario.eavesdroppers.policy == "adaptive"
    assert case["converged"].all()

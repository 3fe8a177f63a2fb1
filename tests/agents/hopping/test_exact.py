import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.agents.hopping.exact import critical_loss_rate, cycle_of, mean_errors
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.settings import PlantSettings
from rfduel.scenario import load_scenario
from tests.support import play

TWO_STATES = PlantModel.from_settings(PlantSettings(a=[[1.1, 0.4], [-0.2, 0.9]], c=[[1.0, 0.0]]))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6), st.integers(1, 70))
def test_mean_error_is_that_of_equation_5_slot_by_slot(loss, slots):
    covariance, total = TWO_STATES.steady_covariance, 0.0
    for slot in range(slots):
        chance = loss[slot % len(loss)]
        covariance = (1 - chance) * TWO_STATES.steady_covariance + chance * TWO_STATES.after_loss(covariance)
        total += np.trace(covariance)
    assert mean_errors(TWO_STATES, np.array(loss), slots)[0] == pytest.approx(total / slots, rel=1e-9)


def test_the_error_diverges_at_the_critical_loss_rate_and_not_before():
    critical = critical_loss_rate(TWO_STATES)
    error, long_run = mean_errors(TWO_STATES, np.array([0.999 * critical]), 10**12)
    assert error == pytest.approx(long_run, rel=1e-6)
    assert math.isfinite(long_run)
    assert mean_errors(TWO_STATES, np.array([1.001 * critical]), 10**12) == (math.inf, math.inf)
    assert critical_loss_rate(PlantModel.from_settings(PlantSettings(a=0.9))) is None


@pytest.mark.parametrize("policy", ["genie", "random"])
@pytest.mark.parametrize(
    "jammer", [{"jammer.kind": "sweep"}, {"jammer.pattern": [[1, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0]]}]
)
def test_expectations_are_what_the_slot_loop_plays(policy, jammer):
    faults = {"impairments.false_alarm": 0.1, "impairments.miss": 0.2}
    overrides = {"slots": 50, "plant.a": 1.05, "sensor.policy": policy, **faults, **jammer}
    scenario, (_, metrics) = load_scenario("hopping", overrides), play("hopping", overrides, runs=2000)
    expected = getattr(cycle_of(scenario), policy)(PlantModel.from_settings(scenario.plant), 50)
    for name in ("estimation_error", "throughput", "delivered"):
        assert abs(metrics[name].mean() - getattr(expected, name)) < 4 * metrics[name].std() / 2000**0.5


def test_the_schedule_is_the_genies_for_a_drawn_pattern_and_drawn_means():
    tables = {
        "game": "hopping",
        "slots": 11,
        "seed": 5,
        "jammer": {"period": 11},
        "sensor": {"policy": "genie"},
    }
    tables["channels"] = {"mean": [0] * 6, "spread": 1}
    assert cycle_of(load_scenario(tables)).genie_schedule == play(tables)[0]["channel"][:, 0].tolist()

import numpy as np
import pytest

from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.settings import PlantSettings
from tests.support import golden, play

MATRIX_PLANT = {
    "plant.a": [[1.2, 0.4, 0], [0, 0.7, -0.5], [0.1, 0.5, 0.7]],
    "plant.c": [[1, 0, 0], [0, 1, 1]],
    "plant.process_noise": [[1, 0.3, 0], [0.3, 0.5, 0], [0, 0, 0]],
    "plant.measurement_noise": 0.2,
}


def outage(lost, clear):
    return {"jammer.pattern": [[1] * 4] * lost + [[0] * 4] * clear, "sensor.policy": "random"}


def test_steady_covariance_and_its_growth_match_the_independent_implementation():
    values = golden("pol")
    assert PlantModel.from_settings(PlantSettings()).steady_covariance[0, 0] == pytest.approx(values["P_bar"])
    trace, _ = play("hopping", outage(5, 1) | {"slots": 6})
    np.testing.assert_allclose(np.roll(trace["covariance"][:, 0], 1), values["h_ladder"], rtol=1e-12)


@pytest.mark.parametrize("plant", [{}, {"plant.a": 0.8}, {"plant.a": 1}, MATRIX_PLANT])
@pytest.mark.parametrize("lost", [3, 150])
def test_sampled_error_agrees_with_the_covariance_in_every_slot(plant, lost):
    """150 losses take the paper's plant far past float64's resolution, and it must still recover."""
    runs = 2000
    trace, _ = play("hopping", plant | outage(lost, 3) | {"slots": 2 * lost + 6}, runs)
    ratio = trace["squared_error"].mean(axis=1) / trace["covariance"][:, 0]
    assert abs(ratio - 1).max() < 4.5 * np.sqrt(2 / runs)


@pytest.mark.parametrize("plant", [{}, MATRIX_PLANT])
def test_an_outage_past_overflow_is_divergence_and_ends_with_the_next_packet(plant):
    trace, metrics = play("hopping", plant | outage(4000, 10) | {"slots": 4010}, runs=20)
    assert np.isposinf(trace["covariance"][3999]).all()
    assert np.isposinf(trace["squared_error"][3999]).all()
    assert trace["squared_error"][4000:].mean() == pytest.approx(trace["covariance"][-1, 0], rel=0.4)
    assert metrics["diverged"].all()
    assert (metrics["longest_outage"] == 4000).all()


@pytest.mark.parametrize("plant", [{"plant.a": 4}, {"plant.a": [[2.5, 1], [0, 2.5]], "plant.c": [[1, 0]]}])
def test_a_strongly_unstable_plant_recovers_from_every_outage(plant):
    trace, _ = play("hopping", plant | outage(12, 8) | {"slots": 2000}, runs=20)
    delivered = trace["delivered"]
    assert np.isfinite(trace["state"]).all()
    assert trace["squared_error"][delivered].mean() == pytest.approx(
        trace["covariance"][delivered][0], rel=0.05
    )

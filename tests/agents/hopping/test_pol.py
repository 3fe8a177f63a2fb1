import numpy as np
import pytest

from tests.support import golden, play

GOLDEN = golden("pol")
RUNS = 2000
METRICS = {"J_Es": "estimation_error", "J_Th": "throughput", "delivered": "delivered"}


@pytest.mark.parametrize(
    ("case", "policy", "jammed_update"),
    [
        ("POL/skip/stable", "pol", "skip"),
        ("POL/zero/stable", "pol", "zero"),
        ("SM/skip/stable", "softmax", "skip"),
        ("SM/zero/stable", "softmax", "zero"),
        ("RP", "random", "skip"),
        ("genie", "genie", "skip"),
    ],
)
@pytest.mark.parametrize("slots", [500, 2000])
def test_metrics_match_the_independent_implementation(case, policy, jammed_update, slots):
    runs = RUNS * 500 // slots
    overrides = {"sensor.policy": policy, "sensor.jammed_update": jammed_update, "slots": slots}
    _, metrics = play("hopping", overrides, runs)
    exact = GOLDEN["exact"][str(slots)].get(case)
    for theirs, ours in METRICS.items():
        value = GOLDEN["results"][case][str(slots)][theirs]
        mean, error = (exact[theirs], 0) if exact else (value["mean"], value["se"])
        assert abs(metrics[ours].mean() - mean) <= 4 * np.sqrt(error**2 + value["sd"] ** 2 / runs) + 1e-9, (
            ours
        )


def test_pol_ends_on_the_genies_channels_and_the_genie_has_no_regret():
    pol, _ = play("hopping", runs=50)
    genie, metrics = play("hopping", {"sensor.policy": "genie", "impairments.false_alarm": 0.1}, runs=50)
    assert (pol["channel"][400:] == genie["channel"][400:]).all()
    assert (metrics["regret"] == 0).all()


def test_impairments_happen_at_their_rates():
    faults = {"impairments.false_alarm": 0.1, "impairments.miss": 0.3, "sensor.policy": "random"}
    trace, _ = play("hopping", faults, runs=200)
    assert trace["busy"][~trace["jammed"]].mean() == pytest.approx(0.1, abs=0.005)
    assert trace["busy"][trace["jammed"]].mean() == pytest.approx(0.7, abs=0.01)
    assert (trace["delivered"] == ~(trace["busy"] | trace["jammed"])).all()


def test_pol_learns_no_channel_quality_without_feedback():
    trace, metrics = play("hopping", {"impairments.feedback_loss": 1}, runs=20)
    assert (trace["channel_probability"][5::7] == 0.25).all()  # a phase with no jamming
    assert (metrics["delivered"] >= 0.98).all()


def test_a_phase_whose_channels_are_all_barred_starts_again():
    trace, _ = play("hopping", {"impairments.false_alarm": 1, "slots": 70})
    barred = (trace["channel_probability"][::7, 0] == 0).sum(axis=1)
    assert barred.tolist() == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]

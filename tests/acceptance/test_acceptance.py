"""What a working bench does. Nothing here knows whether its radios are real."""

import numpy as np
import pytest

import rfduel
from rfduel.hil.sounding_signals import STEPS_DB
from tests.support import play

pytestmark = pytest.mark.timeout(1800)


def test_the_radios_hear_each_other_cleanly(on_bench):
    calibration = on_bench("calibrate", "hopping")
    assert calibration["unreached"] == []
    links = {(link["source"], link["target"]): link for link in calibration["links"]}
    assert links["sensor", "estimator"]["steps_db"][:2] == pytest.approx(STEPS_DB[:2], abs=1)
    assert all(abs(link["residual_hz"]) < 10e-6 * calibration["center_hz"] for link in links.values())


def test_the_sensor_avoids_the_jammer_and_its_packets_arrive(on_bench):
    run = rfduel.open_run(
        on_bench("run", "hopping", "--slots", 140, "--set", "sensor.policy=random")["folder"]
    )
    known = ~run["unknown"]
    assert known.mean() >= 0.95
    assert run["busy"][known & run["jammed"]].mean() >= 0.95
    assert run["delivered"][known & ~run["jammed"]].mean() >= 0.95


def test_secrecy_rates_are_those_of_the_formulas(on_bench):
    overrides = {"slots": 30, "alice.policy": "random", "eavesdroppers.policy": "random"}
    summary = on_bench("run", "secrecy-8bit", *(f"--set={key}={value}" for key, value in overrides.items()))
    run = rfduel.open_run(summary["folder"])
    assert np.isfinite(run["utility"]).mean() >= 0.9
    assert summary["bench"]["unreached"] == []
    if summary["bench"]["channel"] == "emulated":
        predicted = play("secrecy-8bit", overrides)[0]
        for name in ("bob_rate", "eve_rate"):
            assert np.nanmean(abs(run[name] - predicted[name][:, 0])) < 0.25

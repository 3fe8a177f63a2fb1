"""A scenario on a calibrated bench: its levels, and the game that was really played."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rfduel.backends.bench_hopping import HoppingLevels
from rfduel.backends.bench_levels import BenchLevels
from rfduel.backends.bench_secrecy import SecrecyLevels
from rfduel.backends.iq import channel_count
from rfduel.hil.calibration import CALIBRATION_FILE, Calibration, load_calibration
from rfduel.hil.interlock import bench_plan
from rfduel.scenario import HoppingScenario, Scenario


def levels_of(scenario: Scenario, calibration: Calibration, emulated: bool) -> BenchLevels:
    plan = bench_plan(channel_count(scenario), calibration.sample_rate, calibration.center_hz)
    if isinstance(scenario, HoppingScenario):
        return HoppingLevels(scenario, plan, calibration, emulated)
    return SecrecyLevels(scenario, plan, calibration, emulated)


def scenario_as_played(folder: Path, scenario: Scenario, summary: Mapping[str, Any]) -> Scenario:
    """A run's scenario, with the bench's gains in place of its own if the channel was `measured`."""
    if summary.get("bench", {}).get("channel") != "measured":
        return scenario
    calibration = load_calibration(folder / CALIBRATION_FILE)
    return levels_of(scenario, calibration, emulated=False).measured_scenario()

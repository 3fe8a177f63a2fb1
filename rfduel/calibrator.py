"""Measures a bench into a folder, without playing a game."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from rfduel.backends import Setup, open_backend
from rfduel.backends.bench import CALIBRATING, BenchBackend
from rfduel.core.errors import InputError
from rfduel.core.settings import to_toml
from rfduel.folders import claim_folder
from rfduel.hil.bench import load_bench
from rfduel.hil.calibration import CALIBRATION_FILE, Calibration
from rfduel.match import process_match
from rfduel.results import SCENARIO_FILE
from rfduel.scenario import Scenario, ScenarioSource, load_scenario


@dataclass(frozen=True)
class CalibratedBench:
    folder: Path
    calibration: Calibration
    scenario: Scenario | None
    """With the measured gains, for `link`, `iq` and the solver. None if the game's own link is dead."""
    unreached: list[str]
    """Where the bench falls short of the scenario that it was given."""


def calibrate(
    scenario: ScenarioSource | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    backend: str = "soapy",
    bench: str | PathLike[str] | None = None,
    arm: bool = False,
    out: str | PathLike[str] | None = None,
) -> CalibratedBench:
    """Measure every pair of a scenario's radios on its channels, as `rfduel calibrate` does.

    The scenario defaults to `hopping`, or to `secrecy` on a bench that has no sensor.
    """
    from rfduel.report.bench import write_calibration_report

    path = None if bench is None else str(Path(bench).absolute())
    if scenario is None:
        scenario = "hopping" if path is None or "sensor" in load_bench(path).radios else "secrecy"
    setup = Setup(
        scenario=load_scenario(scenario, overrides),
        backend=backend.lower(),
        bench=path,
        armed=arm,
        session={CALIBRATING: True},
    )
    radios = open_backend(setup.backend)
    if not isinstance(radios, BenchBackend):
        raise InputError(f"the {backend} backend has no radios to calibrate; choose soapy or gnuradio")
    radios.check(setup)
    folder = claim_folder(out, "calibration", CALIBRATION_FILE)
    with process_match(replace(setup, folder=str(folder))) as match:
        assert isinstance(match.backend, BenchBackend)
        levels = match.backend.levels
        match.finish()
    measured = levels.measured_scenario() if levels.calibration.link(*setup.scenario.roles[:2]) else None
    result = CalibratedBench(folder, levels.calibration, measured, levels.unreached())
    if measured:
        (folder / SCENARIO_FILE).write_text(to_toml(measured), encoding="utf-8")
    write_calibration_report(folder, result.calibration, result.unreached)
    return result

"""What the page shows of the hopping game."""

from pathlib import Path
from typing import Any

import numpy as np

from rfduel.agents.hopping.jammers import true_period
from rfduel.agents.hopping.model import PlantModel
from rfduel.live.controls import policies_for
from rfduel.live.smoothing import AVERAGED_SLOTS, trailing_mean
from rfduel.live.tape import Tape
from rfduel.live.waterfall import WATERFALL_SLOTS, read_waterfall
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.spectrum import BINS, FLOOR_DBFS, STEP_DB
from rfduel.scenario import HoppingScenario
from rfduel.tables import Columns

_HISTORY_SLOTS = 160
_MOST_PHASES, _PHASES_WITHOUT_PERIOD = 32, 8
_OUTCOMES = np.array(["lost", "held", "unknown", "delivered"])


class HoppingScene:
    talk_pace = 10.0

    def __init__(self, scenario: HoppingScenario, folder: Path) -> None:
        self._scenario, self._folder = scenario, folder
        jammer, model = scenario.jammer, PlantModel.from_settings(scenario.plant)
        self._spread = float(np.sqrt(model.after_loss(model.steady_covariance)[0, 0])) or 1.0
        period = true_period(jammer, scenario.channels.count)
        self._phases = _PHASES_WITHOUT_PERIOD if period == 1 else period
        steady = jammer.kind == "periodic" and not (jammer.change_every or jammer.drift_ppm)
        self._pattern = jammer.pattern if steady else None

    def describe(self) -> dict[str, Any]:
        scenario = self._scenario
        return {
            "channels": scenario.channels.count,
            "policy": scenario.sensor.policy,
            "policies": policies_for(scenario),
            "state_spread": self._spread,
            "history_slots": _HISTORY_SLOTS,
            "waterfall_slots": WATERFALL_SLOTS,
            "most_phases": _MOST_PHASES,
        }

    def frame(self, tape: Tape, stop: int, controls: dict[str, Any]) -> dict[str, Any]:
        rows = tape.rows(max(stop - _HISTORY_SLOTS - AVERAGED_SLOTS, 0), stop)
        history = {
            "slot": rows["slot"],
            "state": rows["state"][:, 0],
            "estimate": rows["estimate"][:, 0],
            "delivered": trailing_mean(rows["delivered"]),
            "throughput": trailing_mean(rows["reward"]),
            "genie": trailing_mean(rows["genie_reward"]),
        }
        return {
            "history": {name: values[-_HISTORY_SLOTS:] for name, values in history.items()},
            "beliefs": self._beliefs(rows, controls["pattern"] or self._pattern),
            "waterfall": self._waterfall(tape, stop),
        }

    def _beliefs(self, rows: Columns, pattern: list[list[bool]] | None) -> dict[str, Any]:
        """For each phase, the sensor's chances and the jammer's channels when that phase was last played."""
        period = len(pattern) if pattern else self._phases
        phases = min(period, _MOST_PHASES)
        phase = (rows["slot"] - 1) % phases
        latest = np.full(phases, -1)
        np.maximum.at(latest, phase, np.arange(len(phase)))
        played = (latest >= 0)[:, np.newaxis]
        return {
            "probability": np.where(played, rows["channel_probability"][latest], np.nan),
            "jammed": pattern if pattern and period == phases else rows["interference"][latest] & played,
            "phase": phase[-1],
        }

    def _waterfall(self, tape: Tape, stop: int) -> dict[str, Any]:
        """A fast run has spectra of some stretches only, and then this shows the latest of those."""
        lines = read_waterfall(self._folder, stop)
        if lines is not None:
            stop = int(lines["row"][-1]) + 1
        start = max(stop - WATERFALL_SLOTS, 0) if lines is None else int(lines["row"][0])
        rows = tape.rows(start, stop)
        outcome = np.maximum.reduce([rows["busy"], 2 * rows["unknown"], 3 * rows["delivered"]])
        return {
            "slot": rows["slot"],
            "channel": rows["channel"],
            "outcome": _OUTCOMES[outcome],
            "jammed": np.argwhere(rows["interference"]),
            "spectra": None if lines is None else self._spectra(lines),
        }

    def _spectra(self, lines: np.ndarray) -> dict[str, Any]:
        center_hz = float(lines["center_hz"][-1])
        plan = ChannelPlan(self._scenario.channels.count, float(lines["sample_rate"][-1]))
        low, high = np.percentile(lines["levels"], [20, 100])
        return {
            "slot": lines["slot"],
            "levels": lines["levels"].tobytes(),
            "range": [low, high],
            "floor_dbfs": FLOOR_DBFS,
            "step_db": STEP_DB,
            "lowest_hz": center_hz - plan.sample_rate / 2,
            "bin_hz": plan.sample_rate / BINS,
            "channels_hz": center_hz + plan.offsets_hz,
            "bandwidth_hz": plan.bandwidth_hz,
        }

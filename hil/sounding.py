"""The conductor's part in a sounding: each transmitter sends in turn, while the others listen."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from rfduel.agents.agent import Agent, Gather
from rfduel.core.errors import RunError
from rfduel.hil.calibration import Calibration, Station
from rfduel.hil.probe import (
    Collect,
    Describe,
    Forget,
    Heard,
    Hush,
    Judge,
    Listen,
    Retune,
    Send,
    Settle,
    Signal,
    Step,
)
from rfduel.hil.sounding_signals import ATTEMPTS, LOSING_SAMPLES
from rfduel.radio.plan import ChannelPlan

Pairs = dict[tuple[str, str], float]
"""A figure for each (source, target)."""

_RUNNING_DRY = "keeps arriving with gaps. The computer may be too busy for this rate, or a clock too far off."
_INDIRECT_WEIGHT = 1e-3
_TONE_RESOLUTION = 5e-4  # of the sample rate
_MOSTLY_DEAF = ("alice", "jammer")  # starting their receivers would cost CPU for the whole run
_TOLERATED_SHARE = 0.25  # of the plan's room for carrier offset; a radio that is further off is retuned


class Sounding:
    def __init__(
        self, agents: Mapping[str, Agent], gather: Gather, plan: ChannelPlan, center_hz: float
    ) -> None:
        self._agents, self._gather = agents, gather
        self._plan, self._center_hz = plan, center_hz

    def measure(self, every_pair: bool) -> Calibration:
        """Tune the radios to each other and measure them: every pair, or the pairs that a game uses."""
        described = self._ask(list(self._agents), Describe(), Station | None)
        stations: dict[str, Station] = {role: station for role, station in described.items() if station}
        senders = [role for role, station in stations.items() if station.transmits]
        listeners = [
            role for role in stations if every_pair or not (role in senders and role in _MOSTLY_DEAF)
        ]
        reference = min(senders, key=lambda role: stations[role].clock_ppm)

        noise_dbfs = self._ask(listeners, Hush(), list[float])
        tones_hz = {
            (source, target): heard.offset_hz
            for source in senders
            for target, heard in self._sound(source, listeners, "tone").items()
            if heard.offset_hz is not None
        }
        coarse_hz = clock_offsets(tones_hz, list(stations), reference)
        tolerated_hz = _TOLERATED_SHARE * self._plan.carrier_offset_hz
        retuned_hz = {role: hz for role, hz in coarse_hz.items() if abs(hz) > tolerated_hz}
        self._gather(self._request(role, Retune(self._ppm(hz))) for role, hz in retuned_hz.items())
        if retuned_hz:  # a carrier that leaked into a channel has moved too
            noise_dbfs = self._ask(listeners, Hush(), list[float])

        links = [
            heard.link
            for source in senders
            for heard in self._sound(source, [to for at, to in tones_hz if at == source], "train").values()
            if heard.link
        ]
        residuals_hz = {(link.source, link.target): link.residual_hz for link in links}
        self._check_tuned(residuals_hz)
        fine_hz = clock_offsets(residuals_hz, list(stations), reference)
        for role, station in stations.items():
            offset_ppm = round(self._ppm(retuned_hz.get(role, 0.0) + fine_hz[role]), 2) + 0.0
            stations[role] = replace(station, offset_ppm=offset_ppm, noise_dbfs=noise_dbfs.get(role, []))
        return Calibration(
            center_hz=self._center_hz,
            sample_rate=self._plan.sample_rate,
            reference=reference,
            stations=stations,
            links=links,
        )

    def settle(self, calibration: Calibration) -> None:
        """Let every role build its front end on these measurements."""
        self._ask(list(self._agents), Settle(calibration), None)

    def _check_tuned(self, residuals_hz: Pairs) -> None:
        most_hz = self._plan.carrier_offset_hz + _TONE_RESOLUTION * self._plan.sample_rate
        for (source, target), hz in residuals_hz.items():
            if abs(hz) > most_hz:
                raise RunError(
                    f"{source} and {target} are still {abs(hz) / 1e3:.0f} kHz apart after retuning, which "
                    "mends a fifth of the sample rate at most. Raise sample_rate, or lower center_hz."
                )

    def _sound(self, source: str, listeners: Sequence[str], signal: Signal) -> dict[str, Heard]:
        answers: dict[str, Heard] = {}
        attempts, broken = 0, False
        while waiting := [role for role in listeners if role != source and role not in answers]:
            if attempts == ATTEMPTS:
                raise RunError(f"{source} {_RUNNING_DRY}" if broken else f"{waiting[0]} {LOSING_SAMPLES}")
            attempts += 1
            self._ask(waiting, Forget(), None)
            self._ask(waiting, Listen(), None)
            self._ask([source], Send(signal), None)
            whole = self._ask(waiting, Collect(signal), bool)
            judged = self._ask([role for role in waiting if whole[role]], Judge(signal, source), Heard)
            broken = any(heard.broken for heard in judged.values())
            answers |= {role: heard for role, heard in judged.items() if not heard.broken}
        return answers

    def _ask(self, roles: Sequence[str], step: Step, kind: Any) -> dict[str, Any]:
        answers = self._gather(self._request(role, step) for role in roles)
        return {
            role: msgspec.msgpack.decode(answer, type=kind)
            for role, answer in zip(roles, answers, strict=True)
        }

    def _request(self, role: str, step: Step) -> bytes:
        return self._agents[role].prepare(msgspec.msgpack.encode(step))

    def _ppm(self, offset_hz: float) -> float:
        return 1e6 * offset_hz / self._center_hz


def clock_offsets(heard_hz: Pairs, roles: Sequence[str], reference: str) -> dict[str, float]:
    """Each radio's offset from the reference, by least squares on source minus target.

    Pairs with the reference prevail: two others may be so far apart that a spur was taken for the tone.

    >>> offsets = clock_offsets({("a", "b"): -30.0, ("c", "b"): -20.0}, ["a", "b", "c"], "a")
    >>> {role: abs(round(hz)) for role, hz in offsets.items()}
    {'a': 0, 'b': 30, 'c': 10}
    """
    unit = dict(zip(roles, np.eye(len(roles)), strict=True))
    rows = [unit[reference], *(unit[source] - unit[target] for source, target in heard_hz)]
    weights = np.array([1.0, *(1.0 if reference in pair else _INDIRECT_WEIGHT for pair in heard_hz)])
    solution = np.linalg.lstsq(weights[:, None] * rows, weights * [0.0, *heard_hz.values()])[0]
    return dict(zip(roles, solution.tolist(), strict=True))

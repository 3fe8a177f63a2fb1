"""Exact expectations in the hopping game, for the two policies that do not learn."""

import functools
from typing import NamedTuple

import numpy as np

from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.game import HoppingGame
from rfduel.agents.hopping.jammers import true_period
from rfduel.agents.hopping.model import PlantModel, spectral_radius
from rfduel.agents.hopping.policy import JammerPolicy
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.core.arrays import Bools, Floats

MAX_CYCLE_SLOTS = 2**16
_FOREVER_PERIODS = 2**50


class Expected(NamedTuple):
    """The means, over all seeds' noise, of the metrics that a run reports."""

    estimation_error: float
    throughput: float
    delivered: float
    long_run_error: float
    """Infinite if the estimator diverges."""


class Cycle(NamedTuple):
    """A game that repeats."""

    jammed: Bools
    """(phases, channels)"""
    means: Floats
    false_alarm: float

    @property
    def genie_schedule(self) -> list[int | None]:
        """The best clear channel in each phase, or None where all are jammed."""
        best = np.where(self.jammed, -np.inf, self.means).argmax(axis=1).tolist()
        return [None if row.all() else channel for row, channel in zip(self.jammed, best, strict=True)]

    def genie(self, model: PlantModel, slots: int) -> Expected:
        return self._play(np.eye(self.means.size)[[best or 0 for best in self.genie_schedule]], model, slots)

    def random(self, model: PlantModel, slots: int) -> Expected:
        return self._play(np.full(self.jammed.shape, 1 / self.means.size), model, slots)

    def _play(self, choice: Floats, model: PlantModel, slots: int) -> Expected:
        """`choice` is each channel's chance in each phase."""
        periods, rest = divmod(slots, len(choice))
        visits = periods + (np.arange(len(choice)) < rest)
        # Summing the losses keeps a sure delivery at exactly 0, which an unstable plant would notice.
        loss = (choice * np.where(self.jammed, 1.0, self.false_alarm)).sum(axis=1).clip(max=1.0)
        reward = (choice * ~self.jammed) @ self.means * (1 - self.false_alarm)
        error, long_run = mean_errors(model, loss, slots)
        return Expected(error, float(visits @ reward), float(visits @ (1 - loss)) / slots, long_run)


def why_no_cycle(settings: HoppingSettings) -> str | None:
    """What keeps this game from repeating, if anything."""
    jammer = settings.jammer
    if jammer.kind not in ("periodic", "sweep"):
        return f"a jammer of kind {jammer.kind!r} has no fixed schedule"
    if jammer.drift_ppm:
        return "the jammer's clock drifts"
    if jammer.kind == "periodic" and (jammer.change_every or settings.slots) < settings.slots:
        return "the jammer's pattern changes"
    if (settings.channels.change_every or settings.slots) < settings.slots:
        return "the channels' means change"
    if true_period(jammer, settings.channels.count) > MAX_CYCLE_SLOTS:
        return f"the jammer's period is over {MAX_CYCLE_SLOTS:,} slots"
    return None


def cycle_of(settings: HoppingSettings) -> Cycle:
    """One period of the game, with the pattern and means that the scenario's own seed draws."""
    seeds = np.array([settings.seed])
    jammer = HoppingGame(settings, seeds).policy("jammer")
    assert isinstance(jammer, JammerPolicy)
    period = true_period(settings.jammer, settings.channels.count)
    jammed = np.array([jammer.choose(slot)[0] for slot in range(1, period + 1)])
    return Cycle(jammed, Channels(settings.channels, seeds).means(1)[0], settings.impairments.false_alarm)


def critical_loss_rate(model: PlantModel) -> float | None:
    """1 / rho(A)^2: from this rate of independent losses on, the mean error is infinite. None if A is stable.

    >>> from rfduel.agents.hopping.settings import PlantSettings
    >>> critical_loss_rate(PlantModel.from_settings(PlantSettings(a=2.0)))
    0.25
    """
    radius = spectral_radius(model.a)
    return radius**-2 if radius >= 1 else None


def mean_errors(model: PlantModel, loss: Floats, slots: int) -> tuple[float, float]:
    """E[trace P] averaged over `slots` (eq. 6) and for ever, given each phase's chance of a loss.

    By eq. 5 the mean excess D = E[P] - P-bar follows D' = loss (A D A' + h(P-bar) - P-bar). Stretches of
    slots are joined by squaring, so a billion slots cost little more than one period.
    """
    growth = model.after_loss(model.steady_covariance) - model.steady_covariance
    periods, rest = divmod(slots, loss.size)
    with np.errstate(all="ignore"):
        period = leftover = _Stretch.empty(model.states)
        for phase, chance in enumerate(loss.tolist(), start=1):
            carry, added = chance**0.5 * model.a, chance * growth
            period = period.then(_Stretch(carry, added, carry.T @ carry, float(np.trace(added))))
            leftover = period if phase == rest else leftover
        excess = period.repeated(periods).then(leftover).total / slots
        diverges = np.log(loss).mean() + 2 * np.log(spectral_radius(model.a)) >= 0
        lasting = period.repeated(_FOREVER_PERIODS).total / (_FOREVER_PERIODS * loss.size)
    errors = np.trace(model.steady_covariance) + np.array([excess, np.inf if diverges else lasting])
    error, long_run = np.where(np.isfinite(errors), errors, np.inf).tolist()
    return error, long_run


class _Stretch(NamedTuple):
    """Slots that take D to carry D carry' + added, while its traces sum to trace(weight D) + total."""

    carry: Floats
    added: Floats
    weight: Floats
    total: float

    @classmethod
    def empty(cls, states: int) -> "_Stretch":
        return cls(np.eye(states), np.zeros((states, states)), np.zeros((states, states)), 0.0)

    def then(self, later: "_Stretch") -> "_Stretch":
        return _Stretch(
            later.carry @ self.carry,
            later.carry @ self.added @ later.carry.T + later.added,
            self.weight + self.carry.T @ later.weight @ self.carry,
            self.total + later.total + float((later.weight * self.added).sum()),
        )

    def repeated(self, times: int) -> "_Stretch":
        def double(stretch: _Stretch, digit: str) -> _Stretch:
            twice = stretch.then(stretch)
            return twice.then(self) if digit == "1" else twice

        return functools.reduce(double, f"{times:b}", self.empty(len(self.carry)))

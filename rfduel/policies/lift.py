"""Lifts a user's single-run policy onto the runs axis: one instance for each run."""

import copy
import dataclasses
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rfduel.agents.agent import Policy
from rfduel.agents.choice import certain
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, UNKNOWN
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.agents.secrecy.settings import FIRST_EAVESDROPPER, SecrecySettings
from rfduel.core.arrays import Bools, Floats, Ints
from rfduel.core.errors import RunError
from rfduel.core.streams import generator, stream_keys
from rfduel.policies.base import Brief, Feedback, JammerPolicy, UserPolicy
from rfduel.policies.registry import find_policy, users_traceback

Settings = HoppingSettings | SecrecySettings


def users_policy(settings: Settings, role: str) -> type[UserPolicy] | None:
    """The class that plays this role, if the settings name one of the user's."""
    if isinstance(settings, HoppingSettings):
        named = {
            "sensor": ("sensor.policy", settings.sensor.policy),
            "jammer": ("jammer.kind", settings.jammer.kind),
        }
    else:
        names = settings.for_each_eavesdropper(settings.eavesdroppers.policy)
        roles = zip(settings.roles[FIRST_EAVESDROPPER:], names, strict=True)
        named = {"alice": ("alice.policy", settings.alice.policy)}
        named |= {eavesdropper: ("eavesdroppers.policy", name) for eavesdropper, name in roles}
    return find_policy(*named[role]) if role in named else None


def has_users_policy(settings: Settings) -> bool:
    return any(users_policy(settings, role) for role in settings.roles)


def lift(
    policy: type[UserPolicy], settings: Settings, options: dict[str, Any], role: str, seeds: Ints
) -> Policy:
    brief = Brief(np.random.default_rng(0), options)
    if isinstance(settings, HoppingSettings):
        period = settings.sensor.period if role == "sensor" else None
        brief = dataclasses.replace(brief, channels=settings.channels.count, period=period)
        return (_Sensors if role == "sensor" else _Jammers)(policy, brief, role, seeds)
    index = None if role == "alice" else settings.roles.index(role) - FIRST_EAVESDROPPER
    brief = dataclasses.replace(brief, powers=tuple(settings.alice.powers), eavesdropper=index)
    return (_Alices if role == "alice" else _Eavesdroppers)(policy, brief, role, seeds)


class _Lifted(Policy):
    def __init__(self, policy: type[UserPolicy], brief: Brief, role: str, seeds: Ints) -> None:
        self._label, self._seeds, self._brief = f"{role}'s policy {policy.__name__}", seeds, brief
        briefs = [
            dataclasses.replace(brief, rng=generator(key), options=copy.deepcopy(brief.options))
            for key in stream_keys(seeds, f"{role}.policy")
        ]
        instances = self._each(0, map(policy, briefs))
        self._choosers: list[Callable[..., Any]] = [instance.choose for instance in instances]
        self._learners: list[Callable[..., None]] = [instance.learn for instance in instances]

    def _each(self, slot: int, calls: Iterator[Any]) -> list[Any]:
        """Make one call for each run. An exception is shown with its role, slot, seed and traceback."""
        results: list[Any] = []
        try:
            results.extend(calls)
        except (Exception, SystemExit) as error:
            raise RunError(f"{self._where(slot, len(results))} raised:\n{users_traceback(error)}") from error
        return results

    def _where(self, slot: int, run: int) -> str:
        return f"{self._label}, {f'in slot {slot}' if slot else 'at its start'} with seed {self._seeds[run]},"

    def _indices(self, slot: int, chosen: list[Any], actions: int, run: int | None = None) -> list[int]:
        """Kernels do not check bounds, so nothing else may pass."""
        for position, action in enumerate(chosen):
            if not (isinstance(action, int | np.integer | np.bool_) and 0 <= action < actions):
                where = self._where(slot, position if run is None else run)
                raise RunError(f"{where} chose {action!r:.40}, not a whole number from 0 to {actions - 1}")
        return chosen

    def _commit(self, slot: int, calls: Iterator[Any], actions: int) -> Ints:
        choice = np.array(self._indices(slot, self._each(slot, calls), actions), dtype=np.int64)
        self.probabilities = certain(choice, actions)
        return choice


class _Sensors(_Lifted):
    def choose(self, slot: int) -> Ints:
        return self._commit(slot, (choose(slot) for choose in self._choosers), self._brief.channels)

    def learn(self, slot: int, channel: Ints, outcome: Ints, reward: Floats) -> None:
        runs = zip(self._learners, channel.tolist(), outcome.tolist(), reward.tolist(), strict=True)
        calls = (
            result == UNKNOWN or learn(slot, chosen, Feedback(result == BUSY, result == ACKNOWLEDGED, value))
            for learn, chosen, result, value in runs
        )
        self._each(slot, calls)


class _Jammers(_Lifted):
    def __init__(self, policy: type[UserPolicy], brief: Brief, role: str, seeds: Ints) -> None:
        super().__init__(policy, brief, role, seeds)
        self.listens = issubclass(policy, JammerPolicy) and policy.learn is not JammerPolicy.learn

    def choose(self, slot: int) -> Bools:
        jammed = np.zeros((self._seeds.size, self._brief.channels), dtype=np.bool_)
        for run, chosen in enumerate(self._each(slot, (_listed(choose(slot)) for choose in self._choosers))):
            numbers = self._indices(slot, chosen, self._brief.channels, run)
            if len(set(numbers)) < len(numbers) or any(isinstance(item, bool | np.bool_) for item in numbers):
                shown = reprlib.repr([int(item) for item in chosen])
                raise RunError(f"{self._where(slot, run)} chose {shown}; list channel numbers, not flags")
            jammed[run, numbers] = True
        return jammed

    def learn(self, slot: int, heard_channel: Ints) -> None:
        runs = zip(self._learners, heard_channel.tolist(), strict=True)
        self._each(slot, (learn(slot, heard if heard >= 0 else None) for learn, heard in runs))


def _listed(channels: Any) -> list[Any]:
    return list(channels) if isinstance(channels, Iterable) else [channels]


class _Alices(_Lifted):
    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        return self._commit(slot, (choose(slot) for choose in self._choosers), len(self._brief.powers))

    def learn(self, slot: int, action: Ints | Bools, utility: Floats) -> None:
        runs = zip(self._learners, action.tolist(), utility.tolist(), strict=True)
        self._each(slot, (math.isnan(value) or learn(slot, chosen, value) for learn, chosen, value in runs))


class _Eavesdroppers(_Alices):
    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        runs = zip(self._choosers, sensed_level.tolist(), strict=True)
        return self._commit(slot, (choose(slot, level if level >= 0 else None) for choose, level in runs), 2)

    def learn(self, slot: int, action: Ints | Bools, utility: Floats) -> None:
        super().learn(slot, action.astype(np.bool_), utility)

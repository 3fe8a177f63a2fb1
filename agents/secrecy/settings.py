"""The settings of the secrecy game. Nodes are numbered Alice, Bob, then the eavesdroppers."""

import itertools
import math
from typing import Annotated, TypeVar

from msgspec import Meta, field

from rfduel.agents.game import GameSettings
from rfduel.core.settings import Name, NonNegative, Positive, SettingError, Settings

MAX_EAVESDROPPERS = 64
MAX_POWERS = 256
MIN_SEPARATION_M = 1e-3
ALICE, BOB, FIRST_EAVESDROPPER = range(3)

Position = Annotated[list[Annotated[float, Meta(ge=-1e9, le=1e9)]], Meta(min_length=3, max_length=3)]
Decibels = Annotated[float, Meta(ge=-300, le=300)]
_MAX_NODES = FIRST_EAVESDROPPER + MAX_EAVESDROPPERS
GainMatrix = Annotated[list[list[Decibels]], Meta(min_length=FIRST_EAVESDROPPER, max_length=_MAX_NODES)]

T = TypeVar("T")


class PropagationSettings(Settings, kw_only=True):
    reference_snr_db: Decibels = 80.0
    """The paper's omega_0: the SNR of unit power at 1 m."""
    path_loss_exponent: Annotated[float, Meta(gt=0, le=10)] = 2.0
    gains_db: GainMatrix | None = None
    """Measured, in place of the positions: the SNR of unit power from each node (row) at each (column)."""


class AliceSettings(Settings, kw_only=True):
    position: Position | None = None
    powers: Annotated[list[NonNegative], Meta(min_length=1, max_length=MAX_POWERS)]
    power_cost: NonNegative = 0.1
    policy: Name = Name("hqla")

    def __post_init__(self) -> None:
        if len(set(self.powers)) < len(self.powers):
            raise SettingError("powers", "lists a power twice")


class BobSettings(Settings, kw_only=True):
    position: Position | None = None


class EavesdropperSettings(Settings, kw_only=True):
    """All keys but `positions` take one value for all eavesdroppers, or a list with one for each."""

    positions: Annotated[list[Position], Meta(max_length=MAX_EAVESDROPPERS)] | None = None
    jam_power: NonNegative | list[NonNegative] = 0.05
    jam_cost: NonNegative | list[NonNegative] = 0.1
    listen_cost: NonNegative | list[NonNegative] = 0.5
    policy: Name | list[Name] = Name("hqla")


class LearningSettings(Settings, kw_only=True):
    """For `hqla`. The temperature in slot t is max(min_temperature, temperature * cooling^t)."""

    rate: Annotated[float, Meta(gt=0, le=1)] = 0.05
    temperature: Positive = 5.0
    cooling: Annotated[float, Meta(gt=0, le=1)] = 0.99
    min_temperature: NonNegative = 0.005


class SecrecyImpairments(Settings, kw_only=True):
    rate_noise: NonNegative = 0.0
    """The standard deviation, in bit/s/Hz, of an error added to each measured rate."""


class SecrecySettings(GameSettings, kw_only=True):
    propagation: PropagationSettings = field(default_factory=PropagationSettings)
    alice: AliceSettings
    bob: BobSettings = field(default_factory=BobSettings)
    eavesdroppers: EavesdropperSettings = field(default_factory=EavesdropperSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
    impairments: SecrecyImpairments = field(default_factory=SecrecyImpairments)

    def __post_init__(self) -> None:
        if self.propagation.gains_db is None:
            self._check_positions()
        else:
            self._check_gains(self.propagation.gains_db)
        for key in ("jam_power", "jam_cost", "listen_cost", "policy"):
            value = getattr(self.eavesdroppers, key)
            if isinstance(value, list) and len(value) != self.eavesdropper_count:
                cause = f"has {len(value)} entries for {self.eavesdropper_count} eavesdroppers"
                raise SettingError(f"eavesdroppers.{key}", cause)

    @property
    def eavesdropper_count(self) -> int:
        if self.propagation.gains_db is not None:
            return len(self.propagation.gains_db) - FIRST_EAVESDROPPER
        return len(self.eavesdroppers.positions or ())

    @property
    def roles(self) -> list[str]:
        """In node order."""
        return ["alice", "bob", *(f"eavesdropper{index}" for index in range(self.eavesdropper_count))]

    @property
    def positions(self) -> list[list[float]] | None:
        """In node order, if all are given."""
        if self.alice.position is None or self.bob.position is None or self.eavesdroppers.positions is None:
            return None
        return [self.alice.position, self.bob.position, *self.eavesdroppers.positions]

    def for_each_eavesdropper(self, value: T | list[T]) -> list[T]:
        return value if isinstance(value, list) else [value] * self.eavesdropper_count

    def _check_positions(self) -> None:
        for key, given in (
            ("alice.position", self.alice.position),
            ("bob.position", self.bob.position),
            ("eavesdroppers.positions", self.eavesdroppers.positions),
        ):
            if given is None:
                raise SettingError(key, "missing; give it, or propagation.gains_db")
        keys = ["alice.position", "bob.position"]
        keys += [f"eavesdroppers.positions[{index}]" for index in range(self.eavesdropper_count)]
        for (key, here), (other, there) in itertools.combinations(
            zip(keys, self.positions or (), strict=True), 2
        ):
            if math.dist(here, there) < MIN_SEPARATION_M:
                raise SettingError(other, f"is in the same place as {key}")

    def _check_gains(self, gains_db: list[list[float]]) -> None:
        key = "propagation.gains_db"
        if any(len(row) != len(gains_db) for row in gains_db):
            raise SettingError(key, "must be square: a row and a column for Alice, Bob and each eavesdropper")
        positions = self.eavesdroppers.positions
        if positions is not None and len(positions) != self.eavesdropper_count:
            cause = f"is for {self.eavesdropper_count} eavesdroppers, but eavesdroppers.positions has {len(positions)}"
            raise SettingError(key, cause)

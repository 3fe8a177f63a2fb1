"""The settings of the secrecy game. Nodes are numbered Alice, Bob, then the eavesdroppers."""

import itertools
import math
from typing import Annotated, NamedTuple, TypeVar

from msgspec import Meta, field
from msgspec.structs import replace

from rfduel.agents.game import MAX_SLOTS, GameSettings
from rfduel.core.settings import Name, NonNegative, Positive, SettingError, Settings, suggest
from rfduel.core.words import counted

MAX_EAVESDROPPERS = 64
MAX_POWERS = 256
MAX_EVENTS = 10_000
MIN_SEPARATION_M = 1e-3
ALICE, BOB, FIRST_EAVESDROPPER = range(3)

Position = Annotated[list[Annotated[float, Meta(ge=-1e9, le=1e9)]], Meta(min_length=3, max_length=3)]
Decibels = Annotated[float, Meta(ge=-300, le=300)]
_MAX_NODES = FIRST_EAVESDROPPER + MAX_EAVESDROPPERS
GainMatrix = Annotated[list[list[Decibels]], Meta(min_length=FIRST_EAVESDROPPER, max_length=_MAX_NODES)]
Slot = Annotated[int, Meta(ge=1, le=MAX_SLOTS)]
Metres = Annotated[float, Meta(ge=0, le=1e9)]
TwoLengths = Annotated[list[Metres], Meta(min_length=2, max_length=2)]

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
    policy: Name = Name("adaptive")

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
    policy: Name | list[Name] = Name("adaptive")


class RandomLayout(Settings, kw_only=True):
    """In place of the positions: each run draws its own from its seed, uniformly in a box."""

    eavesdroppers: Annotated[int, Meta(ge=0, le=MAX_EAVESDROPPERS)] = 3
    area_m: TwoLengths = field(default_factory=lambda: [200.0, 200.0])
    height_m: TwoLengths = field(default_factory=lambda: [50.0, 150.0])
    """The lowest and the highest."""
    min_separation_m: Annotated[float, Meta(ge=MIN_SEPARATION_M)] = 10.0

    def __post_init__(self) -> None:
        if self.height_m[0] > self.height_m[1]:
            raise SettingError("height_m", "must give the lowest first")
        # A node bars at most this share of the box, so a draw is always likely to find room.
        sides_m = (*self.area_m, self.height_m[1] - self.height_m[0])
        barred = math.prod(min(1.0, 2 * self.min_separation_m / side_m) for side_m in sides_m if side_m)
        if (self.eavesdroppers + 1) * barred > 0.9:
            raise SettingError("min_separation_m", "leaves too little room; lower it, or enlarge area_m")


class Waypoint(Settings, kw_only=True):
    """A node flies in a straight line, at constant speed, to be at `position` in `slot`."""

    node: Name
    slot: Slot
    position: Position
    depart_slot: Slot | None = None
    """Its last slot at the previous place. By default it leaves as soon as it is there."""


class CostChange(Settings, kw_only=True):
    """The costs that are given hold from `slot` on. No player is told."""

    slot: Slot
    power_cost: NonNegative | None = None
    jam_cost: NonNegative | list[NonNegative] | None = None
    listen_cost: NonNegative | list[NonNegative] | None = None


class Costs(NamedTuple):
    power_cost: float
    jam_cost: float | list[float]
    listen_cost: float | list[float]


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
    random_layout: RandomLayout | None = None
    waypoints: Annotated[list[Waypoint], Meta(max_length=MAX_EVENTS)] = field(default_factory=list)
    cost_changes: Annotated[list[CostChange], Meta(max_length=MAX_EVENTS)] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.propagation.gains_db is not None:
            self._check_gains(self.propagation.gains_db)
        elif self.random_layout is None:
            self._check_positions()
        self._check_waypoints()
        changes = {f"cost_changes[{index}]": change for index, change in enumerate(self.cost_changes)}
        for name, table in {"eavesdroppers": self.eavesdroppers, **changes}.items():
            for key in ("jam_power", "jam_cost", "listen_cost", "policy"):
                value = getattr(table, key, None)
                if isinstance(value, list) and len(value) != self.eavesdropper_count:
                    cause = f"has {len(value)} entries for {counted(self.eavesdropper_count, 'eavesdropper')}"
                    raise SettingError(f"{name}.{key}", cause)

    @property
    def eavesdropper_count(self) -> int:
        if self.propagation.gains_db is not None:
            return len(self.propagation.gains_db) - FIRST_EAVESDROPPER
        if self.random_layout is not None:
            return self.random_layout.eavesdroppers
        return len(self.eavesdroppers.positions or ())

    @property
    def roles(self) -> list[str]:
        """In node order."""
        return ["alice", "bob", *(f"eavesdropper{index}" for index in range(self.eavesdropper_count))]

    @property
    def positions(self) -> list[list[float]] | None:
        """As written, in node order, if all are given. `Geometry` knows where the nodes are in a run."""
        if self.alice.position is None or self.bob.position is None or self.eavesdroppers.positions is None:
            return None
        return [self.alice.position, self.bob.position, *self.eavesdroppers.positions]

    def for_each_eavesdropper(self, value: T | list[T]) -> list[T]:
        return value if isinstance(value, list) else [value] * self.eavesdropper_count

    def cost_schedule(self) -> list[tuple[int, Costs]]:
        """Each set of costs with its first slot, in order."""
        costs = Costs(self.alice.power_cost, self.eavesdroppers.jam_cost, self.eavesdroppers.listen_cost)
        schedule = {1: costs}
        for change in sorted(self.cost_changes, key=lambda change: change.slot):
            given = {key: value for key in Costs._fields if (value := getattr(change, key)) is not None}
            schedule[change.slot] = costs = costs._replace(**given)
        return list(schedule.items())

    def with_costs_of(self, slot: int) -> "SecrecySettings":
        """The same game with that slot's costs throughout."""
        costs = next(costs for first, costs in reversed(self.cost_schedule()) if first <= slot)
        alice = replace(self.alice, power_cost=costs.power_cost)
        eavesdroppers = replace(self.eavesdroppers, jam_cost=costs.jam_cost, listen_cost=costs.listen_cost)
        return replace(self, alice=alice, eavesdroppers=eavesdroppers, cost_changes=[])

    def _check_waypoints(self) -> None:
        arrived = dict.fromkeys(self.roles, 1)
        for index, waypoint in enumerate(self.waypoints):
            key, node = f"waypoints[{index}]", waypoint.node
            if node not in arrived:
                raise SettingError(f"{key}.node", f"unknown node {node!r}; {suggest(node, arrived)}")
            if waypoint.slot <= arrived[node]:
                raise SettingError(f"{key}.slot", f"must be after {arrived[node]}, {node}'s previous one")
            if not arrived[node] <= (waypoint.depart_slot or arrived[node]) < waypoint.slot:
                cause = f"must be from {arrived[node]} to {waypoint.slot - 1}"
                raise SettingError(f"{key}.depart_slot", cause)
            arrived[node] = waypoint.slot

    def _check_positions(self) -> None:
        for key, given in (
            ("alice.position", self.alice.position),
            ("bob.position", self.bob.position),
            ("eavesdroppers.positions", self.eavesdroppers.positions),
        ):
            if given is None:
                raise SettingError(key, "missing; give it, random_layout or propagation.gains_db")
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
        if self.random_layout is not None or self.waypoints:
            raise SettingError(key, "fixes the gains, so it cannot go with random_layout or waypoints")
        positions = self.eavesdroppers.positions
        if positions is not None and len(positions) != self.eavesdropper_count:
            count = self.eavesdropper_count
            cause = (
                f"is for {counted(count, 'eavesdropper')}, but eavesdroppers.positions has {len(positions)}"
            )
            raise SettingError(key, cause)

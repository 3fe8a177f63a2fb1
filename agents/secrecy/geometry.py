"""Where the nodes are, and the gains between them: ground truth, for the simulated air and the solver."""

import numpy as np
from msgspec.structs import replace

from rfduel.agents.secrecy.settings import MIN_SEPARATION_M, SecrecySettings
from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import kernel
from rfduel.core.settings import SettingError
from rfduel.core.streams import stream_keys, uniform
from rfduel.sim.link import free_space_gains


class Geometry:
    """Gains relative to the receiver's noise, from the positions or the measured matrix."""

    def __init__(self, settings: SecrecySettings, seeds: Ints) -> None:
        self._propagation, self._runs = settings.propagation, seeds.size
        self._start_m = _starting_positions(settings, seeds)
        self._legs = _flight_legs(settings)
        self._last_move = max((waypoint.slot for waypoint in settings.waypoints), default=1)
        self._latest: dict[int, tuple[int, Floats]] = {}

    def positions_m(self, slot: int) -> Floats:
        """(runs, nodes, 3). The runs axis has length 1 unless the layout is random."""
        positions_m = self._start_m.copy()
        for node, (departures, arrivals, targets_m) in self._legs.items():
            leg = int(arrivals.searchsorted(slot, side="right"))
            if leg > 0:
                positions_m[:, node] = targets_m[leg - 1]
            if leg < arrivals.size and slot > departures[leg]:
                flown = (slot - departures[leg]) / (arrivals[leg] - departures[leg])
                positions_m[:, node] += flown * (targets_m[leg] - positions_m[:, node])
        return positions_m

    def gains_to(self, slot: int, node: int) -> Floats:
        """(nodes, runs): the gain from every node to this one. Runs come last, to be contiguous."""
        slot = min(slot, self._last_move)
        if node not in self._latest or self._latest[node][0] != slot:
            gains = self._gains(slot)[:, :, node].T
            self._latest[node] = slot, np.broadcast_to(gains, (len(gains), self._runs)).copy()
        return self._latest[node][1]

    def _gains(self, slot: int) -> Floats:
        """(runs or 1, from, to)"""
        gains_db, snr_db = self._propagation.gains_db, self._propagation.reference_snr_db
        exponent = self._propagation.path_loss_exponent
        if gains_db is not None:
            measured: Floats = 10 ** (np.array([gains_db]) / 10) * (1 - np.eye(len(gains_db)))
            return measured
        with np.errstate(divide="ignore"):  # flight paths may cross
            gains = free_space_gains(self.positions_m(slot), snr_db, exponent)
        np.minimum(gains, 10 ** (snr_db / 10) / MIN_SEPARATION_M**exponent, out=gains)
        return gains


def check_arrivals(settings: SecrecySettings, seeds: Ints) -> None:
    """Flight paths may cross, but none may end on another node."""
    if not settings.waypoints:
        return
    geometry, roles = Geometry(settings, seeds), settings.roles
    for index, waypoint in enumerate(settings.waypoints):
        distances_m = np.linalg.norm(geometry.positions_m(waypoint.slot)[0] - waypoint.position, axis=1)
        for node in np.flatnonzero(distances_m < MIN_SEPARATION_M).tolist():
            if roles[node] != waypoint.node:
                cause = f"is where {roles[node]} is in slot {waypoint.slot}"
                raise SettingError(f"waypoints[{index}].position", cause)


def snapshot(settings: SecrecySettings, slot: int, seed: int | None = None) -> SecrecySettings:
    """The game as it stands in one slot of one run: positions written out, and nothing left to change."""
    seed = settings.seed if seed is None else seed
    settings = settings.with_costs_of(slot)
    alice, bob, eavesdroppers = settings.alice, settings.bob, settings.eavesdroppers
    if settings.propagation.gains_db is None:
        at_alice, at_bob, *others = Geometry(settings, np.array([seed])).positions_m(slot)[0].tolist()
        alice, bob = replace(alice, position=at_alice), replace(bob, position=at_bob)
        eavesdroppers = replace(eavesdroppers, positions=others)
    nodes = {"alice": alice, "bob": bob, "eavesdroppers": eavesdroppers}
    return replace(settings, **nodes, seed=seed, random_layout=None, waypoints=[])


def _starting_positions(settings: SecrecySettings, seeds: Ints) -> Floats:
    layout = settings.random_layout
    if layout is None:
        return np.array([settings.positions or []], dtype=np.float64)
    positions_m = np.empty((seeds.size, len(settings.roles), 3))
    box_m = np.array([[0.0, layout.area_m[0]], [0.0, layout.area_m[1]], layout.height_m])
    _scatter(stream_keys(seeds, "layout"), box_m, layout.min_separation_m, positions_m)
    return positions_m


def _flight_legs(settings: SecrecySettings) -> dict[int, tuple[Ints, Ints, Floats]]:
    """For each node that moves: when it departs, when it arrives, and where."""
    legs = {}
    for role in {waypoint.node for waypoint in settings.waypoints}:
        own = [waypoint for waypoint in settings.waypoints if waypoint.node == role]
        arrivals = [waypoint.slot for waypoint in own]
        departures = [point.depart_slot or slot for point, slot in zip(own, [1, *arrivals], strict=False)]
        targets_m = np.array([waypoint.position for waypoint in own])
        legs[settings.roles.index(role)] = np.array(departures), np.array(arrivals), targets_m
    return legs


@kernel
def _scatter(keys: Keys, box_m: Floats, separation_m: float, positions_m: Floats) -> None:
    """Place the nodes in turn, so that adding an eavesdropper leaves the others where they were."""
    for run in range(keys.size):
        for node in range(positions_m.shape[1]):
            attempt, crowded = 0, True
            while crowded:
                for axis in range(3):
                    share = uniform(keys[run], attempt, 3 * node + axis)
                    positions_m[run, node, axis] = box_m[axis, 0] + share * (box_m[axis, 1] - box_m[axis, 0])
                attempt, crowded = attempt + 1, False
                for other in range(node):
                    squared_m2 = 0.0
                    for axis in range(3):
                        squared_m2 += (positions_m[run, node, axis] - positions_m[run, other, axis]) ** 2
                    crowded |= squared_m2 < separation_m**2

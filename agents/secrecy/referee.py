"""The referee: turns measured rates into utilities."""

import bisect
import math

import numpy as np

from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Bools, Floats
from rfduel.core.jit import kernel


class Referee:
    """Scores a batch of plays. A rate that is NaN, because samples were missing, makes its scores NaN.

    Alice's utility is in nats and the eavesdroppers' in bits, as in the paper.
    """

    def __init__(self, settings: SecrecySettings, runs: int) -> None:
        def each(value: float | list[float]) -> Floats:
            return np.array(settings.for_each_eavesdropper(value), dtype=np.float64)

        jam_power = each(settings.eavesdroppers.jam_power)
        self._first_slots, schedule = zip(*settings.cost_schedule(), strict=True)
        self._prices = [
            (costs.power_cost, each(costs.listen_cost), each(costs.jam_cost) * jam_power)
            for costs in schedule
        ]
        self.eve_rate, self.secrecy_rate, self.utility = np.zeros((3, runs))
        self.eavesdropper_utility = np.zeros((settings.eavesdropper_count, runs))

    def score(
        self, power: Floats, jamming: Bools, bob_rate: Floats, heard_rates: Floats, slot: int = 1
    ) -> None:
        """`jamming` and `heard_rates` are (eavesdroppers, runs). A jammer's own rate is ignored."""
        _score(
            *self._prices[bisect.bisect(self._first_slots, slot) - 1],
            power,
            jamming,
            bob_rate,
            heard_rates,
            self.eve_rate,
            self.secrecy_rate,
            self.utility,
            self.eavesdropper_utility,
        )


@kernel
def _score(
    power_cost: float,
    listen_cost: Floats,
    jam_price: Floats,
    power: Floats,
    jamming: Bools,
    bob_rate: Floats,
    heard_rates: Floats,
    eve_rate: Floats,
    secrecy_rate: Floats,
    utility: Floats,
    eavesdropper_utility: Floats,
) -> None:
    eavesdroppers, runs = jamming.shape
    eve_rate[:] = 0.0
    for index in range(eavesdroppers):
        for run in range(runs):
            heard = 0.0 if jamming[index, run] else heard_rates[index, run]
            eve_rate[run] = np.maximum(eve_rate[run], heard)  # eq. 7
    for run in range(runs):
        secrecy_rate[run] = np.maximum(bob_rate[run] - eve_rate[run], 0.0)  # eq. 8
        utility[run] = secrecy_rate[run] * math.log(2.0) - power_cost * power[run]  # eq. 10
    for index in range(eavesdroppers):
        for run in range(runs):
            cost = jam_price[index] if jamming[index, run] else listen_cost[index] * eve_rate[run]
            eavesdropper_utility[index, run] = -secrecy_rate[run] - cost  # eq. 12

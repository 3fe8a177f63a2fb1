"""The gains between the nodes: ground truth, for the simulated air and the solver."""

import numpy as np

from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.core.arrays import Floats, Ints
from rfduel.sim.link import free_space_gains


class Geometry:
    """Gains relative to the receiver's noise, from the positions or the measured matrix."""

    def __init__(self, settings: SecrecySettings, seeds: Ints) -> None:
        propagation = settings.propagation
        if propagation.gains_db is None:
            gains = free_space_gains(
                np.array(settings.positions), propagation.reference_snr_db, propagation.path_loss_exponent
            )
        else:
            gains = 10 ** (np.array(propagation.gains_db) / 10)
            np.fill_diagonal(gains, 0.0)
        self._gains = np.repeat(gains.T[:, :, None], seeds.size, axis=2)

    def gains_to(self, slot: int, node: int) -> Floats:
        """(nodes, runs): the gain from every node to this one. Runs come last, to be contiguous."""
        gains: Floats = self._gains[node]
        return gains

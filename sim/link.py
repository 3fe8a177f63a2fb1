"""Free-space links. Gains are relative to the receiver's noise, so power times gain is an SNR."""

import math

import numpy as np

from rfduel.core.arrays import Floats
from rfduel.core.jit import slot_kernel


def free_space_gains(positions_m: Floats, reference_snr_db: float, path_loss_exponent: float) -> Floats:
    """omega_0 d^-eta between every pair of nodes (HQLA eq. 1), and 0 from a node to itself.

    `positions_m` is (..., nodes, 3), and the result (..., from, to). It holds in the far field.

    >>> free_space_gains(np.array([[0.0, 0, 0], [0, 0, 10]]), 30, 2).round(9).tolist()
    [[0.0, 10.0], [10.0, 0.0]]
    """
    offset_m = positions_m[..., :, None, :] - positions_m[..., None, :, :]
    squared_m2 = offset_m[..., 0] ** 2 + offset_m[..., 1] ** 2 + offset_m[..., 2] ** 2
    nodes = np.arange(positions_m.shape[-2])
    squared_m2[..., nodes, nodes] = np.inf
    gains: Floats = 10 ** (reference_snr_db / 10) / np.power(squared_m2, path_loss_exponent / 2)
    return gains


@slot_kernel
def shannon_rate(power: Floats, gain: Floats, jam_power: Floats, jam_gain: Floats, rate: Floats) -> None:
    """Fill `rate` with log2(1 + SINR) in bit/s/Hz (HQLA eqs. 3, 4 and 6).

    `jam_power` and `jam_gain` are (jammers, runs); the rest are (runs).
    """
    rate[:] = 1.0
    for jammer in range(jam_power.shape[0]):
        for run in range(rate.size):
            rate[run] += jam_power[jammer, run] * jam_gain[jammer, run]
    for run in range(rate.size):
        rate[run] = math.log2(1.0 + power[run] * gain[run] / rate[run])

"""A burst as a receiver gets it: late, turned, off in carrier and clock, and in noise."""

import numpy as np

from rfduel.radio.modem import FULL_AMPLITUDE, Stamp, symbol_rate
from rfduel.radio.plan import ChannelPlan
from rfduel.sim.ether_channel import add_noise, add_path

CENTER_MHZ = 915


def plan_for(channels, ppm):
    return ChannelPlan(channels, 2e6, abs(ppm) * CENTER_MHZ)


def stamp(slot, run=1):
    return Stamp(np.uint64(run), slot)


def through_air(plan, burst, snr_db, slot, ppm=0, slack=500):
    rng, window = np.random.default_rng(slot), np.zeros(len(burst) + slack + 16, np.complex64)
    add_path(
        window,
        0,
        burst,
        gain=np.exp(2j * np.pi * rng.random()),
        delay=rng.uniform(0, slack),
        carrier_offset=ppm * CENTER_MHZ / plan.sample_rate,
        clock_offset=ppm * 1e-6,
    )
    rms = FULL_AMPLITUDE * (plan.sample_rate / symbol_rate(plan) / 10 ** (snr_db / 10)) ** 0.5
    add_noise(window, 0, np.uint64(slot), rms)
    return window

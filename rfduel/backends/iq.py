"""The `iq` backend: the signal chain on the simulated ether, with the scenario's gains as its paths."""

import math
from pathlib import Path

import msgspec
import numpy as np

from rfduel.agents.agent import FrontEnd
from rfduel.agents.hopping.emulation import EmulatedChannels
from rfduel.agents.hopping.samples import hopping_front_end
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.agents.secrecy.geometry import Geometry
from rfduel.agents.secrecy.samples import secrecy_front_end
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.agents.stations import Rig
from rfduel.core.arrays import Ints
from rfduel.core.streams import stream_keys
from rfduel.radio.modem import FULL_AMPLITUDE, symbol_rate
from rfduel.radio.plan import ChannelPlan, least_sample_rate
from rfduel.radio.signal_settings import SignalSettings
from rfduel.radio.waveforms import channel_power
from rfduel.sim.ether import EtherDevice, EtherSettings, Gains, Paths

HEADROOM_DB = 6.0  # above the window of SNR, for rewards drawn past its top

_LOUDEST_DBFS = -14.0


def iq_plan(settings: HoppingSettings | SecrecySettings, ether: EtherSettings) -> ChannelPlan:
    """Raises `InputError` if the sample rate leaves the channels too narrow for the carrier offset."""
    channels = settings.channels.count if isinstance(settings, HoppingSettings) else 1
    sample_rate = ether.sample_rate or least_sample_rate(channels, ether.carrier_offset_hz)
    return ChannelPlan(channels, sample_rate, ether.carrier_offset_hz)


def iq_front_end(
    settings: HoppingSettings | SecrecySettings,
    signal: SignalSettings,
    ether: EtherSettings,
    seeds: Ints,
    role: str,
    recordings: Path | None = None,
) -> FrontEnd:
    """One role's front end, with a simulated radio for each seed."""
    plan, node = iq_plan(settings, ether), settings.roles.index(role)
    devices = []
    for run, key in enumerate(stream_keys(seeds, f"{role}.ether")):
        if isinstance(settings, HoppingSettings):
            own_ether, gains = ether, _hopping_gains(plan, signal, ether)
        else:
            own_ether, gains = _secrecy_gains(settings, plan, ether, seeds[run : run + 1], node)
        devices.append(EtherDevice(Paths(own_ether, plan.sample_rate, node, key, gains)))
    rig = Rig(role, plan, signal, ether.center_hz, devices, stream_keys(seeds, "run"), recordings)
    if isinstance(settings, SecrecySettings):
        return secrecy_front_end(settings, rig)
    emulated = EmulatedChannels(settings.channels, seeds, signal, signal.highest_snr_db + HEADROOM_DB)
    return hopping_front_end(settings, rig, emulated)


def gains_at_noise(plan: ChannelPlan, noise_power: float) -> tuple[float, float]:
    """The path gains at which a full burst, and the interferer at full level, measure 0 dB over the noise."""
    density = noise_power / plan.sample_rate
    return density * symbol_rate(plan) / FULL_AMPLITUDE**2, density * plan.bandwidth_hz / channel_power(
        plan, 0.0
    )


def _hopping_gains(plan: ChannelPlan, signal: SignalSettings, ether: EtherSettings) -> Gains:
    """Flat, like a cable: the sensor itself applies each slot's draw."""
    levels_db = np.array([signal.highest_snr_db + HEADROOM_DB, ether.jammer_inr_db])
    sensor, jammer = 10 ** (levels_db / 10) * gains_at_noise(plan, ether.noise_power)
    gains = np.array([sensor, 0.0, jammer])
    return lambda slot: gains


def _secrecy_gains(
    settings: SecrecySettings, plan: ChannelPlan, ether: EtherSettings, seeds: Ints, node: int
) -> tuple[EtherSettings, Gains]:
    """The receiver's gain is turned down, noise and all, until the loudest slot leaves room for its peaks."""
    geometry = Geometry(settings, seeds)
    jam_powers = settings.for_each_eavesdropper(settings.eavesdroppers.jam_power)
    powers = np.array([max(settings.alice.powers), 0.0, *jam_powers])
    bandwidths = np.array([symbol_rate(plan), 0.0, *[plan.bandwidth_hz] * len(jam_powers)]) / plan.sample_rate
    loudest = 1 + float((powers * bandwidths * geometry.gains_to(1, node)[:, 0]).sum())
    ether = msgspec.structs.replace(
        ether, noise_dbfs=min(ether.noise_dbfs, _LOUDEST_DBFS - 10 * math.log10(loudest))
    )
    # The rounding is left out, so that a converter with too few bits for the layout lowers the rates.
    burst, jamming = gains_at_noise(plan, 10 ** (ether.noise_dbfs / 10))
    scale = powers * np.array([burst, 0.0, *[jamming] * len(jam_powers)])
    return ether, lambda slot: scale * geometry.gains_to(slot, node)[:, 0]

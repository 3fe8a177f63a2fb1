"""The `iq` backend: the signal chain on the simulated ether, with the scenario's gains as its paths."""

import math
from pathlib import Path

import msgspec
import numpy as np

from rfduel.agents.agent import Findings, FrontEnd
from rfduel.agents.game import Game
from rfduel.agents.hopping.emulation import EmulatedChannels
from rfduel.agents.hopping.samples import hopping_front_end
from rfduel.agents.secrecy.geometry import Geometry
from rfduel.agents.secrecy.samples import secrecy_front_end
from rfduel.agents.stations import Rig
from rfduel.backends import Backend, Setup
from rfduel.core.arrays import Ints
from rfduel.core.streams import stream_keys
from rfduel.radio.modem import FULL_AMPLITUDE, symbol_rate
from rfduel.radio.plan import ChannelPlan, least_sample_rate
from rfduel.radio.receiver_log import RECORDINGS_FOLDER
from rfduel.radio.sinr import HIGHEST_TRUE_SINR_DB
from rfduel.radio.waveforms import channel_power
from rfduel.scenario import HoppingScenario, Scenario, SecrecyScenario
from rfduel.sim.ether import EtherDevice, EtherSettings, Gains, Paths

HEADROOM_DB = 6.0  # above the window of SNR, for rewards drawn past its top

_LOUDEST_DBFS = -14.0
_MOST_WAYPOINTS = 100


class IqBackend(Backend):
    def check(self, setup: Setup) -> None:
        super().check(setup)
        iq_plan(setup.scenario)

    def front_end(self, setup: Setup, game: Game, role: str) -> FrontEnd:
        scenario, seeds = setup.scenario, game.seeds
        plan, node, signal = iq_plan(scenario), scenario.roles.index(role), scenario.signal
        devices = []
        for run, key in enumerate(stream_keys(seeds, f"{role}.ether")):
            if isinstance(scenario, HoppingScenario):
                ether, gains = scenario.ether, _hopping_gains(scenario, plan)
            else:
                ether, gains = _secrecy_gains(scenario, plan, seeds[run : run + 1], node)
            devices.append(EtherDevice(Paths(ether, plan.sample_rate, node, key, gains)))
        center_hz, run_keys = scenario.ether.center_hz, stream_keys(seeds, "run")
        rig = Rig(
            role, plan, signal, center_hz, devices, run_keys, recordings_folder(setup), virtual_time=True
        )
        if isinstance(scenario, SecrecyScenario):
            return secrecy_front_end(scenario, rig)
        emulated = EmulatedChannels(scenario.channels, seeds, signal, signal.highest_snr_db + HEADROOM_DB)
        return hopping_front_end(scenario, rig, emulated)

    def summary(self, setup: Setup) -> Findings:
        scenario = setup.scenario
        unreached = _beyond_measure(scenario) if isinstance(scenario, SecrecyScenario) else []
        return {"sample_rate": iq_plan(scenario).sample_rate} | (
            {"unreached": unreached} if unreached else {}
        )


BACKEND = IqBackend


def recordings_folder(setup: Setup) -> Path | None:
    return Path(setup.folder, RECORDINGS_FOLDER) if setup.record_iq and setup.folder else None


def channel_count(scenario: Scenario) -> int:
    return scenario.channels.count if isinstance(scenario, HoppingScenario) else 1


def iq_plan(scenario: Scenario) -> ChannelPlan:
    """Raises `InputError` if the sample rate leaves the channels too narrow for the carrier offset."""
    channels, offset_hz = channel_count(scenario), scenario.ether.carrier_offset_hz
    return ChannelPlan(
        channels, scenario.ether.sample_rate or least_sample_rate(channels, offset_hz), offset_hz
    )


def gains_at_noise(plan: ChannelPlan, noise_power: float) -> tuple[float, float]:
    """The path gains at which a full burst, and the interferer at full level, measure 0 dB over the noise."""
    density = noise_power / plan.sample_rate
    burst = density * symbol_rate(plan) / FULL_AMPLITUDE**2
    return burst, density * plan.bandwidth_hz / channel_power(plan, 0.0)


def _beyond_measure(scenario: SecrecyScenario) -> list[str]:
    """A sentence for each receiver that hears Alice better than the signal chain can tell."""
    geometry, sentences = Geometry(scenario, np.array([scenario.seed])), []
    slots = {1, *(min(waypoint.slot, scenario.slots) for waypoint in scenario.waypoints[:_MOST_WAYPOINTS])}
    for node, role in enumerate(scenario.roles):
        snr = max(scenario.alice.powers) * max(geometry.gains_to(slot, node)[0, 0] for slot in slots)
        if snr > 10 ** (HIGHEST_TRUE_SINR_DB / 10):
            sentences.append(
                f"{role} hears Alice at up to {10 * math.log10(snr):.0f} dB, and a measured SINR reads low "
                f"above {HIGHEST_TRUE_SINR_DB:g} dB, so the rates are not link's. Lower the gains or powers."
            )
    return sentences


def _hopping_gains(scenario: HoppingScenario, plan: ChannelPlan) -> Gains:
    """Flat, like a cable: the sensor itself applies each slot's draw."""
    levels_db = np.array([scenario.signal.highest_snr_db + HEADROOM_DB, scenario.ether.jammer_inr_db])
    sensor, jammer = 10 ** (levels_db / 10) * gains_at_noise(plan, scenario.ether.noise_power)
    gains = np.array([sensor, 0.0, jammer])
    return lambda slot: gains


def _secrecy_gains(
    scenario: SecrecyScenario, plan: ChannelPlan, seeds: Ints, node: int
) -> tuple[EtherSettings, Gains]:
    """The receiver's gain is turned down, noise and all, until the loudest slot leaves room for its peaks."""
    geometry, ether = Geometry(scenario, seeds), scenario.ether
    jam_powers = scenario.for_each_eavesdropper(scenario.eavesdroppers.jam_power)
    powers = np.array([max(scenario.alice.powers), 0.0, *jam_powers])
    bandwidths = np.array([symbol_rate(plan), 0.0, *[plan.bandwidth_hz] * len(jam_powers)]) / plan.sample_rate
    loudest = 1 + float((powers * bandwidths * geometry.gains_to(1, node)[:, 0]).sum())
    ether = msgspec.structs.replace(
        ether, noise_dbfs=min(ether.noise_dbfs, _LOUDEST_DBFS - 10 * math.log10(loudest))
    )
    # The rounding is left out, so that a converter with too few bits for the layout lowers the rates.
    burst, jamming = gains_at_noise(plan, 10 ** (ether.noise_dbfs / 10))
    scale = powers * np.array([burst, 0.0, *[jamming] * len(jam_powers)])
    return ether, lambda slot: scale * geometry.gains_to(slot, node)[:, 0]

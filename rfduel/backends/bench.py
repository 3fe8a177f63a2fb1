"""What the backends on radios share: the interlock, the virtual bench, the sounding and the summary."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from rfduel.agents.agent import Agent, Findings, FrontEnd, Gather
from rfduel.agents.game import Game
from rfduel.backends import Backend, Setup
from rfduel.backends.bench_levels import BenchLevels
from rfduel.backends.bench_role import BenchRole
from rfduel.backends.bench_scenario import levels_of
from rfduel.backends.iq import channel_count
from rfduel.core.errors import InputError, RunError
from rfduel.core.settings import to_toml
from rfduel.hil.bench import Bench
from rfduel.hil.calibration import CALIBRATION_FILE, Calibration
from rfduel.hil.interlock import ADDRESSEES, Interlock, interferes
from rfduel.hil.inventory import ether_for
from rfduel.hil.post import Post
from rfduel.hil.sounding import Sounding
from rfduel.radio.modem_sync import MARKER
from rfduel.radio.permit import Permit
from rfduel.radio.port import Port
from rfduel.radio.receiver import ReceiverSpec, rehearse
from rfduel.radio.soapy.tuning import RadioSettings
from rfduel.scenario import Scenario
from rfduel.sim.virtual.clock import ClockKind

LOG_FILE = "transmissions.jsonl"
CALIBRATING = "calibrating"
"""As a key of a setup's `session`: measure every pair of radios, and accept a link that is not heard."""


class BenchBackend(Backend):
    """A subclass says how a radio's streams are opened. All else is the same."""

    timed = True
    stall_timeout_s = 30.0  # longer than a radio's own deadline, whose message says more
    virtual_clock: ClockKind = "stepped"
    levels: BenchLevels
    """Known once the radios have been sounded."""

    @abstractmethod
    def check_software(self) -> None:
        """Raise `InputError`, with the step to take, if something is not installed."""

    @abstractmethod
    def open_port(self, bench: Bench, settings: RadioSettings, permit: Permit | None) -> Port:
        """Open one radio, in its role's process. With no permit, no transmitter is opened."""

    def check(self, setup: Setup) -> None:
        interlock = interlock_of(setup)
        if setup.conductors_session is not None:
            interlock.check_agreement(setup.conductors_session)
        interlock.check(interlock.local)
        self.check_software()

    @contextmanager
    def session(self, setup: Setup) -> Iterator[Setup]:
        interlock = interlock_of(setup)
        bench = interlock.bench
        devices = [bench.radios[role].device for role in interlock.equipped]
        clock = bench.virtual_clock or self.virtual_clock
        with ether_for(devices, clock, bench.virtual_attenuation_db, setup.scenario.seed):
            yield replace(setup, session=setup.session | interlock.shared_terms)

    def front_end(self, setup: Setup, game: Game, role: str) -> FrontEnd:
        if game.seeds.size != 1:
            raise InputError(f"the {setup.backend} backend plays one run at a time; use link or iq for many")
        interlock, post = interlock_of(setup), None
        interlock.check([role])
        if role in ADDRESSEES:  # a first run then compiles the receiver while the sender compiles its policy
            rehearse(ReceiverSpec(interlock.plan, setup.scenario.signal, 1, MARKER, 0))
        if role in interlock.equipped:
            # With no run folder, a real radio's transmissions are still logged.
            spare = Path(os.devnull if interlock.bench.radios[role].virtual else LOG_FILE)
            post = Post(
                interlock, role, Path(setup.folder, LOG_FILE) if setup.folder else spare, self.open_port
            )
        return BenchRole(setup, game, role, interlock, post)

    def prepare(self, setup: Setup, agents: Mapping[str, Agent], gather: Gather) -> Scenario:
        interlock, calibrating = interlock_of(setup), CALIBRATING in setup.session
        sounding = Sounding(agents, gather, interlock.plan, interlock.bench.center_hz)
        calibration = sounding.measure(every_pair=calibrating)
        if setup.folder:
            Path(setup.folder, CALIBRATION_FILE).write_text(to_toml(calibration), encoding="utf-8")
        self._bench = interlock.bench
        self.levels = levels_of(setup.scenario, calibration, self._bench.channel == "emulated")
        if not calibrating:
            _check_heard(calibration, *setup.scenario.roles[:2])
            sounding.settle(calibration)
        return setup.scenario if self.levels.emulated else self.levels.measured_scenario()

    def summary(self, setup: Setup) -> Findings:
        calibration, roles = self.levels.calibration, setup.scenario.roles
        virtual = {station.virtual for station in calibration.stations.values()}
        transmitted = {calibration.transmits(role) for role in roles if interferes(role)}
        return {
            "radios": _one_word(virtual, "virtual", "real"),
            "interference": _one_word(transmitted, "transmitted", "injected"),
            "sample_rate": calibration.sample_rate,
            "bench": {
                "file": setup.bench,
                "containment": self._bench.containment,
                "channel": self._bench.channel,
                "center_hz": calibration.center_hz,
                "parts": {role: _part(self.levels, roles, role) for role in roles},
                "unreached": self.levels.unreached(),
            },
        }


def interlock_of(setup: Setup) -> Interlock:
    """From this process's own bench file and its own arming."""
    scenario = setup.scenario
    return Interlock.load(setup.bench, scenario.roles, channel_count(scenario), setup.armed, setup.elsewhere)


def _check_heard(calibration: Calibration, sender: str, addressee: str) -> None:
    link = calibration.link(sender, addressee)
    if link and link.clipped:
        raise RunError(
            f"{sender} overloads the receiver of {addressee}. Add attenuation, or lower "
            f"radios.{sender}.tx_gain_db or radios.{addressee}.rx_gain_db."
        )
    if link is None:
        raise RunError(
            f"{addressee} does not hear {sender}, who transmits at a gain of "
            f"{calibration.stations[sender].tx_gain_db:g} dB. Check the wiring, then raise "
            f"radios.{sender}.tx_gain_db or radios.{addressee}.rx_gain_db, 10 dB at a time."
        )


def _one_word(flags: set[bool], if_all: str, if_none: str) -> str:
    return "mixed" if len(flags) == 2 else if_all if True in flags else if_none


def _part(levels: BenchLevels, roles: list[str], role: str) -> Findings:
    calibration = levels.calibration
    station = calibration.stations.get(role)
    part: Findings = {"radio": "simulated" if station is None else "virtual" if station.virtual else "real"}
    if station:
        part["device"] = station.device
    if interferes(role):
        part["interference"] = "transmitted" if calibration.transmits(role) else "injected"
    if calibration.transmits(role):
        topped_up = [
            other for other in calibration.stations if levels.of(other)(1).injected[roles.index(role)]
        ]
        part |= {"also_injected_at": topped_up} if topped_up else {}
    return part

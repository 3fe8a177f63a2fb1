"""One role on a bench: it takes part in the sounding, and then plays through its game's front end."""

from typing import Any, cast

import msgspec
from msgspec.structs import replace

from rfduel.agents.agent import Findings, FrontEnd
from rfduel.agents.game import Game
from rfduel.agents.hopping.emulation import EmulatedChannels
from rfduel.agents.hopping.samples import hopping_front_end
from rfduel.agents.secrecy.samples import secrecy_front_end
from rfduel.agents.stations import Rig
from rfduel.backends import Setup
from rfduel.backends.bench_hopping import HoppingLevels
from rfduel.backends.bench_levels import BenchLevels
from rfduel.backends.bench_radio import LevelledRadio
from rfduel.backends.bench_scenario import levels_of
from rfduel.backends.iq import HEADROOM_DB, IqBackend, recordings_folder
from rfduel.core.streams import stream_keys
from rfduel.hil.interlock import Interlock
from rfduel.hil.post import Post
from rfduel.hil.probe import Probe, Settle, Step
from rfduel.radio.spectrum import Spectrum
from rfduel.scenario import SecrecyScenario
from rfduel.sim.ether import EtherSettings, Injected, Paths


class BenchRole(FrontEnd):
    """Stands in for the game's front end, which cannot be built until the gains have been measured.

    With no `post` the role has no radio, and is simulated as on `iq`.
    """

    def __init__(self, setup: Setup, game: Game, role: str, interlock: Interlock, post: Post | None) -> None:
        self._setup, self._game, self._role = setup, game, role
        self._interlock, self._post = interlock, post
        self._probe = Probe(post) if post else None
        self._playing = FrontEnd()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._playing, name)

    def prepare(self, request: bytes) -> bytes:
        step, answer = msgspec.msgpack.decode(request, type=Step), None
        if isinstance(step, Settle):
            emulated = self._interlock.bench.channel == "emulated"
            levels = levels_of(self._setup.scenario, step.calibration, emulated)
            self._playing = self._on_radio(self._post, levels) if self._post else self._simulated(levels)
        elif self._probe:
            answer = self._probe.answer(step)
        return msgspec.msgpack.encode(answer)

    def mark(self, slot: int) -> None:
        self._playing.mark(slot)

    def release(self, slot: int) -> None:
        self._playing.release(slot)

    def spectrum(self) -> Spectrum | None:
        return self._playing.spectrum()

    def close(self) -> Findings:
        try:
            faults = self._post.close() if self._post else {}
        finally:
            findings = self._playing.close()
        return findings | faults

    def _simulated(self, levels: BenchLevels) -> FrontEnd:
        scenario, plan = self._setup.scenario, self._interlock.plan
        center_hz = self._interlock.bench.center_hz
        clock_ppm = 1e6 * plan.carrier_offset_hz / (2 * center_hz)  # gives `iq` the bench's own plan
        ether = replace(
            scenario.ether, sample_rate=plan.sample_rate, center_hz=center_hz, clock_ppm=clock_ppm
        )
        signal = scenario.signal
        if isinstance(levels, HoppingLevels):  # so that it hears the sensor as well as the estimator does
            top_db = max(float(levels.full_snr_db.max()) - HEADROOM_DB, signal.highest_snr_db)
            signal = replace(signal, highest_snr_db=top_db)
        setup = replace(self._setup, scenario=replace(scenario, ether=ether, signal=signal))
        return IqBackend().front_end(setup, self._game, self._role)

    def _on_radio(self, post: Post, levels: BenchLevels) -> FrontEnd:
        setup, role, seeds = self._setup, self._role, self._game.seeds
        scenario, bench, plan = setup.scenario, self._interlock.bench, self._interlock.plan
        own, key = levels.of(role), stream_keys(seeds, f"{role}.ether")[0]
        node = scenario.roles.index(role)
        paths = Paths(EtherSettings(), plan.sample_rate, node, key, lambda slot: own(slot).injected)
        # Emissions cost time on the wire, so they are left out where nobody could use them.
        shared = isinstance(scenario, SecrecyScenario) or not levels.calibration.transmits("jammer")
        device = Injected(LevelledRadio(post, own, levels.power_steps_db(role), paths, shared), paths)
        run_keys = stream_keys(seeds, "run")
        rig = Rig(role, plan, scenario.signal, bench.center_hz, [device], run_keys, recordings_folder(setup))
        if isinstance(scenario, SecrecyScenario):
            return secrecy_front_end(scenario, rig)
        emulated = EmulatedChannels(
            scenario.channels, seeds, scenario.signal, cast(HoppingLevels, levels).full_snr_db
        )
        return hopping_front_end(scenario, rig, emulated if levels.emulated else None)

"""One role on a bench: it takes part in the sounding, and then plays through its game's front end."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from rfduel.agents.agent import Findings, FrontEnd
from rfduel.agents.game import Game
from rfduel.agents.hopping.emulation import EmulatedChannels
from rfduel.agents.hopping.samples import hopping_front_end
from rfduel.agents.secrecy.samples import secrecy_front_end
from rfduel.agents.stations import Rig
from rfduel.backends import Setup
from rfduel.backends.bench_hopping import HoppingLevels
from rfduel.backends.bench_levels import BenchLevels, Levels
from rfduel.backends.bench_secrecy import SecrecyLevels
from rfduel.backends.iq import HEADROOM_DB, IqBackend
from rfduel.core.arrays import Emission, Samples
from rfduel.core.streams import bits, stream_keys
from rfduel.hil.calibration import Calibration
from rfduel.hil.interlock import Interlock, bench_plan
from rfduel.hil.post import Post
from rfduel.hil.probe import Probe, Settle, Step
from rfduel.radio.modem import FULL_AMPLITUDE
from rfduel.radio.receiver_log import RECORDINGS_FOLDER
from rfduel.radio.spectrum import Spectrum
from rfduel.radio.waveforms import PEAK
from rfduel.scenario import HoppingScenario, Scenario, SecrecyScenario
from rfduel.sim.ether import EtherDevice, EtherSettings, Injected, Paths
from rfduel.sim.ether_channel import add_noise


def channel_count(scenario: Scenario) -> int:
    return scenario.channels.count if isinstance(scenario, HoppingScenario) else 1


def levels_of(scenario: Scenario, calibration: Calibration, emulated: bool) -> BenchLevels:
    plan = bench_plan(channel_count(scenario), calibration.sample_rate, calibration.center_hz)
    if isinstance(scenario, HoppingScenario):
        return HoppingLevels(scenario, plan, calibration, emulated)
    return SecrecyLevels(scenario, plan, calibration, emulated)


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
        device = Injected(_LevelledRadio(post, own, levels.power_steps_db(role), paths, shared), paths)
        recordings = Path(setup.folder, RECORDINGS_FOLDER) if setup.record_iq and setup.folder else None
        rig = Rig(
            role, plan, scenario.signal, bench.center_hz, [device], stream_keys(seeds, "run"), recordings
        )
        if isinstance(scenario, SecrecyScenario):
            return secrecy_front_end(scenario, rig)
        emulated = EmulatedChannels(
            scenario.channels, seeds, scenario.signal, cast(HoppingLevels, levels).full_snr_db
        )
        return hopping_front_end(scenario, rig, emulated if levels.emulated else None)


class _LevelledRadio:
    """A `Device` that applies a role's `Levels`. If `shared`, it also returns what it sends as emissions."""

    def __init__(
        self,
        post: Post,
        levels: Callable[[int], Levels],
        steps_db: tuple[list[float], list[float]],
        paths: Paths,
        shared: bool,
    ) -> None:
        radio = self._radio = post.radio
        self.sample_rate, self.release, self.listen = radio.sample_rate, radio.release, radio.listen
        self.close = radio.close
        self._post, self._levels, self._key = post, levels, paths.key
        self._transmits = post.station.transmits
        self._twin = EtherDevice(paths) if shared else None
        self._sent_db, self._heard_db = steps_db
        self._windows = 0

    def send(self, slot: int, burst: Samples) -> Emission:
        self._radio.send(slot, self._driven(burst, 1.0))
        return self._twin.send(slot, burst) if self._twin else ()

    def hold(self, slot: int, loop: Samples) -> Emission:
        if self._transmits and (share := self._levels(slot).transmitted):
            self._radio.hold(slot, self._driven(loop, share))
        return self._twin.hold(slot, loop) if self._twin else ()

    def sense(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._with_noise(slot, self._radio.sense(slot, count))

    def collect(self, slot: int, count: int, air: Sequence[Emission]) -> Samples | None:
        return self._with_noise(slot, self._radio.collect(slot, count))

    def _driven(self, samples: Samples, share: float) -> Samples:
        """What to write so that this share of the samples' power is heard."""
        self._post.check_watchdog()
        power = share * float(np.vdot(samples, samples).real) / len(samples)
        level_db = 10 * math.log10(max(power / FULL_AMPLITUDE**2, 1e-30))
        lost_db = np.interp(level_db, self._heard_db, np.subtract(self._sent_db, self._heard_db))
        # Never louder than the loudest that the signal chain makes, whose peaks only just fit.
        scale = min(math.sqrt(share) * 10 ** (lost_db / 20), PEAK / max(float(abs(samples).max()), 1e-9))
        return samples * np.float32(scale)

    def _with_noise(self, slot: int, window: Samples | None) -> Samples | None:
        if window is not None and (power := self._levels(slot).noise):
            self._windows += 1
            add_noise(window, 0, np.uint64(bits(~self._key, self._windows, 0)), math.sqrt(power))
        return window

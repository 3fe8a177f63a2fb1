"""The interlock: decides which roles may transmit, and issues their permits.

Each role's process builds its own from its own bench file. No permit ever crosses the wire.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from rfduel.core.errors import InputError
from rfduel.core.settings import SettingError
from rfduel.hil.bench import Bench, built_in_bench, load_bench
from rfduel.hil.protected_bands import protected_band
from rfduel.hil.sounding_signals import longest_sounding_s
from rfduel.radio.permit import Band, Permit
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.soapy.profiles import join_args, parse_args
from rfduel.radio.soapy.tuning import RadioSettings

SENDERS, ADDRESSEES = ("sensor", "alice"), ("estimator", "bob")
MOST_CORRECTION_PPM = 210.0  # two radios, each up to 100 ppm off

_UNLISTED_LEASE_S = 0.25  # for a radio on another host, of which the file says nothing
_DRIFT_PPM = 20.0  # what the channels leave room for, once the radios have been tuned to each other


def interferes(role: str) -> bool:
    return role not in SENDERS + ADDRESSEES


def bench_plan(channels: int, sample_rate: float, center_hz: float) -> ChannelPlan:
    """Narrow channels get what room for drift they can spare."""
    widest_hz = 0.2 * ChannelPlan(channels, sample_rate).channel_rate
    return ChannelPlan(channels, sample_rate, min(_DRIFT_PPM * 1e-6 * center_hz, widest_hz))


@dataclass(frozen=True)
class Interlock:
    """A bench, and the experiment that is to run on it. `name` is what refusals call the bench."""

    bench: Bench
    name: str
    roles: Sequence[str]
    channels: int
    armed: bool
    elsewhere: Sequence[str] = ()
    """The roles that other hosts play, under interlocks of their own."""

    @classmethod
    def load(
        cls, path: str | None, roles: Sequence[str], channels: int, armed: bool, elsewhere: Sequence[str] = ()
    ) -> "Interlock":
        """With no path, the built-in virtual bench, which needs no arming."""
        if path is not None:
            return cls(load_bench(path), path, roles, channels, armed, elsewhere)
        if elsewhere:
            raise InputError("with roles on several hosts, each host needs its own --bench")
        return cls(built_in_bench(roles), "the built-in bench", roles, channels, armed=True)

    @cached_property
    def plan(self) -> ChannelPlan:
        return bench_plan(self.channels, self.bench.sample_rate, self.bench.center_hz)

    @property
    def local(self) -> list[str]:
        return [role for role in self.roles if role not in self.elsewhere]

    @property
    def equipped(self) -> list[str]:
        """This host's roles that have a radio."""
        return [role for role in self.local if role in self.bench.radios]

    @property
    def shared_terms(self) -> dict[str, object]:
        """What the bench files of all hosts must agree on."""
        return {
            key: getattr(self.bench, key) for key in ("containment", "center_hz", "sample_rate", "channel")
        }

    def check_agreement(self, conductors: Mapping[str, object]) -> None:
        for key, own in self.shared_terms.items():
            if conductors.get(key) != own:
                theirs = f"{conductors.get(key)!r:.40}"
                raise InputError(f"{self.name}: {key}: is {own!r}, but the conductor's bench has {theirs}")

    def transmits(self, role: str) -> bool:
        """Interference never leaves an open-air bench, whatever else the file says."""
        if role not in self.equipped or role in ADDRESSEES:
            return False
        contained = self.bench.containment in ("cabled", "shielded")
        return role in SENDERS or (contained and self.bench.radios[role].profile.transmits)

    def check(self, roles: Sequence[str]) -> None:
        """Raise `InputError` unless these roles may open their radios. Nothing is opened."""
        try:
            self._check_radios(roles)
            self._check_spectrum(self.bench.center_hz)
            for role in filter(self.transmits, roles):
                self._check_gain(role)
                self._check_damage(role)
        except SettingError as error:
            raise InputError(f"{self.name}: {error}") from None
        if self.equipped and not self.armed:
            raise InputError(f"{self.name}: no radio is opened without --arm. Check the wiring, then add it.")

    def clear(self, role: str, log: Path, offset_ppm: float = 0.0) -> tuple[RadioSettings, Permit | None]:
        """The settings for the role's radio, whose clock runs `offset_ppm` fast, and any permit."""
        self.check([role])
        if not abs(offset_ppm) <= MOST_CORRECTION_PPM:
            raise InputError(f"{role}: a carrier offset of {offset_ppm:.0f} ppm is too large to correct")
        center_hz = float(round(self.bench.center_hz / (1 + 1e-6 * offset_ppm)))
        try:
            self._check_spectrum(center_hz)
        except SettingError as error:
            raise InputError(f"{self.name}: with {role}'s clock corrected, {error}") from None
        settings = replace(self.bench.radio_settings(role), center_hz=center_hz)
        if not self.transmits(role):
            return settings, None
        low_hz, high_hz = self.bench.band_hz
        return settings, Permit(
            role=role,
            band_hz=(low_hz, high_hz),
            channels_hz=self._channels_hz(center_hz),
            max_gain_db=self._gain_cap_db(role),
            interference=interferes(role),
            lease_s=self._lease_s(),
            time_limit_s=self.bench.time_limit_s,
            log_path=str(log),
        )

    def _lease_s(self) -> float:
        """Long enough for every radio of the experiment to play its part in a slot."""
        radios, rate = self.bench.radios, self.bench.sample_rate
        listed_s = sum(radios[role].profile.lease_s(rate) for role in self.roles if role in radios)
        unlisted_s = _UNLISTED_LEASE_S * len(set(self.elsewhere) - set(radios))
        return max(listed_s + unlisted_s, longest_sounding_s(self.plan))

    def _channels_hz(self, center_hz: float) -> tuple[Band, ...]:
        half_hz = self.plan.channel_rate / 2
        return tuple((hz - half_hz, hz + half_hz) for hz in (center_hz + self.plan.offsets_hz).tolist())

    def _gain_cap_db(self, role: str) -> float:
        """The lowest limit that the file and the radio set."""
        radio = self.bench.radios[role]
        cap_db = radio.tx_gain_db if radio.max_tx_gain_db is None else radio.max_tx_gain_db
        most_db = radio.profile.tx_gain_db[1] if radio.profile.tx_gain_db else math.inf
        return most_db if cap_db is None else min(cap_db, most_db)

    def _check_radios(self, roles: Sequence[str]) -> None:
        for role in roles:
            if role not in self.equipped and not interferes(role):
                raise SettingError(
                    f"radios.{role}", "missing; only an interfering role can do without a radio"
                )
            if role in SENDERS and not self.bench.radios[role].profile.transmits:
                raise SettingError(f"radios.{role}.device", f"can only receive, but {role} must transmit")
        owners: dict[str, str] = {}
        for role in self.equipped:
            device = join_args(dict(sorted(parse_args(self.bench.radio_settings(role).device).items())))
            if (owner := owners.setdefault(device, role)) != role:
                cause = f"names the same radio as {owner}'s; add the serial, uri or addr of each"
                raise SettingError(f"radios.{role}.device", cause)

    def _check_spectrum(self, center_hz: float) -> None:
        (low_hz, high_hz), channels = self.bench.band_hz, self._channels_hz(center_hz)
        if self.bench.containment == "open-air":
            # Images fall anywhere in the sampled band, and a clock may be off.
            reach_hz = self.bench.sample_rate / 2 + 1e-6 * MOST_CORRECTION_PPM * center_hz
            if band := protected_band(center_hz - reach_hz, center_hz + reach_hz):
                raise SettingError(
                    "center_hz",
                    f"{_span(center_hz - reach_hz, center_hz + reach_hz)} touches {band.low_mhz:g}-"
                    f"{band.high_mhz:g} MHz ({band.use}), which is never used in the open air",
                )
        outside = f"lies outside band_hz, {_span(low_hz, high_hz)}"
        if not low_hz <= center_hz <= high_hz:
            raise SettingError("center_hz", f"the oscillator at {center_hz / 1e6:g} MHz {outside}")
        for index, (bottom_hz, top_hz) in enumerate(channels):
            if bottom_hz < low_hz or top_hz > high_hz:
                cause = (
                    f"channel {index}, {_span(bottom_hz, top_hz)}, {outside}; move it or lower sample_rate"
                )
                raise SettingError("center_hz", cause)

    def _check_gain(self, role: str) -> None:
        radio = self.bench.radios[role]
        least_db, most_db = radio.profile.tx_gain_db or (-math.inf, math.inf)
        gain_db, cap_db = radio.tx_gain_db, radio.max_tx_gain_db
        if gain_db is not None and cap_db is not None and gain_db > cap_db:
            cause = f"a gain of {gain_db:g} dB is above the cap, max_tx_gain_db = {cap_db:g}"
            raise SettingError(f"radios.{role}.tx_gain_db", cause)
        span = f"this driver's range, {least_db:g} dB (weakest) to {most_db:g} dB"
        if gain_db is not None and not least_db <= gain_db <= most_db:
            raise SettingError(f"radios.{role}.tx_gain_db", f"{gain_db:g} dB is outside {span}")
        if cap_db is not None and cap_db < least_db:
            raise SettingError(f"radios.{role}.max_tx_gain_db", f"{cap_db:g} dB is below {span}")

    def _check_damage(self, role: str) -> None:
        """Judged at the most that the permit allows, and for every radio on the cable, in use or not."""
        bench = self.bench
        if bench.containment != "cabled" or bench.attenuation_db is None:
            return
        output_dbm = bench.radios[role].profile.output_dbm(self._gain_cap_db(role))
        frailest = min(
            bench.radios, key=lambda name: (bench.radios[name].profile.max_input_dbm, name == role)
        )
        limit_dbm = bench.radios[frailest].profile.max_input_dbm
        if output_dbm - bench.attenuation_db > limit_dbm:
            cause = (
                f"through {bench.attenuation_db:g} dB, {role} ({output_dbm:+g} dBm) could damage the "
                f"receiver of {frailest} (limit {limit_dbm:+g} dBm); "
                f"fit {output_dbm - limit_dbm:g} dB or more"
            )
            if bench.radios[role].profile.tx_gain_db:
                cause += f", or set a lower radios.{role}.max_tx_gain_db"
            raise SettingError("attenuation_db", cause)


def _span(low_hz: float, high_hz: float) -> str:
    return f"{low_hz / 1e6:.7g}-{high_hz / 1e6:.7g} MHz"

"""The secrecy game's front ends on samples, over any device. Alice's highest power is full amplitude."""

import math

import numpy as np

from rfduel.agents.agent import Findings, FrontEnd
from rfduel.agents.secrecy.frontend import UNKNOWN_LEVEL, AliceFrontEnd, BobFrontEnd, EavesdropperFrontEnd
from rfduel.agents.secrecy.settings import SecrecySettings
from rfduel.agents.stations import Jamming, Rig, Stations, stack
from rfduel.core.arrays import Bools, Emission, Floats, Ints
from rfduel.core.streams import bits
from rfduel.radio.modem import FULL_AMPLITUDE

_PAYLOAD_BYTES = 8
_MESSAGE_DRAW = 1 << 23  # of the run's stream, past those that the modem takes


def secrecy_front_end(settings: SecrecySettings, rig: Rig) -> FrontEnd:
    """The front end of `rig.role`."""
    return {"alice": SampledAlice, "bob": SampledBob}.get(rig.role, SampledEavesdropper)(settings, rig)


class _SecrecyStations(Stations):
    def __init__(self, settings: SecrecySettings, rig: Rig) -> None:
        super().__init__(rig, _PAYLOAD_BYTES, rig.signal.sounding_symbols)
        powers = np.array(settings.alice.powers)
        self._amplitudes = np.sqrt(powers / (powers.max() or 1))


class SampledAlice(_SecrecyStations, AliceFrontEnd):
    def pilot(self, slot: int, level: Ints) -> Emission:
        return stack(
            [
                device.send(slot, receiver.pilot.modulate(receiver.stamp(slot), amplitude**2))
                for device, receiver, amplitude in zip(
                    self.rig.devices, self.receivers, self._amplitudes[level], strict=True
                )
            ]
        )

    def send(self, slot: int, level: Ints) -> Emission:
        emissions = []
        for device, receiver, amplitude in zip(
            self.rig.devices, self.receivers, self._amplitudes[level], strict=True
        ):
            stamp = receiver.stamp(slot)
            message = int(bits(stamp.run, slot, _MESSAGE_DRAW)).to_bytes(_PAYLOAD_BYTES, "little")
            emissions.append(
                device.send(slot, receiver.modem.modulate(stamp, message, 0, FULL_AMPLITUDE * amplitude))
            )
        return stack(emissions)


class SampledBob(_SecrecyStations, BobFrontEnd):
    def __init__(self, settings: SecrecySettings, rig: Rig) -> None:
        super().__init__(settings, rig)
        self._deaf = np.zeros(len(rig.devices), np.bool_)
        self._decoded = 0

    def measure(self, slot: int, burst: Emission, jamming: list[Emission]) -> Floats:
        rates = np.zeros(len(self._deaf))
        for run in np.flatnonzero(~self._deaf).tolist():
            decision = self.decide(run, "burst", slot, (burst, *jamming))
            rates[run] = math.nan if decision.outcome == "unknown" else math.log2(1 + decision.sinr)
            self._decoded += run == 0 and decision.outcome == "decoded"
        return rates

    def close(self) -> Findings:
        return super().close() | {"decoded_packets": self._decoded}


class SampledEavesdropper(SampledBob, EavesdropperFrontEnd):
    def __init__(self, settings: SecrecySettings, rig: Rig) -> None:
        super().__init__(settings, rig)
        self._jamming = Jamming(rig)

    def mark(self, slot: int) -> None:
        if not self._deaf.all():
            super().mark(slot)

    def release(self, slot: int) -> None:
        super().release(slot)
        self._deaf[:] = False

    def sense(self, slot: int, pilot: Emission) -> Ints:
        """The level nearest to the pilot's. It is also unknown where the pilot is too weak to find."""
        levels = np.full(len(self._deaf), UNKNOWN_LEVEL)
        for run in range(len(levels)):
            decision = self.decide(run, "pilot", slot, (pilot,))
            if decision.outcome == "read":
                levels[run] = abs(self._amplitudes - math.sqrt(decision.power_share)).argmin()
        return levels

    def jam(self, slot: int, jamming: Bools) -> Emission:
        self._deaf[:] = jamming
        return self._jamming.hold(slot, jamming[:, np.newaxis])

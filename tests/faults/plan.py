"""Which faults the suite injects: a seeded draw from every victim, kind and moment, on every backend."""

import random
from typing import NamedTuple

COUNTS = {"link": 200, "iq": 150, "soapy": 110, "gnuradio": 60}
PHASES = {
    "sensor": ["transmit", "learn"],
    "estimator": ["receive"],
    "jammer": ["interfere"],
    "alice": ["lead", "send", "learn"],
    "bob": ["measure"],
    "eavesdropper1": ["sense", "follow", "measure", "learn"],
}
PHASES_ON_RADIOS = {
    "estimator": ["mark"],
    "jammer": ["release"],
    "bob": ["mark"],
    "eavesdropper1": ["mark", "release"],
}
ROLES = {"hopping": ["sensor", "estimator", "jammer"], "secrecy": ["alice", "bob", "eavesdropper1"]}
HARMLESS = {"slow", "repeated", "oversized"}


class Fault(NamedTuple):
    backend: str
    game: str
    victim: str
    kind: str
    phase: str
    """A phase, or at start-up "fork", "Welcome" and "prepare", or at shutdown "close"."""
    slot: int = 3

    def __str__(self):
        return "-".join(map(str, self)).replace(" ", "_")


def possible_faults(backend):
    on_radios = backend in ("soapy", "gnuradio")
    for game, roles in ROLES.items():
        own = {role: PHASES[role] + on_radios * PHASES_ON_RADIOS.get(role, []) for role in roles}
        any_phase = list(dict.fromkeys(phase for phases in own.values() for phase in phases))
        radios_open = ["prepare"] * on_radios + ["close"]
        messages = ["repeated", "garbled request", "garbled answer"]
        targets = [
            (role, ["kill", "terminate", "stop", "slow"], ["fork", "Welcome", *own[role], *radios_open])
            for role in roles
        ]
        targets += [(role, messages, ["Welcome", *own[role], *radios_open]) for role in roles]
        targets += [
            (
                "conductor",
                ["kill", "interrupt", "stop", "slow"],
                ["fork", "Welcome", *any_phase, *radios_open],
            ),
            ("nursery", ["kill", "stop"], ["fork", any_phase[0], "close"]),
            ("stranger", ["oversized"], ["Welcome", any_phase[0]]),
            ("disk", ["fill"], ["Welcome", any_phase[0], "close"]),
        ]
        if on_radios:
            parts = ["ether", "watchdog", *["flowgraph"] * (backend == "gnuradio")]
            targets += [(part, ["kill", "stop", "slow"], any_phase + radios_open) for part in parts]
            targets += [(role, ["unplug"], own[role] + radios_open) for role in roles]
        for victim, kinds, phases in targets:
            yield from (Fault(backend, game, victim, kind, phase) for kind in kinds for phase in phases)


def drawn_faults(seed=0):
    draw = random.Random(seed)
    chosen = (
        fault
        for backend, count in COUNTS.items()
        for fault in draw.sample(list(possible_faults(backend)), count)
    )
    return [fault._replace(slot=draw.randint(1, 6)) for fault in chosen]

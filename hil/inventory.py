"""Which radios there are: those attached, those of a bench, and the virtual ones."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from rfduel.hil.bench import Bench, is_virtual
from rfduel.radio.soapy.devices import find
from rfduel.radio.soapy.profiles import join_args
from rfduel.sim.virtual.clock import ClockKind
from rfduel.sim.virtual.ether import virtual_ether
from rfduel.sim.virtual.wire import SOCKET_VARIABLE

_NAMING_KEYS = ("driver", "like", "id", "serial", "uri", "addr", "hostname")


def attached_devices() -> list[str]:
    """Every radio that SoapySDR finds, each named as a bench file would. Nothing is opened."""
    return [join_args({key: found[key] for key in _NAMING_KEYS if found.get(key)}) for found in find()]


def bench_transmitters(bench: Bench) -> Iterator[str]:
    """The devices that can transmit. Virtual radios exist only while their ether runs."""
    for role, radio in bench.radios.items():
        if radio.profile.transmits and (not radio.virtual or SOCKET_VARIABLE in os.environ):
            yield bench.radio_settings(role).device


def ether_for(
    devices: Iterable[str], clock: ClockKind = "stepped", attenuation_db: float = 40.0, seed: int = 0
) -> AbstractContextManager[object]:
    """Virtual radios join the ether that is running, or else get one for the duration."""
    if SOCKET_VARIABLE in os.environ or not any(map(is_virtual, devices)):
        return nullcontext()
    return virtual_ether(clock, attenuation_db, seed)

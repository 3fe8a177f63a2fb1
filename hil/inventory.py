"""Which radios there are: those attached, those of a bench, and the virtual ones."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from rfduel.hil.bench import Bench, is_virtual
from rfduel.radio.soapy.discovery import find, name_of
from rfduel.sim.virtual.clock import ClockKind
from rfduel.sim.virtual.ether import virtual_ether
from rfduel.sim.virtual.models import ATTENUATION_DB
from rfduel.sim.virtual.wire import SOCKET_VARIABLE


def attached_devices() -> list[str]:
    """Every radio that SoapySDR finds, each named as a bench file would. Nothing is opened."""
    return [name_of(found) for found in find()]


def bench_transmitters(bench: Bench) -> Iterator[str]:
    """The devices that can transmit. Virtual radios exist only while their ether runs."""
    for role, radio in bench.radios.items():
        if radio.profile.transmits and (not radio.virtual or SOCKET_VARIABLE in os.environ):
            yield bench.radio_settings(role).device


def ether_for(
    devices: Iterable[str],
    clock: ClockKind = "stepped",
    attenuation_db: float = ATTENUATION_DB,
    seed: int = 0,
) -> AbstractContextManager[object]:
    """Virtual radios join the ether that is running, or else get one for the duration."""
    if SOCKET_VARIABLE in os.environ or not any(map(is_virtual, devices)):
        return nullcontext()
    return virtual_ether(clock, attenuation_db, seed)

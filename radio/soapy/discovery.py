"""Choosing exactly one SoapySDR device, opening it, and shutting its transmitter down."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rfduel.core.errors import InputError, RunError
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.binding import TX
from rfduel.radio.soapy.profiles import join_args, parse_args, profile_for
from rfduel.radio.soapy.tuning import least_tx_gain_db

_NAMING_KEYS = ("driver", "like", "id", "serial", "uri", "addr", "hostname")


def find(device: str = "") -> list[dict[str, str]]:
    """What SoapySDR finds for these arguments. Nothing is opened."""
    return [dict(found) for found in binding.load().Device.enumerate(device)]


def name_of(found: dict[str, str]) -> str:
    """What a bench file would call a radio that was found."""
    return join_args({key: found[key] for key in _NAMING_KEYS if found.get(key)})


def select(device: str) -> dict[str, str]:
    """The one radio that `device` names. SoapySDR itself would take the first of several."""
    driver = parse_args(device)["driver"]
    found = find(device)
    if not found:
        raise InputError(f'No radio matches "{device}". Is it plugged in, and the {driver} module installed?')
    if len(found) > 1:
        choices = "; ".join(map(name_of, found))
        raise InputError(f'{len(found)} radios match "{device}". Name one in full: {choices}.')
    return found[0]


def open_device(device: str) -> Any:
    """SoapySDR's own object for the one radio that `device` names."""
    select(device)
    with named_errors(device, "could not be opened"):
        return binding.load().Device(join_args({**profile_for(device).device_args, **parse_args(device)}))


def shut_down(handle: Any, tx_stream: Any, end_burst: Callable[[], object] | None = None) -> None:
    """End the burst, then minimum gain, deactivate and closeStream. A step that fails stops no other.

    Closing the device comes last, and is the caller's.
    """
    steps: list[Callable[[], object]] = [
        end_burst or (lambda: None),
        lambda: handle.setGain(TX, 0, least_tx_gain_db(handle)),
        lambda: handle.deactivateStream(tx_stream),
        lambda: handle.closeStream(tx_stream),
    ]
    for step in steps:
        with suppress(RuntimeError):
            step()


@contextmanager
def named_errors(device: str, failure: str) -> Iterator[None]:
    """SoapySDR raises `RuntimeError` or `ValueError` for whatever a driver throws."""
    try:
        yield
    except InputError as error:
        raise InputError(f"The radio {device} {failure}: {error}.") from error
    except (RuntimeError, ValueError) as error:
        raise RunError(f"The radio {device} {failure}: {error}.") from error

"""What this computer has of the software and the radios, and the step that supplies what it lacks."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from rfduel.core.errors import InputError, RfduelError
from rfduel.flowgraphs.install import find_gnuradio
from rfduel.hil.bench import Bench
from rfduel.hil.inventory import attached_devices
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.discovery import select
from rfduel.sim.virtual.module import build_module

_APT = "sudo apt install --no-install-recommends soapysdr-module-"
_DRIVERS = {  # each profile's module file, and how to get it
    "uhd": ("uhdSupport", f"{_APT}uhd uhd-host, then sudo uhd_images_downloader"),
    "hackrf": ("HackRFSupport", f"{_APT}hackrf"),
    "rtlsdr": ("rtlsdrSupport", f"{_APT}rtlsdr"),
    "pluto": ("PlutoSDRSupport", "build https://github.com/pothosware/SoapyPlutoSDR"),
    "bladerf": ("bladeRFSupport", f"{_APT}bladerf"),
    "lime": ("LMS7Support", f"{_APT}lms7"),
}


class Finding(msgspec.Struct, frozen=True):
    subject: str
    found: bool
    detail: str
    """What was found, or else the step to take."""


def examine_computer() -> Iterator[Finding]:
    """Radios are looked for, but never opened."""
    yield (soapy := _attempt("SoapySDR", lambda: str(binding.load().getLibVersion())))
    yield _attempt("GNU Radio", lambda: "{0.version}, under {0.python}".format(find_gnuradio()))
    if soapy.found:
        yield _attempt("virtual radios", lambda: str(build_module()))
        for name in _DRIVERS:
            yield _attempt(f"{name} driver", _module_of, name)
        devices = attached_devices()
        yield from (Finding("radio", True, device) for device in devices)
        if not devices:
            step = "None is attached. Plug one in, and try `SoapySDRUtil --find` with and without sudo."
            yield Finding("radios", False, step)


def examine_bench(bench: Bench) -> Iterator[Finding]:
    """Whether each role's device is there, and is the only one of its name."""
    for role in bench.radios:
        yield _attempt(role, _device_of, bench, role)


def _attempt(subject: str, look: Callable[..., str], *arguments: object) -> Finding:
    try:
        return Finding(subject, True, look(*arguments))
    except RfduelError as error:
        return Finding(subject, False, str(error))


def _module_of(profile: str) -> str:
    stem, step = _DRIVERS[profile]
    for path in binding.load().listModules():
        if stem in Path(path).name:
            return str(path)
    raise InputError(f"For such radios: {step}")


def _device_of(bench: Bench, role: str) -> str:
    radio = bench.radios[role]
    if radio.virtual:
        build_module()
    else:
        if radio.profile.name in _DRIVERS:
            _module_of(radio.profile.name)
        select(radio.device)
    return radio.device

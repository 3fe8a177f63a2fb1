"""Finding SoapySDR's Python binding, which is not on PyPI."""

import importlib
import importlib.machinery
import importlib.util
import sys
from functools import cache
from types import ModuleType

from rfduel.core.errors import InputError

# The constants of SoapySDR's Constants.h and Errors.h, so that using them does not need the binding.
TX, RX = 0, 1
END_BURST, HAS_TIME, END_ABRUPT, ONE_PACKET, MORE_FRAGMENTS = 2, 4, 8, 16, 32
TIMEOUT, STREAM_ERROR, CORRUPTION, OVERFLOW, NOT_SUPPORTED, TIME_ERROR, UNDERFLOW = range(-1, -8, -1)
LOG_ERROR = 3

SYSTEM_FOLDERS = [
    "/usr/lib/python3/dist-packages",
    "/usr/local/lib/python{}.{}/dist-packages".format(*sys.version_info),
    "/usr/lib64/python{}.{}/site-packages".format(*sys.version_info),
]

INSTALL_HELP = (
    "On Debian or Ubuntu: sudo apt install --no-install-recommends python3-soapysdr libsoapysdr-dev g++, "
    "and install rfduel with the system's version of Python. "
    "With conda: conda install -c conda-forge soapysdr."
)


@cache
def load() -> ModuleType:
    """The `SoapySDR` module: this environment's own, or else the system's.

    Only the binding's two files are taken from the system. Its other packages, such as an older numpy,
    stay out of sight.
    """
    try:
        if "SoapySDR" not in sys.modules and not importlib.util.find_spec("SoapySDR"):
            for name in ("_SoapySDR", "SoapySDR"):
                _import_from_system(name)
        return importlib.import_module("SoapySDR")
    except ImportError as error:
        version = "{}.{}".format(*sys.version_info)
        raise InputError(
            f"SoapySDR is not available to Python {version} ({error}). {INSTALL_HELP}"
        ) from error


def _import_from_system(name: str) -> None:
    spec = importlib.machinery.PathFinder.find_spec(name, SYSTEM_FOLDERS)
    if not spec or not spec.loader:
        raise ImportError("no binding for this version was found")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

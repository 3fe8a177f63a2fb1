"""What tests need from the machine, and the guarantee that they never find a real radio."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache

import pytest

from rfduel.core.errors import InputError
from rfduel.radio.soapy import binding
from rfduel.sim.virtual.ether import virtual_ether
from rfduel.sim.virtual.module import build_module
from tests.sim.virtual.kit import Lab


def _fails(*command):
    return not shutil.which(command[0]) or subprocess.run(command, capture_output=True, timeout=60).returncode


def _soapysdr_missing():
    try:
        build_module()
    except InputError as error:
        return str(error)
    # Listing loads nothing. Opening with a real driver's module in reach could probe USB or the network.
    found = [path for path in binding.load().listModules() if "librfduel" not in path]
    if found:
        return f"SoapySDR searches folders that hold real drivers: {', '.join(found)}"
    return not shutil.which("SoapySDRUtil") and "SoapySDRUtil is not installed (soapysdr-tools)"


_CHECKS = {
    "soapysdr": _soapysdr_missing,
    "gnuradio": lambda: _missing("soapysdr") or (not shutil.which("grcc") and "GNU Radio is not installed"),
    "chromium": lambda: not shutil.which("chromium") and "Chromium is not installed",
    "xvfb": lambda: not shutil.which("Xvfb") and "Xvfb is not installed (xvfb)",
    "netns": lambda: (
        (os.geteuid() or _fails("unshare", "--net", "ip", "link", "set", "lo", "up"))
        and "network namespaces need root and iproute2"
    ),
}


@cache
def _missing(tool):
    return _CHECKS[tool]()


def _require(tool):
    if reason := _missing(tool):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def pytest_configure(config):
    config.addinivalue_line("markers", f"needs(*tools): skip without, or in CI fail without, {list(_CHECKS)}")
    empty = tempfile.TemporaryDirectory(prefix="rfduel-no-drivers-")
    config.add_cleanup(empty.cleanup)
    os.environ["SOAPY_SDR_ROOT"] = empty.name
    for name in ("SOAPY_SDR_PLUGIN_PATH", "RFDUEL_ETHER"):
        os.environ.pop(name, None)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for tool in marker.args:
            _require(tool)


@pytest.fixture
def ether():
    """A fresh ether with a stepped clock and a witness."""
    _require("soapysdr")
    with virtual_ether(witness=True) as running:
        yield running


@pytest.fixture(scope="module")
def shared_ether():
    _require("soapysdr")
    with virtual_ether(witness=True) as running:
        yield running


@pytest.fixture
def lab(shared_ether, tmp_path):
    """Opens fresh radios on the module's ether, and checks that the test leaves none transmitting."""
    with ExitStack() as cleanup:
        yield Lab(shared_ether, tmp_path / "transmissions.jsonl", cleanup)
    assert shared_ether.transmitting() == []

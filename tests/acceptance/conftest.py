"""On the built-in virtual bench, or on a user's own: `pytest tests/acceptance --bench FILE --arm`."""

import os
import subprocess

import psutil
import pytest

from rfduel.hil.bench import load_bench
from tests.support import COMMAND, strict_json


def pytest_addoption(parser):
    parser.addoption("--bench", help="the bench file to accept")
    parser.addoption("--arm", action="store_true", help="allow its radios to transmit")
    parser.addoption("--backend", default="soapy", help="soapy or gnuradio")


@pytest.fixture
def on_bench(request, tmp_path):
    """Runs an rfduel command on the bench, and returns its JSON."""
    bench, arm, backend = (request.config.getoption(name, None) for name in ("bench", "arm", "backend"))
    options = ["--backend", backend or "soapy", *["--bench", bench] * bool(bench), *["--arm"] * bool(arm)]
    # The rest of the suite hides real drivers, so a user's bench gets the environment that pytest started in.
    environment = psutil.Process().environ() if bench else os.environ

    def run(command, scenario, *arguments):
        if bench and ("sensor" if scenario == "hopping" else "alice") not in load_bench(bench).radios:
            pytest.skip(f"the bench has no radios for {scenario}")
        words = [*COMMAND, command, scenario, *options, *arguments, "--out", tmp_path / "out", "--json"]
        result = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=environment)
        assert result.returncode == 0, result.stderr
        return strict_json(result.stdout)

    return run


def pytest_itemcollected(item):
    if not item.config.getoption("bench", None):
        item.add_marker(pytest.mark.needs("soapysdr"))

"""The `gnuradio` backend: the signal chain on a flowgraph for each radio, over ZeroMQ and gr-soapy."""

from pathlib import Path

from rfduel.backends import Setup
from rfduel.backends.bench import BenchBackend, interlock_of
from rfduel.flowgraphs.graphs import TRANSCEIVER, compiled
from rfduel.flowgraphs.install import find_grcc
from rfduel.flowgraphs.port import FlowgraphPort
from rfduel.hil.bench import Bench
from rfduel.radio.permit import Permit
from rfduel.radio.port import Port
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.tuning import RadioSettings


class GnuRadioBackend(BenchBackend):
    virtual_clock = "paced"  # a flowgraph never stops reading, so a stepped clock would run away

    def check(self, setup: Setup) -> None:
        """Compiles once for all roles, and refuses a bad flowgraph before any radio is opened."""
        super().check(setup)
        compiled(_flowgraph(interlock_of(setup).bench), TRANSCEIVER)

    def check_software(self) -> None:
        find_grcc()
        binding.load()

    def open_port(self, bench: Bench, settings: RadioSettings, permit: Permit | None) -> Port:
        return FlowgraphPort(settings, permit, _flowgraph(bench))


def _flowgraph(bench: Bench) -> Path:
    return Path(bench.flowgraph or TRANSCEIVER)


BACKEND = GnuRadioBackend

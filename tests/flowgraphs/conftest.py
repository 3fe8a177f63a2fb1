from contextlib import ExitStack

import pytest

from rfduel.sim.virtual.ether import virtual_ether
from tests.flowgraphs.graph_lab import GraphLab


def pytest_itemcollected(item):
    if "graphs" in item.fixturenames:
        item.add_marker(pytest.mark.needs("gnuradio"))


@pytest.fixture(scope="module")
def paced_ether():
    with virtual_ether("paced", witness=True) as running:
        yield running


@pytest.fixture
def graphs(paced_ether, tmp_path):
    """Opens fresh radios in flowgraphs, and checks that the test leaves none transmitting."""
    with ExitStack() as cleanup:
        yield GraphLab(paced_ether, tmp_path / "transmissions.jsonl", cleanup)
    assert paced_ether.transmitting() == []

import shutil
import subprocess

import numpy as np
import psutil
import pytest

from rfduel.flowgraphs.graphs import TRANSCEIVER
from rfduel.flowgraphs.install import python_command
from rfduel.flowgraphs.instruments import read_sensor
from rfduel.radio.channeliser import block_power, channelise
from rfduel.radio.detector import EnergyDetector, Verdict
from rfduel.radio.plan import ChannelPlan
from tests.sim.virtual.kit import CENTER_HZ, RATE, settings
from tests.support import COMMAND, alive, command, wait_for

PLAN = ChannelPlan(4, RATE)
BAND = {"channels_hz": ((CENTER_HZ - RATE / 2, CENTER_HZ + RATE / 2),), "lease_s": 300}

COUNT_RED_ROWS = """if True:
    from PyQt5 import Qt
    application = Qt.QApplication([])
    image = application.primaryScreen().grabWindow(0).toImage()
    rows = ([image.pixelColor(x, y) for x in range(150, 850, 2)] for y in range(340, 680))
    print(sum(any(colour.red() > 200 > 100 > colour.green() for colour in row) for row in rows))"""


def noise_on(levels_db):
    """A loop of flat noise in the middle half of each of these channels."""
    frequencies_hz, rng = np.fft.fftfreq(8192, 1 / RATE), np.random.default_rng(1)
    spectrum = np.zeros(8192, complex)
    for channel, level_db in levels_db.items():
        inside = abs(frequencies_hz - PLAN.offsets_hz[channel]) < PLAN.channel_rate / 4
        spectrum[inside] = (
            10 ** (level_db / 20) / np.sqrt(inside.sum()) * 1j ** rng.uniform(0, 4, inside.sum())
        )
    return np.fft.ifft(spectrum, norm="forward").astype(np.complex64)


def test_the_stock_sensor_agrees_with_our_detector(graphs):
    jammer, ours = graphs.radio("uhd", True, limits=BAND), graphs.radio("uhd")
    detector = EnergyDetector(4)
    detector.learn(channelise(PLAN, ours.sense(1, 100_000)))
    jammer.hold(1, noise_on({0: -20, 2: -52}))
    window = channelise(PLAN, ours.sense(1, 200_000))
    ours.close()
    readings = read_sensor(settings(graphs.name("uhd")[1], "uhd"), 4, 0.25)

    busy = [detector.decide(window, channel) == Verdict.BUSY for channel in range(4)]
    assert busy == [True, False, True, False]
    assert (readings.busy == busy).all()
    # The graph takes in the flat 75% of each bin's noise, and our filterbank all of it.
    expected = block_power(window, window.shape[1]).ravel() - 0.25 * detector.floor
    assert 10 * np.log10(readings.power.mean(axis=0) / expected) == pytest.approx(0, abs=0.3)


@pytest.mark.needs("xvfb")
def test_the_monitor_draws_a_signal_and_ends_with_its_parent(graphs, monkeypatch):
    graphs.radio("uhd", True, limits=BAND).hold(1, noise_on({1: -14}))
    server = [shutil.which("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1000x760x24"]
    words = ["flowgraph", "monitor", "--on", graphs.name("uhd")[1], "--center", "915e6", "--gain-db", "50"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as display:
        monkeypatch.setenv("DISPLAY", f":{display.stdout.readline().strip()}")
        monitor = psutil.Popen([*COMMAND, *words])
        try:
            wait_for(lambda: int(subprocess.check_output(python_command("-c", COUNT_RED_ROWS))) > 10, 60)
            [child] = monitor.children()
            monitor.kill()
            wait_for(lambda: not alive(child.pid), 5)
        finally:
            monitor.kill()
            monitor.wait()
            display.terminate()


@pytest.mark.slow
@pytest.mark.needs("gnuradio")
def test_the_sensor_command_starts_an_ether_for_a_virtual_radio(monkeypatch):
    monkeypatch.delenv("RFDUEL_ETHER", raising=False)
    result = command("flowgraph", "sensor", "--on", "driver=rfduel", "--center", 915e6, "--seconds", 0.1)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 5), result.stderr


def test_a_copy_to_edit_overwrites_nothing(tmp_path):
    results = [command("flowgraph", cwd=tmp_path) for _ in range(2)]
    assert [result.returncode for result in results] == [0, 2]
    assert (tmp_path / "transceiver.grc").read_bytes() == TRANSCEIVER.read_bytes()

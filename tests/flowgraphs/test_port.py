"""Real GNU Radio on virtual radios."""

import os
import signal
import stat
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from rfduel.core.errors import InputError, RunError
from rfduel.flowgraphs import radio, receiver, transmitter
from rfduel.flowgraphs.port import FlowgraphPort
from rfduel.radio.port import LOST
from tests.flowgraphs.graph_lab import RECEIVING, TRANSMITTING, with_block, write
from tests.sim.virtual.kit import HIGH_HZ, LOW_HZ, burst, envelope, lies_on, permit, present, settings, tone
from tests.support import alive, wait_for


@pytest.fixture
def impatient(monkeypatch):
    for module in (radio, receiver, transmitter):
        monkeypatch.setattr(module, "STALL_S", 1.0)


def read_until_lost(port, most=6_000_000):
    buffer, total = np.empty(1 << 17, np.complex64), 0
    while (count := port.read(buffer, wait=True)) != LOST:
        total += count
        assert total < most, "the gap was not reported"


def test_a_held_loop_has_no_gap_and_the_next_window_is_never_stale(graphs):
    jammer, sensor = graphs.graph("uhd", True), graphs.graph("uhd")
    for slot in range(1, 4):
        jammer.hold(slot, tone(LOW_HZ))
        assert present(sensor.sense(slot, 50_000), LOW_HZ).all()
        jammer.release()
        assert not present(sensor.sense(slot, 2000), LOW_HZ).any()
    assert [lies_on(held, LOW_HZ) for held in graphs.radiated(jammer)] == [True] * 3
    assert graphs.ether.transmitting() == []  # a USRP's carrier ends only with its burst
    assert graphs.radiated(sensor, "carrier") == []


def test_report_13_short_bursts_leave_a_hackrf_whole_and_it_listens_between_them(graphs):
    sender, listener = graphs.graph("hackrf", True), graphs.radio("rtlsdr")
    for slot, offset_hz in enumerate((LOW_HZ, HIGH_HZ), 1):
        assert not present(sender.sense(slot, 2000), LOW_HZ).any()
        listener.listen(slot)
        sender.send(slot, burst(offset_hz))
        assert 900 < 16 * present(listener.collect(slot, 2000), offset_hz).sum() < 1400
        assert len(graphs.radiated(sender)) == slot
        assert lies_on(graphs.radiated(sender)[-1], offset_hz)


def test_a_burst_after_an_idle_gap_does_not_wait_for_the_scheduler(graphs):
    port = graphs.port("uhd", True)
    for _ in range(8):
        port.write(burst(LOW_HZ), last=True, wait=True)
        port.drain()
        time.sleep(0.06)
    starts_s = [one.start_s for one in graphs.radiated(port)]
    assert len(starts_s) == 8
    assert np.diff(starts_s).min() < 0.25  # of the ether's time; the scheduler's nap alone is this long


def test_a_listener_never_opens_a_transmitter_and_its_sockets_are_private(graphs):
    port = graphs.port("pluto")  # whose carrier is on as soon as a transmit stream is set up
    wait_for(lambda: port.read(np.empty(100, np.complex64), wait=True))
    with pytest.raises(InputError, match="without a permit"):
        port.write(burst(LOW_HZ), last=True, wait=True)
    assert graphs.radiated(port, "carrier") == []
    child = psutil.Process(port.pid)
    assert child.net_connections("inet") == []
    folder = Path(child.cmdline()[-2])
    assert (stat.S_IMODE(folder.stat().st_mode), [path.name for path in folder.iterdir()]) == (0o700, ["rx"])
    port.close()
    assert (folder.exists(), alive(port.pid)) == (False, False)


def test_settings_are_refused_as_on_soapy(graphs):
    with pytest.raises(InputError, match=r"sample rate of 0.5 MS/s is outside its range"):
        graphs.port("rtlsdr", sample_rate=5e5)
    with pytest.raises(InputError, match="above the cap"):
        graphs.port("uhd", True, tx_gain_db=89.5)


@pytest.mark.parametrize(("like", "reason"), [("hackrf", "could not tune"), ("pluto", "but reports 915 MHz")])
def test_a_tuning_that_fails_quietly_is_found(graphs, like, reason):
    earlier = graphs.raw(like)
    earlier.close()
    graphs.ether.fail_tune(earlier.name)
    elsewhere = settings(f"driver=rfduel,like={like},id={earlier.name}", like, center_hz=915.01e6)
    with pytest.raises(RunError, match=f"{earlier.name}.*{reason}"):
        FlowgraphPort(elsewhere, permit(graphs.log_path))


def test_a_gap_is_reported_in_its_place(graphs):
    port = graphs.port("uhd")
    wait_for(lambda: port.read(np.empty(100, np.complex64), wait=True))
    graphs.ether.drop_samples(port.name, 5000)
    read_until_lost(port)


@pytest.mark.parametrize("like", [pytest.param("bladerf", marks=pytest.mark.slow), "pluto"])
def test_report_28_a_slow_reader_is_told_of_the_gap_even_if_the_driver_is_silent(graphs, like):
    port = graphs.port(like)
    wait_for(lambda: port.read(np.empty(100, np.complex64), wait=True))
    graphs.ether.advance(port.traits.rx_queue / port.traits.sample_rate)
    read_until_lost(port)


def test_a_window_is_not_stale_after_the_graph_was_held_up(graphs):
    jammer, sensor = graphs.radio("uhd", True), graphs.graph("uhd")
    sensor.sense(1, 2000)
    os.kill(sensor.pid, signal.SIGSTOP)
    jammer.send(1, burst(LOW_HZ))
    os.kill(sensor.pid, signal.SIGCONT)
    assert not present(sensor.sense(1, 20_000), LOW_HZ).any()


@pytest.mark.parametrize(
    ("number", "reason"), [(signal.SIGKILL, "died: killed by SIGKILL"), (signal.SIGSTOP, "has hung")]
)
def test_report_30_a_lost_graph_is_named_and_silenced_and_its_radio_opens_again(
    graphs, impatient, number, reason
):
    jammer = graphs.graph("pluto", True)
    jammer.hold(1, tone(LOW_HZ))
    os.kill(jammer.pid, number)
    began_s = time.monotonic()
    with pytest.raises(RunError, match=f"flowgraph transceiver.grc on .*{jammer.name}.* {reason}"):
        jammer.release()
    assert time.monotonic() - began_s < 6
    assert (graphs.ether.transmitting(), alive(jammer.pid)) == ([], False)
    FlowgraphPort(settings(jammer.traits.name, "pluto")).close()


def test_an_unplugged_radio_is_named(graphs):
    sensor = graphs.graph("bladerf")
    sensor.sense(1, 100)
    graphs.ether.unplug(sensor.name)
    with pytest.raises(RunError, match=f"flowgraph transceiver.grc on .*{sensor.name}"):
        sensor.sense(1, 10_000_000)


def test_report_31_three_nodes_work_in_any_order_and_an_absent_radio_is_named(graphs):
    first, sender, last = graphs.graph("rtlsdr"), graphs.graph("uhd", True), graphs.graph("uhd")
    for listener in (last, first):
        listener.listen(1)
    sender.send(1, burst(HIGH_HZ))
    assert all(present(listener.collect(1, 2000), HIGH_HZ).any() for listener in (first, last))
    with pytest.raises(InputError, match='No radio matches "driver=absent"'):
        FlowgraphPort(settings("driver=absent", "uhd"))


def test_a_users_block_takes_effect(graphs, tmp_path):
    halved = write(tmp_path, with_block(TRANSMITTING, "blocks_multiply_const_vxx", const=0.5))
    sensor, levels = graphs.radio("uhd"), []
    for flowgraph in (None, halved):
        jammer = graphs.graph("uhd", True, flowgraph)
        jammer.hold(1, tone(LOW_HZ))
        levels.append(envelope(sensor.sense(1, 8000), LOW_HZ).mean())
        jammer.release()
    assert levels[1] / levels[0] == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize(
    ("half", "kind", "parameters", "reason"),
    [
        (RECEIVING, "blocks_tag_gate", {}, "drops the radio's tags"),
        (TRANSMITTING, "blocks_tag_gate", {}, "drops the tags that mark bursts"),
        (RECEIVING, "blocks_keep_one_in_n", {"n": 2}, "drops or adds samples"),
        pytest.param(
            TRANSMITTING,
            "blocks_head",
            {"num_items": 1500},
            "has hung or drops samples",
            marks=pytest.mark.slow,
        ),
        (RECEIVING, "blocks_head", {"num_items": 30_000}, "has hung: it has delivered no samples"),
    ],
)
def test_a_block_that_loses_tags_or_samples_is_reported(
    graphs, tmp_path, impatient, half, kind, parameters, reason
):
    edited = graphs.graph("uhd", True, write(tmp_path, with_block(half, kind, **parameters)))
    with pytest.raises(RunError, match=f"mine.grc on .* {reason}"):
        edited.sense(1, 20_000_000) if half == RECEIVING else edited.send(1, burst(LOW_HZ))


@pytest.mark.slow
def test_a_transmitter_that_runs_dry_is_counted_and_then_keeps_a_longer_lead(graphs):
    port = graphs.port("uhd", True)
    lead = port.tx_queue
    for _ in range(4):
        wait_for(lambda: port.write(tone(LOW_HZ), last=False, wait=True))
    assert port.underflows == 0
    graphs.ether.advance(0.05)
    port.write(burst(LOW_HZ), last=True, wait=True)
    port.drain()
    assert (port.underflows, port.tx_queue > lead) == (1, True)

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

from rfduel.core.errors import InputError, RunError
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.binding import RX
from rfduel.radio.soapy.devices import open_radio
from rfduel.sim.virtual.ether import virtual_ether
from rfduel.sim.virtual.module import build_module
from tests.sim.virtual.kit import HIGH_HZ, LOW_HZ, RATE, RECEIVERS, Raw, burst, permit, settings, tone

pytestmark = pytest.mark.needs("soapysdr")


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def test_only_the_virtual_driver_is_in_reach(shared_ether):
    assert [Path(path).name for path in binding.load().listModules()] == ["librfduel.so"]


@pytest.mark.parametrize("like", RECEIVERS)
def test_soapysdrutil_probes_it(lab, like):
    _, device = lab.name(like)
    probe = subprocess.run(["SoapySDRUtil", f"--probe={device}"], capture_output=True, text=True, timeout=60)
    assert probe.returncode == 0
    assert f"hardware=virtual {like}" in probe.stdout
    assert ("TX Channel 0" in probe.stdout) == (like != "rtlsdr")


def test_a_radio_has_one_owner(lab):
    radio = lab.raw("uhd")
    probe = subprocess.run(["SoapySDRUtil", f"--probe=driver=rfduel,id={radio.name}"], capture_output=True)
    assert b"is in use" in probe.stderr


def test_bad_requests_are_named(lab):
    with pytest.raises(RuntimeError, match='no virtual radio like "usrp"'):
        binding.load().Device("driver=rfduel,like=usrp")
    with pytest.raises(InputError, match='no radio has the id "nobody"'):
        lab.ether.unplug("nobody")
    with pytest.raises(InputError, match="attenuation"), virtual_ether(attenuation_db=float("nan")):
        pass


def test_a_stepped_clock_stands_still_for_polls_and_sleep(lab):
    radio = lab.raw("uhd").start(RX)
    start_s = lab.ether.now_s()
    time.sleep(0.02)
    assert radio.read(100, 0)[0].ret < 0
    assert lab.ether.now_s() == start_s


def test_a_stepped_clock_waits_for_a_slow_reader(lab):
    fast, slow = lab.raw("uhd").start(RX), lab.raw("uhd").start(RX)
    with ThreadPoolExecutor() as pool:
        ahead = pool.submit(fast.read_all, 200_000)
        time.sleep(0.2)
        assert len(slow.read_all(200_000)) == len(ahead.result())  # which fails on an overflow


def test_a_killed_reader_holds_nobody_up(lab):
    _, device = lab.name("uhd")
    code = f"from tests.sim.virtual.kit import *; r = Raw('', {device!r}, 'uhd').start(RX); print(flush=True)"
    with python(f"{code}; import time; time.sleep(60)") as reader:
        reader.stdout.readline()
        reader.kill()
    assert len(lab.raw("uhd").start(RX).read_all(100_000)) == 100_000


def test_a_seed_gives_the_same_samples_however_the_host_dawdles(tmp_path):
    def play(dawdle_s):
        leave, heard = permit(tmp_path / "log"), []
        with (
            virtual_ether(seed=5),
            open_radio(settings("driver=rfduel,like=lime", "lime"), leave) as sensor,
            open_radio(settings("driver=rfduel,like=uhd", "uhd"), leave) as jammer,
        ):
            for slot in (1, 2):
                jammer.hold(slot, tone(LOW_HZ))
                time.sleep(dawdle_s)
                heard.append(sensor.sense(slot, 1000))
                sensor.listen(slot)
                sensor.send(slot, burst(HIGH_HZ))
                time.sleep(dawdle_s)
                heard.append(sensor.collect(slot, 2000))
                jammer.release()
        return np.concatenate(heard)

    assert np.array_equal(play(0), play(0.02))


@pytest.mark.parametrize("clock", ["real", "paced"])
def test_other_clocks_follow_the_wall(clock):
    with virtual_ether(clock) as ether:
        time.sleep(0.02)
        assert ether.now_s() >= 0.02
        radio = Raw("", "driver=rfduel,like=lime", "lime")
        started = time.monotonic()
        radio.start(RX).read_all(int(0.2 * RATE))
        assert time.monotonic() - started >= 0.15
        radio.close()


def test_the_loss_of_the_ether_is_named():
    def sense_until_it_fails():
        with virtual_ether() as ether, open_radio(settings("driver=rfduel,like=uhd", "uhd")) as radio:
            os.kill(ether.pid, signal.SIGKILL)
            for slot in range(10_000):
                radio.sense(slot, 100)

    with pytest.raises(RunError, match="ether of the virtual radios died: killed by SIGKILL") as raised:
        sense_until_it_fails()
    assert "like=uhd" in str(raised.value.__cause__)


def test_it_exits_and_cleans_up_when_its_parent_is_killed():
    code = (
        "import time; from rfduel.sim.virtual.ether import virtual_ether\n"
        "with virtual_ether() as e: print(e.pid, e.environment['RFDUEL_ETHER'], flush=True); time.sleep(60)"
    )
    with python(code) as parent:
        pid, path = parent.stdout.readline().split()
        ether = psutil.Process(int(pid))
        parent.kill()
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and Path(path).parent.exists():
        time.sleep(0.01)
    assert not Path(path).parent.exists()
    while time.monotonic() < deadline and _alive(ether):
        time.sleep(0.01)
    assert not _alive(ether)


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_missing_compiler_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(InputError, match="libsoapysdr-dev g"):
        build_module()


@pytest.mark.slow
def test_eight_first_builds_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    with ThreadPoolExecutor(8) as pool:
        [module] = set(pool.map(lambda _: build_module(), range(8)))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [module]

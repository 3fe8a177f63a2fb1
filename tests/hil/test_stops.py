"""Seen from the ether: silence within 1 s of each kind of stop, on radios whose carrier outlives a kill."""

import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import rfduel
from rfduel.hil.post import Post
from rfduel.radio.soapy import port
from rfduel.radio.stream_reader import StreamReader
from tests.hil.benches import interlock, like, write_bench
from tests.support import COMMAND, alive, endless_run, wait_for

RADIOS = {"sensor": like("bladerf"), "jammer": like("lime")}
SILENCE_S = 1.0


def arguments(folder):
    return "hopping", "--backend", "soapy", "--bench", write_bench(folder, RADIOS), "--arm"


def assert_falls_silent(ether, stop):
    assert set(ether.transmitting()) == set(RADIOS)
    stop()
    stopped_s = time.monotonic()
    wait_for(lambda: not ether.transmitting(), 10)
    print(f"silent after {time.monotonic() - stopped_s:.3f} s")
    assert time.monotonic() - stopped_s < SILENCE_S


@pytest.mark.parametrize(
    ("victim", "number", "status"),
    [
        ("conductor", signal.SIGINT, 130),
        ("conductor", signal.SIGTERM, 130),
        ("conductor", signal.SIGKILL, -signal.SIGKILL),
        ("sensor", signal.SIGKILL, 1),
        pytest.param("jammer", signal.SIGKILL, 1, marks=pytest.mark.slow),
        pytest.param("jammer", signal.SIGTERM, 1, marks=pytest.mark.slow),
    ],
)
def test_a_signal_to_any_process(tmp_path, ether, victim, number, status):
    with endless_run(tmp_path / "run", *arguments(tmp_path)) as (run, roles):
        family = psutil.Process(run.pid).children(recursive=True)
        assert_falls_silent(ether, lambda: os.kill(roles.get(victim, run.pid), number))
        errors = run.communicate(timeout=30)[1]
    assert run.returncode == status
    assert status != 1 or f"{victim} died" in errors
    wait_for(lambda: not any(alive(process.pid) for process in family), 10)
    assert not ether.transmitting()


@pytest.mark.slow
def test_sigkill_of_an_inline_run(tmp_path, ether):
    words = [*COMMAND, "run", *arguments(tmp_path), "--inline", "--slots", "1e9", "--out", tmp_path / "run"]
    log = tmp_path / "run" / "transmissions.jsonl"
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_for(lambda: log.exists() and '"hold"' in log.read_text())
            assert_falls_silent(ether, run.kill)
        finally:
            run.kill()
        assert run.communicate(timeout=30)[1].count("the watchdog has turned") == 2


def run_inline(folder, progress=None, radios=RADIOS, backend="soapy", **changes):
    bench = write_bench(folder, radios, **changes)
    options = {"backend": backend, "bench": bench, "arm": True, "inline": True, "progress": progress}
    rfduel.run("hopping", slots=10**9, out=folder / "run", **options)


def assert_an_exception_silences(folder, ether, backend):
    playing, failing = threading.Event(), threading.Event()

    def fail(slot, slots):
        playing.set()
        if failing.is_set():
            raise ZeroDivisionError

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(run_inline, folder, fail, backend=backend)
        try:
            assert playing.wait(120)
            assert_falls_silent(ether, failing.set)
        finally:
            failing.set()
        assert isinstance(run.exception(60), ZeroDivisionError)


def assert_the_time_limit_silences(folder, ether, backend):
    with pytest.raises(rfduel.RunError, match=r"time limit of 0\.2 s"):
        run_inline(folder, radios=RADIOS | {"jammer": None}, backend=backend, time_limit_s=0.2)
    assert not ether.transmitting()


@pytest.mark.parametrize("check", [assert_an_exception_silences, assert_the_time_limit_silences])
def test_a_stop_from_inside(tmp_path, ether, check):
    check(tmp_path, ether, "soapy")


@pytest.mark.parametrize("closed_by", ["the role", "an interrupted call"])
def test_the_watchdog_finishes_a_shutdown_that_was_cut_short(tmp_path, ether, monkeypatch, closed_by):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(port, "shut_down", interrupted)
    post = Post(
        interlock(tmp_path, RADIOS), "sensor", tmp_path / "log", lambda _, *terms: port.SoapyPort(*terms)
    )
    assert ether.transmitting() == ["sensor"]
    monkeypatch.setattr(StreamReader, "listen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        post.close() if closed_by == "the role" else post.radio.listen(1)
    post.close()
    wait_for(lambda: not ether.transmitting(), 10)


def test_sigkill_of_a_lime_that_only_listens(ether):
    words = [
        "sense",
        "driver=rfduel,like=lime,id=lime",
        "--center",
        "915e6",
        "--channels",
        "4",
        "--seconds",
        "1e4",
    ]
    with subprocess.Popen([*COMMAND, *words, "--json"], stderr=subprocess.DEVNULL) as listener:
        try:
            wait_for(ether.transmitting)
        finally:
            listener.kill()
    wait_for(lambda: not ether.transmitting(), 10)


def test_nothing_is_sent_without_the_watchdog(tmp_path, ether):
    def kill_watchdogs(slot, slots):
        for child in psutil.Process().children():
            if alive(child.pid) and "rfduel.hil.watchdog" in child.cmdline():
                child.kill()

    with pytest.raises(rfduel.RunError, match=r"watchdog of .* has died"):
        run_inline(tmp_path, kill_watchdogs, RADIOS | {"jammer": None})
    assert not ether.transmitting()

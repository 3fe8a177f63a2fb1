"""Whatever breaks: no hang, nothing left behind, no transmitter on, and a message that names the part."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

import rfduel
from rfduel.sim.virtual.ether import virtual_ether
from tests.faults.plan import HARMLESS, Fault, drawn_faults
from tests.support import alive, play, wait_for

SLOTS = 60  # more than a page of journal, so that a full disk shows in mid-run
QUICK = [
    Fault("link", "secrecy", "eavesdropper1", "kill", "measure"),
    Fault("link", "hopping", "estimator", "garbled answer", "receive"),
    Fault("link", "hopping", "disk", "fill", "interfere"),
    Fault("iq", "hopping", "sensor", "repeated", "transmit"),
    Fault("iq", "hopping", "jammer", "stop", "fork"),
    Fault("soapy", "hopping", "estimator", "unplug", "receive"),
    Fault("soapy", "hopping", "ether", "kill", "transmit"),
    Fault("gnuradio", "hopping", "flowgraph", "kill", "transmit"),
]
RESUMED = {("conductor", "stop"), ("watchdog", "stop")}
NAMES = {"nursery": "parent process", "disk": "No space left", "conductor": "interrupted"}


def case(fault, *marks):
    needs = {"soapy": ["soapysdr"], "gnuradio": ["gnuradio"]}.get(fault.backend, [])
    return pytest.param(
        fault, id=str(fault), marks=[*marks, pytest.mark.needs(*needs, *["netns"] * (fault.kind == "fill"))]
    )


@functools.cache
def unharmed(game, backend):
    return play(game, {"slots": SLOTS}, backend=backend)[0]


def processes_under(folder):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("TMPDIR") == folder and alive(process.pid):
                found.append(process)
    return found


@contextlib.contextmanager
def small_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize(
    "fault",
    [*map(case, QUICK), *(case(fault, pytest.mark.slow) for fault in drawn_faults() if fault not in QUICK)],
)
def test_fault(fault, tmp_path):
    on_radios, folder = fault.backend in ("soapy", "gnuradio"), tmp_path / "disk" / "run"
    folder.parent.mkdir()
    with contextlib.ExitStack() as stack:
        if fault.kind == "fill":
            stack.enter_context(small_disk(folder.parent))
        ether = None
        if on_radios and fault.victim != "ether":  # an ether that outlives the run can bear witness
            ether = stack.enter_context(virtual_ether("stepped" if fault.backend == "soapy" else "paced"))
        own_tmp = stack.enter_context(tempfile.TemporaryDirectory())
        stack.callback(lambda: [process.kill() for process in processes_under(own_tmp)])

        slots = 8 if on_radios and fault.kind != "fill" else SLOTS
        words = [sys.executable, "-P", Path(__file__).with_name("saboteur.py"), json.dumps(fault._asdict())]
        words += ["run", fault.game, "--backend", fault.backend, "--slots", str(slots), "--out", folder]
        with (tmp_path / "errors").open("w") as errors:
            conductor = subprocess.Popen(
                words, cwd=tmp_path, env=os.environ | {"TMPDIR": own_tmp}, stderr=errors
            )
        wait_for(lambda: (tmp_path / "injected").exists() or conductor.poll() is not None, 240)
        if (fault.victim, fault.kind) == ("conductor", "stop"):  # as by Ctrl-Z, and later `fg`
            time.sleep(3)
            conductor.send_signal(signal.SIGCONT)
        status = conductor.wait(90)
        message = (tmp_path / "errors").read_text()

        assert (tmp_path / "injected").exists(), message
        wait_for(lambda: not processes_under(own_tmp), 20)
        assert list(Path(own_tmp).iterdir()) == []
        if ether:  # an unplugged radio has no power, whatever its last state was
            assert set(ether.transmitting()) <= {fault.victim if fault.kind == "unplug" else None}
        assert "Traceback" not in message
        check_ending(fault, status, message, rfduel.open_run(folder), slots)


def check_ending(fault, status, message, run, slots):
    played = run.summary["slots"]
    assert run["slot"].tolist() == list(range(1, played + 1))
    on_radios = fault.backend in ("soapy", "gnuradio")
    if played and not on_radios:
        column = "squared_error" if fault.game == "hopping" else "utility"
        assert run[column].tolist() == unharmed(fault.game, fault.backend)[column][:played, 0].tolist()

    must_survive = fault.kind in HARMLESS or (fault.victim, fault.kind) in RESUMED
    may_survive = fault.phase == "close" or fault.victim in ("nursery", "watchdog")
    if must_survive or (may_survive and status == 0):
        assert (status, run.summary["status"], played) == (0, "complete", slots), message
    elif (fault.victim, fault.kind) == ("conductor", "kill"):
        assert run.summary["status"] == "incomplete"
    else:
        assert status == (130 if fault.kind == "interrupt" else 1), message
        assert NAMES.get(fault.victim, fault.victim) in message.replace(str(run.folder), "")
        assert run.summary["status"] != "complete"

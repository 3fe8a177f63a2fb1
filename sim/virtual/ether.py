"""Starting an ether process for virtual radios, and controlling it."""

import os
import select
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, get_args

import msgspec
import psutil

from rfduel.core.children import cause_of_death
from rfduel.core.errors import InputError, RunError
from rfduel.core.places import socket_folder
from rfduel.radio.soapy import binding
from rfduel.sim.virtual import wire
from rfduel.sim.virtual.clock import ClockKind
from rfduel.sim.virtual.models import ATTENUATION_DB
from rfduel.sim.virtual.module import build_module

_START_TIMEOUT_S = 120.0  # the first start compiles the channel model
_REPLY_TIMEOUT_S = 30.0
_EXIT_TIMEOUT_S = 2.0
_DEATH_S = 0.1  # a process's sockets close a moment before it can be reaped


class ServerSettings(msgspec.Struct, frozen=True):
    clock: ClockKind
    attenuation_db: float
    seed: int
    witness: bool


class Radiation(msgspec.Struct, frozen=True):
    """An unbroken stretch of one radio's output, up to now. A "carrier" is its oscillator leaking."""

    radio: str
    kind: Literal["signal", "carrier"]
    start_s: float
    stop_s: float
    bands_hz: list[tuple[float, float]]
    """Where the spectrum is within 30 dB of its peak, to about 1% of the sample rate."""
    power_dbm: float


class Ether:
    """The controls of a running ether. Radios are named by their `id`."""

    def __init__(self, socket_path: str, pid: int | None = None) -> None:
        self.pid = pid
        self._socket_path = socket_path

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which any SoapySDR program finds this ether's radios."""
        others = os.environ.get("SOAPY_SDR_PLUGIN_PATH", "").split(os.pathsep)
        folders = dict.fromkeys(filter(None, (str(build_module().parent), *others)))
        return {wire.SOCKET_VARIABLE: self._socket_path, "SOAPY_SDR_PLUGIN_PATH": os.pathsep.join(folders)}

    def now_s(self) -> float:
        return float(self._ask("now_s"))

    def advance(self, seconds: float) -> None:
        """Let this much of the ether's time pass."""
        self._ask("advance", seconds, wait_s=seconds)

    def set_gain(self, transmitter: str, receiver: str, gain_db: float) -> None:
        """Set the gain of one path, in one direction. The radios need not exist yet."""
        self._ask("set_gain", transmitter, receiver, gain_db)

    def radiated(self) -> list[Radiation]:
        """All that has been on the air, in order. Needs `witness=True`."""
        return msgspec.convert(self._ask("radiated"), list[Radiation])

    def transmitting(self) -> list[str]:
        """The radios that leak a carrier now, or have a signal on the air or queued."""
        return list(self._ask("transmitting"))

    def unplug(self, radio: str) -> None:
        self._ask("unplug", radio)

    def drop_samples(self, radio: str, count: int) -> None:
        """Lose whole blocks, of `count` samples or more, on their way to the host."""
        self._ask("drop_samples", radio, count)

    def fail_tune(self, radio: str) -> None:
        """Make the radio's next tuning fail, in its driver's manner."""
        self._ask("fail_tune", radio)

    def _ask(self, *request: object, wait_s: float = 0) -> Any:
        try:
            with socket.socket(socket.AF_UNIX) as line:
                line.settimeout(_REPLY_TIMEOUT_S + wait_s)
                line.connect(self._socket_path)
                wire.send(
                    line, wire.Message(wire.CONTROL, payload=msgspec.json.encode(request, enc_hook=float))
                )
                reply = wire.receive(line)
        except (OSError, EOFError) as error:
            raise RunError("The ether of the virtual radios does not answer.") from error
        if reply.code == wire.THROW:
            raise InputError(f"The ether refused: {bytes(reply.payload[:-1]).decode()}.")
        return msgspec.json.decode(reply.payload)


@contextmanager
def virtual_ether(
    clock: ClockKind = "stepped", attenuation_db: float = ATTENUATION_DB, seed: int = 0, witness: bool = False
) -> Iterator[Ether]:
    """Run an ether. Meanwhile this process, and any that it starts, can open "driver=rfduel".

    `attenuation_db` lies between every two radios. A witness records all that they radiate, which costs
    time and memory. The ether exits when this process does, however that happens.
    """
    if clock not in get_args(ClockKind) or not 0 <= attenuation_db <= 200:
        raise InputError("An ether needs a stepped, paced or real clock, and an attenuation of 0 to 200 dB.")
    settings = ServerSettings(clock, float(attenuation_db), int(seed), witness)
    # SoapySDR searches its path only once, which this process may have done already.
    soapy = binding.load()
    soapy.loadModules()
    soapy.loadModule(str(build_module()))
    path = socket_folder("rfduel-ether-") / "socket"
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, path.parent, ignore_errors=True)
        server = [sys.executable, "-P", "-m", "rfduel.sim.virtual.server"]
        command = [*server, str(path), msgspec.json.encode(settings).decode()]
        # In a session of its own it misses Ctrl-C, so that the radios can still be shut down after one.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        cleanup.callback(_stop, process)
        assert process.stdout
        if not (select.select([process.stdout], [], [], _START_TIMEOUT_S)[0] and process.stdout.read(1)):
            raise RunError("The ether of the virtual radios did not start.")
        ether = Ether(str(path), process.pid)
        cleanup.enter_context(_environment(ether.environment))
        try:
            yield ether
        except RunError as error:
            if fate := _fate(process):  # the radios could only tell that they had stopped
                raise RunError(f"The ether of the virtual radios {fate}.") from error
            raise


def _fate(process: "subprocess.Popen[bytes]") -> str | None:
    try:
        return f"died: {cause_of_death(process.wait(_DEATH_S))}"
    except subprocess.TimeoutExpired:
        stopped = psutil.Process(process.pid).status() == psutil.STATUS_STOPPED
        return "stalled: its process is stopped" if stopped else None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.communicate(timeout=_EXIT_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)

"""Runs between network namespaces that the tests create. Nothing leaves them."""

import contextlib
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

import rfduel
from rfduel.agents.wire.keys import read_key, write_keys
from tests.support import COMMAND, wait_for

CONDUCTOR, AGENT = "192.0.2.1", "192.0.2.2"


class Lab:
    """Two hosts on one cable."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self._names = {address: f"rfduel-{uuid.uuid4().hex[:8]}" for address in (CONDUCTOR, AGENT)}
        for name in self._names.values():
            self.ip("netns", "add", name)
            stack.callback(self.ip, "netns", "delete", name)
        here, there = self._names.values()
        self.ip("link", "add", "wire", "netns", here, "type", "veth", "peer", "wire", "netns", there)
        for address, name in self._names.items():
            self.ip("-n", name, "address", "add", f"{address}/30", "dev", "wire")
            self.ip("-n", name, "link", "set", "wire", "up")
        write_keys(folder / "keys")

    def ip(self, *words):
        subprocess.run(["ip", *words], check=True, timeout=30)

    def firewall(self, rule=""):
        """What happens to packets that reach either host."""
        for name in self._names.values():
            rules = (
                f"flush ruleset; table ip lab {{ chain in {{ type filter hook input priority 0; {rule} }}; }}"
            )
            self.ip("netns", "exec", name, "nft", rules)

    def start(self, address, *arguments):
        words = ["ip", "netns", "exec", self._names[address], *COMMAND, *map(str, arguments)]
        process = subprocess.Popen(
            words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def conduct(self, *arguments):
        return self.start(CONDUCTOR, "run", *arguments, "--listen", CONDUCTOR, "--out", "run")

    def join(self, role, *arguments):
        return self.start(AGENT, "agent", role, "--conductor", CONDUCTOR, *arguments)

    def played_bytes(self):
        with contextlib.suppress(FileNotFoundError):
            return (self.folder / "run" / "slots.journal").stat().st_size
        return 0


@pytest.fixture
def lab(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Lab(tmp_path, stack)


def ending(process):
    _, errors = process.communicate(timeout=200)
    assert "Traceback" not in errors
    return process.returncode, errors


@pytest.mark.needs("netns")
@pytest.mark.parametrize(
    ("game", "backend", "roles"),
    [
        ("hopping", "link", ["sensor", "jammer"]),
        ("hopping", "iq", ["estimator"]),
        pytest.param("secrecy", "link", ["alice", "eavesdropper2"], marks=pytest.mark.slow),
        pytest.param("secrecy", "iq", ["bob", "eavesdropper0"], marks=pytest.mark.slow),
    ],
)
def test_loss_a_partition_and_a_reset_leave_the_one_host_trace(lab, game, backend, roles):
    agents = [lab.join(roles[0])]  # before the conductor is there
    slots = 3000 if backend == "link" else 600
    conductor = lab.conduct(game, "--backend", backend, "--slots", slots, "--remote", ",".join(roles))
    assert roles[-1] in conductor.stderr.readline()
    agents += [lab.join(role) for role in roles[1:]]
    wait_for(lambda: lab.played_bytes() > 2000)
    for rule in ("numgen random mod 100 < 10 drop;", "drop;", "meta l4proto tcp reject with tcp reset;"):
        lab.firewall(rule)
        time.sleep(1.2)
    assert conductor.poll() is None
    lab.firewall()
    assert [ending(process)[0] for process in (conductor, *agents)] == [0] * (1 + len(roles))
    alone = rfduel.run(game, backend=backend, slots=slots, inline=True, out=lab.folder / "alone")
    assert rfduel.open_run(lab.folder / "run").slots.equals(alone.slots)


@pytest.mark.needs("netns")
def test_strangers_are_told_why_and_an_agent_that_loses_its_conductor_leaves(lab):
    write_keys(lab.folder / "other")
    forged = lab.folder / "forged.key"
    forged.touch(0o600)
    true, other = (read_key(lab.folder / folder, "agent") for folder in ("keys", "other"))
    forged.write_text(f"side = 'agent'\nsecret = '{other.secret}'\npeer = '{true.peer}'\n")
    conductor = lab.conduct("hopping", "--slots", "1e9", "--remote", "sensor")
    agent = lab.join("sensor", "--patience-s", 2)
    wait_for(lambda: lab.played_bytes() > 2000)
    strangers = {
        "not the conductor that this agent.key was made with": lab.join("sensor", "--keys", "other"),
        "does not know this agent.key": lab.join("sensor", "--keys", forged),
        "'sensor' is already taken": lab.join("sensor"),
    }
    for reason, stranger in strangers.items():
        status, errors = ending(stranger)
        assert (status, reason in errors) == (2, True), errors
    before = lab.played_bytes()
    wait_for(lambda: lab.played_bytes() > before)
    os.kill(conductor.pid, signal.SIGKILL)
    status, errors = ending(agent)
    assert (status, "lost the conductor" in errors) == (1, True), errors


@pytest.mark.slow
@pytest.mark.needs("netns")
def test_a_lasting_partition_ends_both_sides_and_keeps_the_slots(lab):
    conductor = lab.conduct("hopping", "--slots", "1e9", "--remote", "jammer", "--patience-s", 2)
    agent = lab.join("jammer", "--patience-s", 2)
    wait_for(lambda: lab.played_bytes() > 2000)
    lab.firewall("drop;")
    assert "jammer stalled" in ending(conductor)[1]
    assert "lost the conductor" in ending(agent)[1]
    assert rfduel.open_run(lab.folder / "run").summary["slots"] > 0


def test_keys_are_private_never_overwritten_and_refused_when_exposed(tmp_path):
    paths = write_keys(tmp_path / "keys")
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600, 0o600]
    with pytest.raises(rfduel.InputError, match="never overwritten"):
        write_keys(tmp_path / "keys")
    with pytest.raises(rfduel.InputError, match=r"needs agent\.key"):
        read_key(paths[0], "agent")
    paths[1].chmod(0o644)
    with pytest.raises(rfduel.InputError, match="chmod 600"):
        read_key(paths[1], "agent")


def test_there_is_no_network_without_keys(tmp_path):
    with pytest.raises(rfduel.InputError, match="rfduel keys"):
        rfduel.run(
            "hopping", remote=rfduel.Remote(["sensor"], tmp_path / "keys", "127.0.0.1"), out=tmp_path / "run"
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.needs("netns")
def test_an_agent_killed_while_waiting_frees_its_role_and_needs_no_plugin_of_the_others(lab):
    plugin = Path(__file__).parents[2] / "examples" / "own_policy.py"
    own = ["--plugin", plugin, "--set", "sensor.policy=sticky"]
    conductor = lab.conduct("hopping", *own, "--remote", "jammer,estimator")
    first = lab.join("jammer")
    while conductor.stderr.readline() != "Waiting for estimator\n":
        assert conductor.poll() is None
    first.kill()
    assert conductor.stderr.readline() == "Waiting for jammer, estimator\n"
    assert [ending(process)[0] for process in (lab.join("jammer"), lab.join("estimator"), conductor)] == [
        0,
        0,
        0,
    ]

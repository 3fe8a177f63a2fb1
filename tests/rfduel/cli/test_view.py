import os
import pty
import re
import signal
import subprocess
import sys

import pytest

import rfduel
from tests.rfduel.live.support import Client
from tests.support import COMMAND, command, strict_json


def read_until(stream, pattern):
    return next(found[0] for line in stream if (found := re.search(pattern, line)))


def test_a_script_gets_its_json_and_an_ending(tmp_path):
    done = command("run", "hopping", "--live", "--inline", "--json", "--out", tmp_path)
    assert (strict_json(done.stdout)["status"], strict_json(done.stdout)["slots"]) == ("complete", 500)
    assert re.fullmatch(r"Open http://127\.0\.0\.1:\d+/[\w-]{32}/\n", done.stderr)


def test_a_talk_plays_until_it_is_stopped_and_stays_for_playback(tmp_path):
    screen, terminal = pty.openpty()
    words = [*COMMAND, "run", "hopping", "--live", "--inline", "--out", tmp_path]
    with (
        subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal) as run,
        os.fdopen(screen) as text,
    ):
        os.close(terminal)
        try:
            client = Client(read_until(text, r"http://\S+"))
            assert client.frame()["controls"]["pace"] == 10
            client.send("pace", 5000)
            client.until(lambda frame: frame["slot"] > 500)
            client.send("stop")
            read_until(text, "plays the run back")
            assert client.frame(7)["slot"] == 7
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == 0
        finally:
            run.kill()
    assert rfduel.open_run(tmp_path).summary["status"] == "stopped"


def test_view_serves_a_folder_until_interrupted(tmp_path):
    rfduel.run("hopping", inline=True, slots=9, out=tmp_path)
    with subprocess.Popen([*COMMAND, "view", tmp_path], stderr=subprocess.PIPE, text=True) as view:
        try:
            assert Client(read_until(view.stderr, r"http://\S+")).frame()["rows"] == 9
            read_until(view.stderr, "plays the run back")
            view.send_signal(signal.SIGINT)
            assert view.wait(30) == 0
        finally:
            view.kill()


@pytest.mark.parametrize("library", ["tornado", "plotly"])
def test_without_the_extra_the_view_is_refused_with_the_step_to_take(monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(rfduel.InputError, match=re.escape("pip install -e '.[live]'")):
        rfduel.LiveView()

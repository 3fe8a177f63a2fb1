import os
import signal
import tempfile
from pathlib import Path

import pytest

import rfduel
from tests.support import alive, endless_run, strict_json, wait_for


@pytest.fixture
def own_tmp():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.mark.parametrize(
    ("victim", "number", "status", "state", "message"),
    [
        ("estimator", signal.SIGKILL, 1, "failed", "estimator died: killed by SIGKILL"),
        ("jammer", signal.SIGTERM, 1, "failed", "jammer died: killed by SIGTERM"),
        ("sensor", signal.SIGSTOP, 1, "failed", "sensor stalled"),
        ("conductor", signal.SIGINT, 130, "interrupted", "interrupted"),
        ("conductor", signal.SIGKILL, -9, "incomplete", ""),
    ],
)
def test_any_ending_keeps_the_slots_and_leaves_nothing(
    tmp_path, own_tmp, victim, number, status, state, message
):
    with endless_run(tmp_path, "hopping", env=os.environ | {"TMPDIR": str(own_tmp)}) as (conductor, agents):
        assert list(agents) == ["sensor", "estimator", "jammer"]
        os.kill(agents.get(victim, conductor.pid), number)
        _, errors = conductor.communicate(timeout=30)
    assert conductor.returncode == status
    assert message in errors
    assert "Traceback" not in errors
    wait_for(lambda: not any(map(alive, agents.values())), 10)
    assert not list(own_tmp.iterdir())
    run = rfduel.open_run(tmp_path)
    assert run.summary["status"] == state
    assert run["slot"].tolist() == list(range(1, run.summary["slots"] + 1)) != []
    if state == "incomplete":
        assert "This run is incomplete" in rfduel.write_report(tmp_path).read_text()


@pytest.mark.parametrize(("victim", "status"), [("sensor", "failed"), ("conductor", "interrupted")])
def test_json_is_printed_however_a_run_ends(tmp_path, victim, status):
    with endless_run(tmp_path, "hopping", "--json") as (run, roles):
        os.kill(roles.get(victim, run.pid), signal.SIGTERM)
        printed = strict_json(run.communicate(timeout=30)[0])
    assert printed["status"] == status
    assert printed == strict_json((tmp_path / "summary.json").read_text())

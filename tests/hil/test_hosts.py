"""A role on another host answers to that host's bench file and arming alone."""

import contextlib

import pytest

import rfduel
from rfduel.backends import Setup, open_backend
from rfduel.scenario import load_scenario
from tests.hil.benches import like, write_bench
from tests.rfduel.test_hosts import Lab, ending

JAMMER_ONLY = {"sensor": None, "estimator": None, "jammer": like("lime")}  # a Lime leaks as soon as it opens
CONDUCTORS = {"containment": "cabled", "center_hz": 915e6, "sample_rate": 2e6, "channel": "emulated"}


@pytest.mark.slow
@pytest.mark.needs("netns")
@pytest.mark.parametrize("armed", [False, True])
def test_an_armed_conductor_does_not_arm_a_remote_role(tmp_path, ether, armed):
    (tmp_path / "there").mkdir()
    here, there = write_bench(tmp_path, {"jammer": None}), write_bench(tmp_path / "there", JAMMER_ONLY)
    with contextlib.ExitStack() as stack:
        lab = Lab(tmp_path, stack)
        options = "--backend", "soapy", "--bench", here, "--arm", "--slots", 14, "--remote", "jammer"
        conductor = lab.conduct("hopping", *options)
        agent = lab.join("jammer", "--bench", there, *["--arm"] * armed)
        (status, errors), (agents_status, _) = ending(conductor), ending(agent)
    assert (status, agents_status) == ((0, 0) if armed else (2, 2)), errors
    assert ("jammer" in {radiation.radio for radiation in ether.radiated()}) == armed
    if armed:
        run = rfduel.open_run(tmp_path / "run")
        assert run.summary["interference"] == "transmitted"
        assert run["busy"].tolist() == run["jammed"].tolist()
    else:
        assert "--arm" in errors


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"containment": "open-air"}, "containment: is 'cabled', but the conductor's bench has 'open-air'"),
        ({"center_hz": 916e6}, "center_hz: is 915000000.0"),
        (None, "each host needs its own --bench"),
    ],
)
def test_hosts_must_agree_on_the_bench(tmp_path, changes, message):
    setup = Setup(
        scenario=load_scenario("hopping"),
        bench=changes and str(write_bench(tmp_path, JAMMER_ONLY)),
        armed=True,
        elsewhere=("sensor", "estimator"),
        conductors_session=CONDUCTORS | (changes or {}),
    )
    with pytest.raises(rfduel.InputError, match=message):
        open_backend("soapy").check(setup)

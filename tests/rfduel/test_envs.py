import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import rfduel
from rfduel.envs.zoo import DuelAECEnv, parallel_env
from tests.support import play

SHORT = {"overrides": {"slots": 30}}
SEATS = [("Hopping", "sensor"), ("Hopping", "jammer"), ("Secrecy", "alice"), ("Secrecy", "eavesdropper1")]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the checkers' advice on naming and spaces


@pytest.mark.parametrize("backend", ["link", "iq"])
@pytest.mark.parametrize(("game", "role"), SEATS)
def test_gymnasiums_own_check_passes(game, role, backend):
    check_env(gymnasium.make(f"rfduel/{game}-v0", role=role, backend=backend, **SHORT))


@pytest.mark.parametrize("backend", ["link", "iq"])
@pytest.mark.parametrize("game", ["hopping", "secrecy"])
def test_pettingzoos_own_checks_pass(game, backend):
    api_test(DuelAECEnv(game, backend=backend, **SHORT), num_cycles=40)
    seed_test(lambda: DuelAECEnv(game, backend=backend, **SHORT), num_cycles=40)


def test_pettingzoos_parallel_checks_pass():
    parallel_api_test(parallel_env(**SHORT), num_cycles=40)
    parallel_seed_test(lambda: parallel_env(**SHORT), num_cycles=40)


@pytest.mark.parametrize(("game", "role"), SEATS)
def test_a_vector_environment_equals_single_ones_and_restarts_itself(game, role):
    name, options = f"rfduel/{game}-v0", SHORT | {"role": role}
    ours, theirs = (gymnasium.make_vec(name, 3, mode, **options) for mode in ("vector_entry_point", "sync"))
    np.testing.assert_equal(ours.reset(seed=5), theirs.reset(seed=5))
    ours.action_space.seed(0)
    for _ in range(30):
        actions = ours.action_space.sample()
        np.testing.assert_equal(step := ours.step(actions), theirs.step(actions))
    assert step[3].all()
    observations, rewards, _, truncated, _ = ours.step(actions)
    assert observations in ours.observation_space
    assert not rewards.any()
    assert not truncated.any()


@pytest.mark.parametrize("inline", [True, False])
def test_the_moves_of_a_run_earn_the_rewards_of_that_run(inline):
    trace, _ = play("hopping", {"slots": 30, "seed": 4})
    with gymnasium.make("rfduel/Hopping-v0", inline=inline, **SHORT) as env:
        env.reset(seed=4)
        assert [env.step(channel)[1] for channel in trace["channel"][:, 0]] == trace["reward"][:, 0].tolist()
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)


def test_eavesdroppers_sense_alices_move_and_get_their_own_utility():
    env = DuelAECEnv("secrecy")
    env.reset(seed=0)
    env.step(3)
    for mode in (1, 0, 1):
        assert env.last()[0] == 3
        env.step(mode)
    assert list(env.rewards.values()) == pytest.approx(
        [2.515697584, -3.922923437, -5.049832984, -3.922923437]
    )


@pytest.mark.parametrize("action", [-1, 4, 1.5])
def test_an_illegal_action_is_refused(action):
    single, vector = gymnasium.make("rfduel/Hopping-v0"), gymnasium.make_vec("rfduel/Hopping-v0", 2)
    for env, given in ((single, action), (vector, [0, action])):
        env.reset()
        with pytest.raises(rfduel.InputError, match="0 to 3"):
            env.step(given)


@pytest.mark.parametrize(
    "backend",
    [
        pytest.param("soapy", marks=pytest.mark.needs("soapysdr")),
        pytest.param("gnuradio", marks=[pytest.mark.needs("gnuradio"), pytest.mark.slow]),
    ],
)
def test_an_episode_on_radios_earns_on_clear_channels_only(backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with gymnasium.make("rfduel/Hopping-v0", backend=backend) as env:
        env.reset(seed=1)
        assert [env.step(3)[1] > 0 for _ in range(7)] == [True, False, False, False, True, True, True]


@pytest.mark.needs("soapysdr")
def test_the_example_trains_in_the_environment_and_plays_on_the_virtual_bench(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "train_then_bench.py"
    printed = subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True, timeout=240)
    assert "channels [3 2 2 1 3 3 3]" in printed
    assert "regret 0%" in printed


def test_a_scenario_of_the_other_game_is_refused():
    with pytest.raises(rfduel.InputError, match="make rfduel/Hopping-v0"):
        gymnasium.make("rfduel/Secrecy-v0", scenario="hopping")

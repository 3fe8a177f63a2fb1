import importlib.util
import sys

import numpy as np
import pytest

from rfduel.agents.hopping.catalogue import SENSOR_POLICIES
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, UNKNOWN, SensorBrief
from rfduel.agents.hopping.settings import SensorSettings
from rfduel.core.streams import stream_keys
from tests.support import play

LEARNERS = ["ucb", "discounted-ucb", "sliding-ucb", "thompson", "exp3", "q-learning", "factored"]
CHANNELS, SCALE = 4, 50.0


def learner(name, runs=1, period=1, **settings):
    keys = stream_keys(np.arange(runs), "test")
    return SENSOR_POLICIES[name](SensorBrief(keys, CHANNELS, SensorSettings(**settings), period, SCALE))


def teach(policy, slot, channel, reward, outcome=ACKNOWLEDGED):
    runs = len(policy.probabilities)
    policy.learn(slot, np.full(runs, channel), np.full(runs, outcome), np.full(runs, float(reward)))


@pytest.fixture
def smpybandits(monkeypatch):
    """Imports one policy's module alone: the whole package needs an older scipy."""
    package = importlib.util.find_spec("SMPyBandits")
    assert package, "SMPyBandits is not installed; `make test` installs it"
    folder = f"{package.submodule_search_locations[0]}/Policies"
    monkeypatch.syspath_prepend(folder)
    yield importlib.import_module
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(folder):
            del sys.modules[name]


def in_step(ours, peer, slots=300):
    """Gives both our choices and the same rewards. Yields before each, once every channel was tried."""
    random = np.random.default_rng(0)
    peer.startGame()
    for slot in range(1, slots + 1):
        channel = int(ours.choose(slot)[0])
        if slot > CHANNELS:
            yield
        reward = random.uniform(0, (channel + 1) / CHANNELS)
        teach(ours, slot, channel, reward * SCALE)
        peer.getReward(channel, reward)


@pytest.mark.parametrize(
    ("name", "module", "kind", "options"),
    [
        ("ucb", "UCBalpha", "UCBalpha", {"alpha": 0.6}),
        ("sliding-ucb", "SlidingWindowUCB", "SWUCB", {"alpha": 0.3, "tau": 25}),
    ],
)
def test_upper_bounds_equal_those_of_smpybandits(smpybandits, name, module, kind, options):
    ours, peer = (
        learner(name, exploration=0.3, memory=25),
        getattr(smpybandits(module), kind)(CHANNELS, **options),
    )
    for _ in in_step(ours, peer):
        np.testing.assert_allclose(ours.scores[0], [peer.computeIndex(arm) for arm in range(CHANNELS)])


def test_exp3_probabilities_equal_those_of_smpybandits(smpybandits):
    ours, peer = (
        learner("exp3", exploration=0.1),
        smpybandits("Exp3").Exp3(CHANNELS, gamma=0.1, unbiased=True),
    )
    for _ in in_step(ours, peer):
        np.testing.assert_allclose(ours.probabilities[0], peer.trusts)


def test_discounted_ucb_has_the_index_of_smpybandits_on_the_sums_of_garivier_and_moulines(smpybandits):
    """SMPyBandits rounds its discounted counts down to whole numbers, so the sums come from the paper."""
    ours = learner("discounted-ucb", exploration=0.3, memory=50)
    peer = smpybandits("DiscountedUCB").DiscountedUCB(CHANNELS, alpha=0.6, gamma=0.98)
    random = np.random.default_rng(0)
    channels, rewards = random.integers(CHANNELS, size=200), random.random(200)
    for slot, (channel, reward) in enumerate(zip(channels, rewards, strict=True), 1):
        teach(ours, slot, channel, reward * SCALE)
    weights = 0.98 ** np.arange(200)[::-1]
    peer.t, peer.discounted_pulls = 200, np.bincount(channels, weights)
    peer.discounted_rewards = np.bincount(channels, weights * rewards)
    ours.choose(201)
    np.testing.assert_allclose(ours.scores[0], [peer.computeIndex(arm) for arm in range(CHANNELS)])


def test_thompson_draws_from_the_normal_posterior():
    ours = learner("thompson", runs=20_000, exploration=0.16)
    for slot, (channel, reward) in enumerate([(0, 10), (1, 20), (2, 30), *[(3, 40)] * 4], 1):
        teach(ours, slot, channel, reward)
    ours.choose(8)
    np.testing.assert_allclose(ours.scores.mean(axis=0), [0.2, 0.4, 0.6, 0.8], atol=0.01)
    np.testing.assert_allclose(ours.scores.std(axis=0), [0.4, 0.4, 0.4, 0.2], rtol=0.02)


def test_q_learning_steps_towards_the_reward_and_explores_with_epsilon():
    ours = learner("q-learning", runs=5000, exploration=0.2, memory=4)
    for channel in range(3):
        teach(ours, 1, channel, 0, BUSY)
    shares = np.bincount(ours.choose(2)) / 5000
    assert ours.scores[0].tolist() == [0.75, 0.75, 0.75, 1.0]
    np.testing.assert_allclose(ours.probabilities[0], [0.05, 0.05, 0.05, 0.85])
    np.testing.assert_allclose(shares, ours.probabilities[0], atol=0.015)


@pytest.mark.parametrize("name", LEARNERS)
def test_nothing_is_learned_from_an_unknown_slot(name):
    taught, fresh = learner(name), learner(name)
    teach(taught, 1, taught.choose(1)[0], 0, UNKNOWN)
    assert taught.choose(2) == fresh.choose(2)
    assert (taught.probabilities == fresh.probabilities).all()


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learns_the_papers_game_and_plays_alike_alone_and_in_a_batch(name):
    overrides = {"sensor.policy": name, "slots": 1000}
    batch, metrics = play("hopping", overrides, 10)
    alone, _ = play("hopping", overrides | {"seed": 10, "slots": 200})
    assert metrics["regret"].mean() < (0.35 if name == "exp3" else 0.06)  # random: 0.5
    assert (batch["channel"][:200, 9] == alone["channel"][:, 0]).all()
    np.testing.assert_allclose(batch["channel_probability"].sum(axis=2), 1)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rfduel
from rfduel.agents.hopping.adaptive.policy import Adaptive
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, UNKNOWN, SensorBrief
from rfduel.agents.hopping.settings import SensorSettings
from rfduel.core.streams import stream_keys
from rfduel.scenario import load_scenario
from tests.support import play

RUNS = 12
GAME = {
    "game": "hopping",
    "slots": 1000,
    "channels": {"mean": [0.6] * 8, "spread": 0.4, "std": 0.1},
    "jammer": {"period": 11},
}


def adaptive(channels, hint=None, runs=RUNS):
    return Adaptive(
        SensorBrief(stream_keys(np.arange(runs), "test"), channels, SensorSettings(period=hint), 1)
    )


def drawn_pattern(period, channels, seed=0):
    pattern = np.random.default_rng(seed).random((period, RUNS, channels)) < 0.4
    pattern[..., 0] = False  # the worst channel
    return pattern


def regrets(policy, pattern, slots, means=None):
    """Plays the policy alone, and returns the share of the best reward that it missed in each slot."""
    means = np.linspace(0.2, 1, pattern.shape[2]) if means is None else means
    random, missed = np.random.default_rng(1), []
    for slot in slots:
        jammed, channel = pattern[slot % len(pattern)], policy.choose(slot)
        busy = jammed[np.arange(RUNS), channel]
        reward = means[channel] + 0.05 * np.ptp(means) * random.normal(size=RUNS)
        policy.learn(slot, channel, np.where(busy, BUSY, ACKNOWLEDGED), reward * ~busy)
        worth = means if means.min() > 0 else np.linspace(0.2, 1, len(means))  # a share needs a zero
        missed.append(1 - (worth[channel] * ~busy).sum() / (worth * ~jammed).max(axis=1).sum())
    return np.array(missed)


def test_it_is_the_default_and_the_built_in_scenario_keeps_pol():
    assert load_scenario(GAME).sensor.policy == "adaptive"
    assert load_scenario("hopping").sensor.policy == "pol"


@pytest.mark.parametrize("hint", [None, 1, 13, 12, 26, 1000])
def test_it_finds_and_reports_the_period_whatever_the_hint(hint):
    policy = adaptive(8, hint)
    assert policy.findings() == {"period": None}
    missed = regrets(policy, drawn_pattern(13, 8), range(1, 601))
    assert missed[200:].mean() < 0.02
    assert (policy.periods == 13).all()
    assert policy.findings() == {"period": 13}


@pytest.mark.parametrize(("period", "channels", "hint"), [(256, 64, None), (101, 3, None), (300, 4, 300)])
def test_long_periods_and_many_channels(period, channels, hint):
    policy = adaptive(channels, hint)
    missed = regrets(policy, drawn_pattern(period, channels), range(1, 4001))
    assert (policy.periods == period).all()
    assert missed[3000:].mean() < 0.06  # 0.4 without the period


@pytest.mark.parametrize("hint", [None, 4096])
def test_it_reports_no_period_where_there_is_none(hint):
    policy = adaptive(8, hint)
    regrets(policy, drawn_pattern(1500, 8), range(1, 1500))
    assert not policy.periods.any()


def test_it_takes_over_late_and_through_skipped_slots():
    slots = 10**11 + np.cumsum(np.random.default_rng(2).integers(1, 4, 900))
    slots[600:] += 10**6
    policy = adaptive(8)
    missed = regrets(policy, drawn_pattern(13, 8), slots.tolist())
    assert (policy.periods == 13).all()
    assert missed[300:].mean() < 0.02


def test_it_learns_nothing_from_unknown_slots():
    pattern, skipping, deaf = drawn_pattern(5, 6), adaptive(6), adaptive(6)
    for policy in (skipping, deaf):
        regrets(policy, pattern, range(1, 30))
    for slot in range(30, 400):
        deaf.learn(slot, deaf.choose(slot), np.full(RUNS, UNKNOWN), np.zeros(RUNS))
    assert (regrets(skipping, pattern, range(400, 700)) == regrets(deaf, pattern, range(400, 700))).all()


def test_it_notices_a_jammer_that_leaves_and_comes_back():
    policy, pattern = adaptive(6), drawn_pattern(7, 6)
    regrets(policy, pattern, range(1, 300))
    assert regrets(policy, np.zeros_like(pattern), range(300, 3000))[-500:].mean() < 0.02
    assert regrets(policy, pattern, range(3000, 3500))[200:].mean() < 0.02


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e90, 0), (1, -5), (1e6, -0.5e6), (1, 1000)])
def test_rewards_may_have_any_scale_and_sign(scale, offset):
    missed = regrets(adaptive(5), drawn_pattern(7, 5), range(1, 601), scale * np.linspace(0.2, 1, 5) + offset)
    assert missed[200:].mean() < 0.02


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(1, 5),
    st.none() | st.integers(1, 9),
    st.lists(st.tuples(st.integers(1, 3000), st.integers(0, 3), st.floats()), max_size=60),
)
def test_any_history_leaves_a_valid_choice(channels, hint, history):
    policy, slot = adaptive(channels, hint, runs=1), 0
    for gap, outcome, reward in history * 3:
        slot += gap
        channel = policy.choose(slot)
        assert policy.probabilities.sum() == pytest.approx(1)
        assert policy.probabilities[0, channel[0]] > 0
        policy.learn(
            slot, channel, np.array([outcome]), np.array([reward if outcome == ACKNOWLEDGED else 0.0])
        )


@pytest.mark.parametrize(
    ("overrides", "share_of_pols"),
    [
        ({"impairments.false_alarm": 0.05}, 0.25),
        ({"jammer.hidden": True}, 0.25),
        ({"jammer.change_every": 500, "jammer.later_period": 6}, 0.25),
        ({"jammer.drift_ppm": -5000}, 0.35),
        ({"channels.change_every": 500}, 0.45),
        ({"jammer.kind": "markov"}, 0.45),
        ({"jammer.kind": "follower"}, 0.2),
        ({"jammer.kind": "learner"}, 0.5),
    ],
)
def test_it_survives_what_breaks_pol(overrides, share_of_pols):
    ours, pols = (
        play(GAME, overrides | {"sensor.policy": name}, RUNS)[1]["regret"].mean()
        for name in ("adaptive", "pol")
    )
    assert ours < share_of_pols * pols


def test_a_run_is_the_same_alone_and_in_a_batch():
    overrides = {"impairments.false_alarm": 0.02, "jammer.drift_ppm": 5000, "jammer.change_every": 600}
    batch, _ = play(GAME, overrides, 3)
    alone, _ = play(GAME, overrides | {"seed": 3})
    for field in ("channel", "channel_probability", "reward"):
        assert (batch[field][:, 2] == alone[field][:, 0]).all()


@pytest.mark.slow
def test_on_the_virtual_bench_it_has_a_quarter_of_pols_regret_with_real_false_alarms(tmp_path):
    bench = tmp_path / "bench.toml"
    radios = (
        f'radios.{role}.device = "driver=rfduel,like=uhd"' for role in ("sensor", "estimator", "jammer")
    )
    limits = 'containment = "cabled"\nband_hz = [902e6, 928e6]\ncenter_hz = 915e6\nsample_rate = 2e6'
    bench.write_text("\n".join([limits, "attenuation_db = 40", *radios]))
    ours, pols = (
        rfduel.run(
            "hopping",
            {"sensor.policy": name, "signal.false_alarm": 0.01, "signal.margin_db": 0, "slots": 3000},
            backend="soapy",
            bench=bench,
            arm=True,
            inline=True,
            out=tmp_path / name,
        ).summary["metrics"]["regret"]
        for name in ("adaptive", "pol")
    )
    assert ours < pols / 4


def test_one_rich_channel_does_not_lure_it_into_long_outages():
    lopsided = {"channels.mean": [0.1, 0.2, 0.3, 4], "jammer": {"kind": "learner"}, "slots": 1000}
    ours, random = (
        play("hopping", lopsided | {"sensor.policy": name}, 20)[1] for name in ("adaptive", "random")
    )
    assert not ours["diverged"].any()
    assert np.median(ours["estimation_error"]) < np.median(random["estimation_error"])

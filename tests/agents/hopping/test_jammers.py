import numpy as np
import pytest

from rfduel.agents.hopping.catalogue import JAMMER_POLICIES
from rfduel.agents.hopping.policy import JammerBrief
from rfduel.agents.hopping.settings import JammerSettings
from rfduel.core.errors import InputError
from rfduel.core.streams import stream_keys
from rfduel.scenario import load_scenario
from tests.support import play

DRAWN = {"game": "hopping", "slots": 60, "channels": {"mean": [1, 2, 3, 4, 5], "std": 0.2}, "jammer": {}}
ADVERSARIES = {
    **{kind: {"jammer.kind": kind} for kind in ("sweep", "iid", "markov", "follower", "learner")},
    "hidden": {"jammer.hidden": True},
    "changing": {
        "jammer.share": [0.2, 0.6],
        "jammer.change_every": 20,
        "jammer.later_period": 3,
        "jammer.drift_ppm": 50_000,
        "channels.spread": 0.5,
        "channels.change_every": 25,
    },
}


def jammer(runs=1, channels=5, **settings):
    settings = JammerSettings(**settings)
    return JAMMER_POLICIES[settings.kind](
        JammerBrief(stream_keys(np.arange(runs), "test"), channels, settings)
    )


def masks(policy, slots):
    return np.array([policy.choose(slot).copy() for slot in slots])


def test_a_drawn_pattern_repeats_has_its_share_and_leaves_a_channel_clear():
    jammed = masks(jammer(300, 16, period=9, share=0.3), range(1, 19))
    assert (jammed[:9] == jammed[9:]).all()
    assert jammed.mean() == pytest.approx(0.3, abs=0.01)
    assert len(np.unique(jammed.swapaxes(0, 1).reshape(300, -1), axis=0)) == 300
    assert (masks(jammer(50, share=1.0), range(1, 8)).sum(axis=2) == 4).all()


def test_each_run_draws_its_share_from_the_range():
    shares = masks(jammer(200, 64, period=64, share=[0.2, 0.6]), range(1, 65)).mean(axis=(0, 2))
    np.testing.assert_allclose(np.percentile(shares, [0, 50, 100]), [0.2, 0.4, 0.6], atol=0.04)


def test_a_given_pattern_changes_to_a_drawn_one_of_the_later_period():
    pattern = np.eye(5, dtype=bool)
    jammed = masks(jammer(pattern=pattern.tolist(), change_every=10, later_period=3), range(1, 31))[:, 0]
    assert (jammed[:10] == np.tile(pattern, (2, 1))).all()
    assert (jammed[10:17] == jammed[13:20]).all()
    assert (jammed[12:18] != jammed[21:27]).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_drift_slips_one_phase_in_a_million_over_ppm_slots(sign):
    slots = np.arange(1, 2001)
    policy = jammer(pattern=np.eye(5, dtype=bool).tolist(), drift_ppm=sign * 2000.0)
    slipped = sign * (masks(policy, slots.tolist())[:, 0].argmax(axis=1) - (slots - 1)) % 5
    assert slipped[[0, 240, 260, 740, 760, 1999]].tolist() == [0, 0, 1, 1, 2, 4]


def test_a_sweep_moves_its_block_up_and_wraps():
    jammed = masks(jammer(kind="sweep", share=0.4, dwell_slots=2), range(1, 12, 2))[:, 0]
    assert [np.flatnonzero(row).tolist() for row in jammed] == [
        [0, 1],
        [1, 2],
        [2, 3],
        [3, 4],
        [0, 4],
        [0, 1],
    ]


@pytest.mark.parametrize("step", [1, 4])
def test_markov_bursts_have_their_share_and_length_even_when_slots_are_skipped(step):
    jammed = masks(jammer(400, kind="markov", share=0.25, burst_slots=10.0), range(1, 300 * step, step))
    assert jammed.mean() == pytest.approx(0.25, abs=0.01)
    staying = 0.25 + 0.75 * (1 - 0.1 / 0.75) ** step
    assert jammed[1:][jammed[:-1]].mean() == pytest.approx(staying, abs=0.005)


def test_iid_jamming_has_no_memory_and_a_duty_for_each_channel():
    jammed = masks(jammer(200, kind="iid", share=0.3), range(1, 1001))
    duty = jammed.mean(axis=0)
    np.testing.assert_allclose(np.percentile(duty, [10, 50, 90]), [0.06, 0.3, 0.54], atol=0.025)
    assert abs(((jammed[1:] - duty) * (jammed[:-1] - duty)).mean()) < 0.001


def test_a_follower_jams_where_packets_were_sent_within_its_memory():
    trace, _ = play(
        DRAWN, {"jammer.kind": "follower", "jammer.memory_slots": 3, "sensor.policy": "random"}, 4
    )
    sent = np.eye(5, dtype=bool)[trace["channel"]] & ~trace["busy"][..., None]
    for slot, jammed in enumerate(trace["interference"]):
        assert (jammed == sent[max(slot - 3, 0) : slot].any(axis=0)).all()


def test_the_learner_jams_the_next_hop_of_a_habit():
    learner, habit = jammer(kind="learner", share=0.2), [3, 0, 4]
    assert not learner.choose(1).any()
    for slot in range(1, 13):
        assert slot < 5 or np.flatnonzero(learner.choose(slot)).tolist() == [habit[slot % 3]]
        learner.learn(slot, np.array([habit[slot % 3]]))


def test_means_are_drawn_within_the_spread_and_shuffled_at_each_change():
    overrides = {
        "channels.spread": 0.3,
        "channels.change_every": 30,
        "jammer.share": 0,
        "sensor.policy": "genie",
    }
    trace, _ = play(DRAWN, overrides, 200)
    best = trace["genie_reward"]
    assert (best[0] == best[29]).all()
    assert (best[30] != best[29]).all()
    np.testing.assert_allclose([best.min(), best.max()], [4.7, 5.3], atol=0.02)
    assert set(trace["channel"][29]) == {4}
    assert set(trace["channel"][30]) == set(range(5))


@pytest.mark.parametrize("name", ADVERSARIES)
def test_a_run_meets_the_same_adversary_alone_in_a_batch_and_on_samples(name):
    overrides = ADVERSARIES[name] | {"sensor.policy": "random"}
    batch, _ = play(DRAWN, overrides, 3)
    alone, _ = play(DRAWN, overrides | {"seed": 3})
    sampled, _ = play(DRAWN, overrides | {"seed": 3}, backend="iq")
    assert alone["jammed"].any()
    assert alone["busy"].any() == (name != "hidden")
    for field in ("interference", "busy", "delivered", "genie_reward"):
        assert (batch[field][:, 2] == alone[field][:, 0]).all()
        assert (sampled[field] == alone[field]).all()
    np.testing.assert_allclose(sampled["reward"], alone["reward"], atol=0.6)


def test_a_range_of_shares_must_rise():
    with pytest.raises(InputError, match=r"jammer\.share: a range is \[lowest, highest\]"):
        load_scenario("hopping", {"jammer.share": [0.6, 0.2]})


def test_a_sweep_may_not_outlast_the_longest_period():
    sweep = {"jammer.kind": "sweep", "jammer.dwell_slots": 1024}
    load_scenario("hopping", sweep)
    with pytest.raises(InputError, match=r"jammer\.dwell_slots: must be at most 1,024 with 4 channels"):
        load_scenario("hopping", sweep | {"jammer.dwell_slots": 1025})

import numpy as np
import pytest

import rfduel
from rfduel.agents.game import MAX_SEED
from rfduel.core.errors import InputError
from rfduel.scenario import load_scenario
from rfduel.tournaments.family import CONDITIONS, shapes
from rfduel.tournaments.play import tournament
from tests.support import command, play, strict_json

SHORT = {"slots": 100}
TEXTBOOK = ["ucb", "discounted-ucb", "sliding-ucb", "thompson", "exp3", "q-learning"]


def test_the_family_covers_its_ranges():
    channels, period, other_period, scale, noise = np.array([shapes(seed) for seed in range(50)]).T
    assert set(channels.flat) == set(range(4, 17))
    assert set(period.flat) == set(other_period.flat) == set(range(3, 32))
    assert (period != other_period).all()
    np.testing.assert_allclose([np.log10(scale).min(), np.log10(scale).max()], [-2, 6], atol=0.1)
    np.testing.assert_allclose([noise.min(), noise.max()], [0.05, 0.25], atol=0.002)


def test_every_condition_is_a_game_of_its_own():
    shape = shapes(1)[0]
    assert len({repr(load_scenario(shape.tables(), make(shape))) for make in CONDITIONS.values()}) == len(
        CONDITIONS
    )


def test_an_instance_can_be_played_again_alone():
    result = tournament(["POL"], ["markov"], SHORT, runs=20, seed=5, workers=1)
    assert result.runs == 26
    shape = shapes(5)[3]
    _, metrics = play(
        shape.tables(), CONDITIONS["markov"](shape) | SHORT | {"sensor.policy": "pol", "seed": 12}
    )
    assert result.columns["markov", "pol"]["regret"][7] == metrics["regret"][0]


def test_a_policy_may_be_a_class_and_a_name_may_stand_alone():
    class FirstChannel(rfduel.SensorPolicy):
        def choose(self, slot):
            return 0

    result = tournament([FirstChannel, "pol,"], "markov", SHORT, runs=13, workers=1)
    assert list(result.columns) == [("markov", "firstchannel"), ("markov", "pol")]


def test_baselines_are_told_the_cycle_that_escapes_a_follower():
    told, untold = (
        tournament("ucb", "follower-8", {"slots": 1000} | more, runs=13, workers=1)
        .estimate("follower-8", "ucb")
        .mean
        for more in ({}, {"sensor.period": 12})
    )
    assert told < untold / 2


def test_overrides_outrank_the_tuning():
    tuned, bold = (
        tournament(["ucb"], ["iid"], SHORT | more, runs=13, workers=1).estimate("iid", "ucb").mean
        for more in ({}, {"sensor.exploration": 100})
    )
    assert tuned < bold


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policies": ["adaptiv"]}, "did you mean 'adaptive'"),
        ({"conditions": ["markof"]}, "did you mean 'markov'"),
        ({"runs": 0}, "runs must be a whole number from 1"),
        ({"seed": -1}, "seed must be a whole number from 0"),
        ({"seed": MAX_SEED}, "seed must be a whole number from 0"),
        ({"overrides": {"Sensor.Policy": "pol"}}, "use --seed and --policy"),
        ({"overrides": {"seed": 2}}, "use --seed and --policy"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tournament(**options)


def test_the_command_prints_a_table_or_json():
    words = [
        "tournament",
        "--policy",
        "genie,random",
        "--against",
        "sweep",
        "--runs",
        13,
        "--set",
        "slots=50",
    ]
    *_, heading, row = command(*words).stdout.splitlines()
    genie, random = strict_json(command(*words, "--json").stdout)
    assert heading.split() == ["against", "genie", "random"]
    assert row.split()[:4] == ["sweep", "0.00", "±0.00*", f"{100 * random['metrics']['regret']['mean']:.2f}"]
    assert (genie["condition"], genie["policy"], genie["runs"]) == ("sweep", "genie", 13)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "of_pols", "of_best_textbooks"),
    [
        *[(name, 0.10, 0.50) for name in ("false-alarms-1", "false-alarms-5", "sweep", "hidden")],
        *[(name, 0.25, 0.40) for name in ("clean", "pattern-switch", "means-change", "all-faults")],
        ("feedback-loss", 0.45, 0.35),
        *[(name, 0.10, 0.20) for name in ("wrong-period", "period-change", "follower")],
        ("follower-8", 0.10, 0.60),  # told the cycle that escapes it, the textbook learners come close
        *[(name, 0.45, 0.50) for name in ("drift-200", "drift-2000")],
        ("markov", 0.35, 0.70),
        ("iid", 0.55, 1.10),
    ],
)
def test_adaptive_keeps_its_share_of_the_rivals_regret(condition, of_pols, of_best_textbooks):
    result = tournament(["adaptive", "pol", *TEXTBOOK], [condition])
    ours, pols, *textbooks = (result.estimate(condition, name).mean for name in result.policies)
    assert ours <= of_pols * pols
    assert ours <= of_best_textbooks * min(textbooks)


@pytest.mark.slow
def test_given_the_period_adaptive_keeps_up_with_the_factored_rival():
    result = tournament(["adaptive", "factored"], ["period-given"])
    ours, rivals = (result.estimate("period-given", name).mean for name in result.policies)
    assert ours <= 1.1 * rivals

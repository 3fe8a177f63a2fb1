import numpy as np
import pytest

from rfduel.core.errors import InputError
from rfduel.scenario import load_scenario
from rfduel.tournaments.family import CONDITIONS, shapes
from rfduel.tournaments.play import tournament
from tests.support import command, play, strict_json

SHORT = {"slots": 100}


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
        ({"runs": 0}, "runs must be from 1"),
        ({"seed": -1}, "seed must be at least 0"),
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

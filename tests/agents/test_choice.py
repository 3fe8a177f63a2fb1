import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from rfduel.agents.choice import choose_boltzmann
from rfduel.core.streams import stream_keys


def choose(values, barred, temperature, runs):
    probabilities, choice = np.zeros((runs, len(values))), np.zeros(runs, dtype=np.int64)
    keys = stream_keys(np.arange(runs), "test")
    choose_boltzmann(
        np.tile(values, (runs, 1)), np.tile(barred, (runs, 1)), temperature, keys, 1, probabilities, choice
    )
    return probabilities, choice


def test_choices_follow_the_softmax_of_what_is_not_barred():
    probabilities, choice = choose([1.0, 9.0, 2.0, 0.5], [False, True, False, False], 0.8, 20_000)
    expected = special.softmax(np.array([1.0, 2.0, 0.5]) / 0.8)
    np.testing.assert_allclose(probabilities[0], np.insert(expected, 1, 0), rtol=1e-12)
    assert stats.chisquare(np.bincount(choice)[[0, 2, 3]], 20_000 * expected).pvalue > 1e-3


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-1e100, 1e100), st.booleans()), max_size=20), st.floats(0, 1e100))
def test_probabilities_sum_to_one_at_any_scale_and_temperature(actions, temperature):
    values, barred = zip(*actions, (0.0, False), strict=True)
    probabilities, choice = choose(values, barred, temperature, 20)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert not np.array(barred)[choice].any()

import numpy as np
from scipy import stats

from rfduel.core.streams import normal, stream_keys, uniform

KEYS = stream_keys(np.arange(300), "test")


def draws(function):
    return np.array([[function(key, slot, 0) for slot in range(1000)] for key in KEYS])


def test_uniform_draws_are_uniform_and_uncorrelated_across_slots_and_seeds():
    values = draws(uniform)
    assert stats.kstest(values.ravel(), "uniform").pvalue > 1e-3
    limit = 4 / np.sqrt(values.size)
    assert abs(np.corrcoef(values[1:].ravel(), values[:-1].ravel())[0, 1]) < limit
    assert abs(np.corrcoef(values[:, 1:].ravel(), values[:, :-1].ravel())[0, 1]) < limit


def test_normal_draws_are_normal_into_the_tail():
    values = draws(normal).ravel()
    assert stats.kstest(values, "norm").pvalue > 1e-3
    for edge in (2, 3, 3.7):
        assert (
            stats.binomtest(int((abs(values) > edge).sum()), values.size, 2 * stats.norm.sf(edge)).pvalue
            > 1e-3
        )


def test_a_key_depends_on_its_seed_and_name_alone():
    assert stream_keys(np.array([7]), "test")[0] == KEYS[7]
    assert len({*KEYS, *stream_keys(np.arange(300), "other")}) == 600

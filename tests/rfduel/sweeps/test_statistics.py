import numpy as np
import pytest
from scipy import stats

from rfduel.sweeps.statistics import paired_difference, summarise
from rfduel.sweeps.watchers import Settling

VALUES = np.random.default_rng(1).lognormal(size=(2, 100))


def test_intervals_agree_with_scipy():
    values, others = VALUES
    assert summarise(values).ci95 == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert summarise(values).median_ci95 == pytest.approx(stats.quantile_test(values).confidence_interval())
    paired = stats.ttest_rel(values, others).confidence_interval()
    assert paired_difference(values, others).ci95 == pytest.approx(paired)
    wilson = stats.binomtest(int((values > 1).sum()), 100).proportion_ci(method="wilson")
    assert summarise(values > 1).ci95 == pytest.approx(wilson)


def test_settling_is_the_first_slot_from_which_every_stretch_is_nine_tenths_on_target():
    on_target = np.random.default_rng(2).random((200, 50)) < np.linspace(0.6, 1, 200)[:, None]
    settling = Settling(50)
    for slot, row in enumerate(on_target, 1):
        settling.add_slot(slot, row)
    for since, run in zip(settling.since, on_target.T, strict=True):
        holds = [(10 * run[first:].cumsum() >= 9 * np.arange(1, 201 - first)).all() for first in range(201)]
        assert since == holds.index(True) + 1

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfduel.core.errors import InputError
from rfduel.radio.plan import ChannelPlan, least_sample_rate


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 10, 64, 1024])
def test_channels_clear_dc_the_edges_and_every_image(channels):
    plan = ChannelPlan(channels, 20e6)
    offsets, width = plan.offsets_hz, plan.bandwidth_hz
    assert len(offsets) == channels
    assert (np.diff(offsets) > 2 * width).all()
    assert abs(offsets).min() > width
    assert abs(offsets).max() + width / 2 <= 0.4 * plan.sample_rate
    assert abs(offsets[:, None] + offsets).min() > width


def test_the_built_in_game_fits_two_radios_each_20_ppm_off():
    plan = ChannelPlan(4, 2e6, carrier_offset_hz=2 * 20e-6 * 915e6)
    assert plan.signal_bandwidth_hz > 60e3


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 200), st.floats(0, 2e5))
def test_the_least_sample_rate_fits_and_a_lower_one_is_refused_by_name(channels, offset_hz):
    rate = least_sample_rate(channels, offset_hz)
    plan = ChannelPlan(channels, rate, offset_hz)
    assert plan.signal_bandwidth_hz >= 0.333 * plan.channel_rate
    if rate > 2e6:
        with pytest.raises(InputError, match=f"of {rate / 1e6:g} MS/s would do"):
            ChannelPlan(channels, rate - 1e6, offset_hz)


@pytest.mark.parametrize("arguments", [(0,), (1025,), (4, 0), (4, np.nan), (4, 2e6, -1), (4, 2e6, np.nan)])
def test_nonsense_is_refused(arguments):
    with pytest.raises(InputError):
        ChannelPlan(*arguments)

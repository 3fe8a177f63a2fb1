import numpy as np
import pytest

import rfduel

PATTERN = np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0]], bool)
SLOT_SAMPLES = 10_000


@pytest.fixture
def overrides(tmp_path):
    """Twenty slots of a raw capture at 1 MS/s, with a tone in each busy quarter of the band."""
    busy = np.tile(PATTERN, (4, 1)).repeat(SLOT_SAMPLES, axis=0)
    tones = np.exp(2j * np.pi * np.outer(np.arange(len(busy)), [-0.375, -0.125, 0.125, 0.375]))
    noise = np.random.default_rng(1).standard_normal(2 * len(busy)).view(complex)
    (0.1 * (busy * tones).sum(axis=1) + 0.01 * noise).astype(np.complex64).tofile(tmp_path / "lab.cf32")
    return {"jammer": {"kind": "recording", "recording": str(tmp_path / "lab.cf32"), "recording_rate": 1e6}}


@pytest.mark.parametrize("backend", ["link", "iq"])
def test_the_jammer_is_busy_when_the_recording_was_and_pol_learns_it(overrides, backend, tmp_path):
    overrides |= {"sensor.period": 5, "slots": 100}
    run = rfduel.run("hopping", overrides, backend=backend, inline=True, out=tmp_path / "run")
    assert np.array_equal(run["jammed"], PATTERN[np.arange(100) % 5, run["channel"]])
    assert np.array_equal(run["busy"], run["jammed"])
    assert 0 < run["jammed"].sum() <= PATTERN.sum()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"recording": None}, "missing"),
        ({"recording": "absent.cf32"}, "does not exist"),
        ({"recording_rate": None}, "recording_rate = 2e6"),
        ({"slot_s": 1}, "slot_s from 0.000256 to 0.2 s"),
        ({"slot_s": 1e-5}, "slot_s from"),
    ],
)
def test_a_recording_that_cannot_be_played_is_refused(overrides, change, cause):
    with pytest.raises(rfduel.InputError, match=f"jammer.recording: .*{cause}"):
        rfduel.load_scenario("hopping", {"jammer": overrides["jammer"] | change})

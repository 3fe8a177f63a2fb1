import itertools
import math

import msgspec
import numpy as np
import pytest

import rfduel
from rfduel.backends import Setup
from rfduel.match import inline_match
from rfduel.scenario import load_scenario

CHEAP_RADIOS = {"ether.clock_ppm": 20, "ether.dc_db": 30, "ether.image_db": -30, "ether.adc_bits": 8}


def match_of(name, overrides=None, seeds=(1,), backend="iq"):
    return inline_match(Setup(scenario=load_scenario(name, overrides), backend=backend), np.array(seeds))


def play(name, slots, overrides=None, seeds=(1,), backend="iq"):
    """Each field of the records, as [slots, runs]."""
    with match_of(name, overrides, seeds, backend) as match:
        steps = (msgspec.structs.asdict(match.loop.step(slot)) for slot in range(1, slots + 1))
        records = [{field: np.array(value) for field, value in step.items()} for step in steps]
    return {field: np.array([record[field] for record in records]) for field in records[0]}


@pytest.mark.parametrize("faults", [{}, CHEAP_RADIOS], ids=["ideal", "cheap"])
@pytest.mark.parametrize("seeds", [3, pytest.param(60, marks=pytest.mark.slow)])
def test_pol_does_as_on_link_and_loses_about_10_of_500_slots(seeds, faults):
    iq, link = (play("hopping", 500, faults, range(seeds), backend) for backend in ("iq", "link"))
    assert np.array_equal(iq["busy"], iq["jammed"])
    assert (~iq["delivered"]).sum(axis=0).mean() == pytest.approx(10, abs=0.7)
    assert iq["reward"].sum(axis=0).mean() == pytest.approx(
        link["reward"].sum(axis=0).mean(), abs=100 / seeds**0.5
    )
    assert iq["covariance"].mean() == pytest.approx(link["covariance"].mean(), rel=0.05)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 0), (1e-3, -5)])
def test_measured_rewards_have_the_scenarios_distribution_at_any_scale(scale, shift):
    means = shift + scale * np.arange(1, 5)
    overrides = {"channels.mean": means, "channels.std": scale, "sensor.policy": "random"}
    iq, link = (play("hopping", 600, overrides, backend=backend) for backend in ("iq", "link"))
    assert np.array_equal(iq["delivered"], link["delivered"])
    assert np.allclose(iq["squared_error"], link["squared_error"], rtol=1e-3, atol=1e-4)
    got = iq["delivered"]
    error = (iq["reward"] - link["reward"])[got] / scale
    assert abs(error.mean()) < 0.05
    assert 0.1 < error.std() < 0.25  # measured, and so not exact
    assert np.std(iq["reward"][got] - means[iq["channel"][got]]) / scale == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(
    "overrides",
    [
        {"channels.mean": [2], "channels.std": 0, "jammer.pattern": [[0], [1]]},
        {"channels.mean": [1] * 33, "jammer.pattern": [[1, 0, 1] * 11], "ether.clock_ppm": 20},
        {"plant.a": [[1.1, 0.2, 0], [0, 0.9, 0.1], [0, 0, 1]], "plant.c": [[1, 0, 0], [0, 0, 1]]},
        {"plant.process_noise": 1e90, "plant.measurement_noise": 1e90},
        {"impairments": {"false_alarm": 0.2, "miss": 0.5, "feedback_loss": 0.2}},
        {"channels.spread": 20, "channels.change_every": 7, "jammer.hidden": True},
        {"jammer": {"kind": "follower"}},
        {"signal.waveform": "tone", "impairments.miss": 0.5},
        {"signal.waveform": "chirp", "impairments.miss": 0.5},
    ],
    ids=[
        "one channel",
        "33 channels",
        "matrix plant",
        "large units",
        "impairments",
        "hidden",
        "follower",
        "tone",
        "chirp",
    ],
)
def test_other_hopping_scenarios_go_as_on_link(overrides):
    overrides = {**overrides, "sensor.policy": "random"}
    iq, link = (play("hopping", 60, overrides, backend=backend) for backend in ("iq", "link"))
    for field in ("channel", "busy", "delivered", "covariance"):
        assert np.array_equal(iq[field], link[field]), field
    assert np.allclose(iq["squared_error"], link["squared_error"], atol=1e-3 * link["covariance"].min())


def test_decisions_come_from_samples_and_not_from_the_jammers_truth():
    faint = play("hopping", 100, {"signal.jammer_level_db": -60, "sensor.policy": "random"})
    assert faint["jammed"].sum() > 20
    assert faint["delivered"].all()
    jumpy = play(
        "hopping", 600, {"signal.false_alarm": 0.2, "signal.margin_db": 0, "sensor.policy": "random"}
    )
    assert jumpy["busy"][~jumpy["jammed"]].mean() == pytest.approx(0.2, abs=0.07)


def test_a_jammer_hears_where_the_sensor_sent():
    with match_of("hopping", {"sensor.policy": "random"}, seeds=(1, 2)) as match:
        for slot in range(1, 30):
            record = match.loop.step(slot, jammed=np.array([[1, 0, 0, 1], [0, 0, 0, 0]], bool))
            assert np.array_equal(match.loop.heard_channel, np.where(record.busy, -1, record.channel))


@pytest.mark.parametrize("faults", [{}, {"ether.clock_ppm": 20, "ether.dc_db": 30}], ids=["ideal", "offsets"])
def test_secrecy_rates_are_the_formulas_within_0_1_bit_and_the_power_is_sensed(faults):
    errors = []
    with match_of("secrecy", faults) as iq, match_of("secrecy", backend="link") as link:
        for slot, (level, *modes) in enumerate(itertools.product(range(5), *[(0, 1)] * 3), 1):
            records = []
            for match in (iq, link):
                assert np.ravel(match.loop.lead(slot, np.array([level]))).tolist() == [level] * 3
                records.append(match.loop.follow(slot, [np.array([mode]) for mode in modes]))
            errors.append(
                [
                    np.subtract(*(getattr(r, f) for r in records))
                    for f in ("bob_rate", "eve_rate", "secrecy_rate")
                ]
            )
    assert np.abs(errors).mean(axis=0).max() < 0.1
    assert abs(np.mean(errors, axis=0)).max() < 0.03


@pytest.mark.parametrize("seeds", [1, pytest.param(40, marks=pytest.mark.slow)])
def test_hqla_ends_at_power_2_with_modes_jej(seeds):
    played = play("secrecy", 2000, seeds=range(1, seeds + 1))
    ended = (played["power"][-500:] == 2) & (played["modes"][-500:] == [True, False, True]).all(axis=-1)
    settled = ended.mean(axis=0) > 0.5
    assert settled.mean() >= 0.9
    golden = {"bob_rate": 6.18174253, "eve_rate": 2.263819093, "secrecy_rate": 3.917923437}
    for field, rate in golden.items():
        assert abs(played[field][-500:][ended] - rate).mean() < 0.1


@pytest.mark.parametrize(
    "overrides",
    [
        {"alice.powers": [0, 1], "eavesdroppers.jam_power": [0, 0.05, 1]},
        {"propagation.reference_snr_db": 20},
        {"propagation.reference_snr_db": 95},
        {"eavesdroppers.positions": []},
    ],
    ids=["silence", "faint", "loud", "alone"],
)
def test_other_secrecy_scenarios_go_as_on_link(overrides):
    overrides = {**overrides, "alice.policy": "random", "eavesdroppers.policy": "random"}
    iq, link = (play("secrecy", 12, overrides, backend=backend) for backend in ("iq", "link"))
    for field in ("bob_rate", "eve_rate"):
        assert abs(iq[field] - link[field]).mean() < 0.1


@pytest.mark.parametrize("name", ["hopping", "secrecy"])
def test_inline_processes_and_a_row_of_a_batch_agree_bit_for_bit(name, tmp_path):
    overrides = {**CHEAP_RADIOS, "ether.rician_k_db": 10}
    inline, processes = (
        rfduel.run(name, overrides, backend="iq", inline=inline, seed=5, slots=30, out=tmp_path / str(inline))
        for inline in (True, False)
    )
    assert processes.slots.equals(inline.slots)
    measured = "reward" if name == "hopping" else "utility"
    assert np.array_equal(play(name, 30, overrides, seeds=(4, 5, 6))[measured][:, 1], inline[measured])
    assert math.isfinite(inline[measured].sum())


def test_a_sample_rate_too_low_for_the_offset_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(rfduel.InputError, match="too narrow"):
        rfduel.run(
            "hopping", {"ether.sample_rate": 1e6, "ether.clock_ppm": 20}, backend="iq", out=tmp_path / "run"
        )
    assert not (tmp_path / "run").exists()


def test_gains_beyond_the_receivers_range_are_said(tmp_path):
    usual = rfduel.run("secrecy", backend="iq", inline=True, slots=1, out=tmp_path / "usual")
    near = rfduel.run(
        "secrecy", {"bob.position": [200, 148, 80]}, backend="iq", inline=True, slots=1, out=tmp_path / "near"
    )
    assert "unreached" not in usual.summary
    assert [sentence[:30] for sentence in near.summary["unreached"]] == ["bob hears Alice at up to 80 dB"]

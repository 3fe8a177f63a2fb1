"""Both games through the real SoapySDR library, on virtual radios, with the ether as the witness."""

import json
import re

import numpy as np
import pytest

import rfduel
from rfduel.backends import Setup
from rfduel.hil.bench import load_bench
from rfduel.hil.calibration import load_calibration
from rfduel.match import inline_match
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.soapy.profiles import PROFILES
from rfduel.scenario import load_scenario
from tests.hil.benches import EXAMPLES, like, write_bench
from tests.support import command, play

pytestmark = pytest.mark.needs("soapysdr")


@pytest.fixture
def on_bench(tmp_path):
    def run(scenario, bench, slots, overrides=None, **options):
        options = {"backend": "soapy", "arm": True, "inline": True, "out": tmp_path / "run"} | options
        return rfduel.run(scenario, overrides, bench=bench, slots=slots, **options)

    return run


def radios_of(profile):
    if profile == "rtlsdr":
        return {"estimator": like(profile)}
    # A process holds one Pluto at most, and the short runs are inline.
    return {"sensor": like(profile), "jammer": like("uhd" if profile == "pluto" else profile)}


def assert_plays_as_on_link(run):
    """Every clear slot is delivered, and its reward is the draw that the formulas make."""
    assert np.array_equal(run["busy"], run["jammed"])
    assert np.array_equal(run["delivered"], ~run["jammed"])
    link = {name: rows[:, 0] for name, rows in play("hopping", {"slots": len(run["slot"])})[0].items()}
    same = run["delivered"] & (run["channel"] == link["channel"])
    assert same.any()
    assert abs(run["reward"] - link["reward"])[same].max() < 1


def assert_stayed_on_its_channels(ether, center_hz=915e6):
    plan = ChannelPlan(4)
    signals = [radiation for radiation in ether.radiated() if radiation.kind == "signal"]
    assert signals
    for radiation in ether.radiated():
        assert all(902e6 < low_hz <= high_hz < 928e6 for low_hz, high_hz in radiation.bands_hz)
    strongest = max(signals, key=lambda radiation: radiation.power_dbm)
    for band_hz in strongest.bands_hz:
        assert abs(center_hz + plan.offsets_hz - np.mean(band_hz)).min() < plan.channel_rate / 2
    assert not ether.transmitting()


def assert_is_a_clean_run(run, ether):
    assert_plays_as_on_link(run)
    assert (run.summary["radios"], run.summary["interference"]) == ("virtual", "transmitted")
    assert_stayed_on_its_channels(ether)

    log = [json.loads(line) for line in (run.folder / "transmissions.jsonl").read_text().splitlines()]
    sent = [(line["slot"], *line["channels"]) for line in log if line["role"] == "sensor" and line["slot"]]
    assert sent == list(zip(run["slot"][~run["busy"]], run["channel"][~run["busy"]], strict=True))
    pattern = run.scenario.jammer.pattern
    held = {line["slot"]: line["channels"] for line in log if line["kind"] == "hold"}
    for slot in run["slot"]:
        assert held.get(slot, []) == np.flatnonzero(pattern[(slot - 1) % len(pattern)]).tolist()


def test_hopping_on_the_cheap_kit(ether, on_bench):
    """A Pluto, an RTL-SDR and a HackRF. The next test has the other profiles."""
    run = on_bench("hopping", EXAMPLES / "cheap-kit.toml", 4)
    assert_is_a_clean_run(run, ether)
    assert run.summary["bench"]["unreached"] == []


@pytest.mark.parametrize("center_hz", [915e6, pytest.param(2440e6, marks=pytest.mark.slow)])
def test_clocks_that_are_100_ppm_off_are_corrected(tmp_path, on_bench, center_hz):
    radios = {
        "sensor": like("uhd,ppm=100"),
        "estimator": like("bladerf,ppm=-100"),
        "jammer": like("lime,ppm=-100"),
    }
    run = on_bench("hopping", write_bench(tmp_path, radios, center_hz=center_hz, band_hz=[9e8, 25e8]), 7)
    assert_plays_as_on_link(run)
    stations = load_calibration(run.folder / "calibration.toml").stations.values()
    assert [station.offset_ppm for station in stations] == pytest.approx([0, -200, -200], abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("profile", PROFILES)
def test_a_short_run_on_each_profile(tmp_path, ether, on_bench, profile):
    assert_is_a_clean_run(on_bench("hopping", write_bench(tmp_path, radios_of(profile)), 21), ether)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("profile", PROFILES)
def test_pol_learns_on_each_profile(tmp_path, on_bench, profile):
    roles = ["estimator"] if profile == "rtlsdr" else ["sensor", "estimator", "jammer"]
    run = on_bench("hopping", write_bench(tmp_path, dict.fromkeys(roles, like(profile))), 500, inline=False)
    print(profile, run.metrics, run.summary["elapsed_s"], run.summary["roles"])
    assert run.metrics["delivered"] >= 0.95
    assert np.array_equal(run["expected_reward"][-7:], run["genie_reward"][-7:])


def test_without_arm_no_radio_is_opened_and_no_folder_is_made(tmp_path, ether):
    bench = write_bench(tmp_path, {"sensor": like("lime")})  # which leaks a carrier as soon as it is open
    result = command("run", "hopping", "--backend", "soapy", "--bench", bench, "--out", tmp_path / "run")
    assert (result.returncode, "--arm" in result.stderr) == (2, True)
    assert ether.radiated() == []
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("containment", ["open-air", pytest.param("cabled", marks=pytest.mark.slow)])
def test_a_commanded_pattern_is_heard_and_never_radiated_in_the_open_air(tmp_path, ether, containment):
    bench = str(write_bench(tmp_path, containment=containment))
    with inline_match(
        Setup(scenario=load_scenario("hopping"), backend="soapy", bench=bench, armed=True)
    ) as match:
        for slot in range(1, 9):
            jammed = np.full((1, 4), slot % 2 == 0)
            assert match.loop.step(slot, jammed=jammed).busy == jammed.all()
    radiating = {radiation.radio for radiation in ether.radiated()}
    assert radiating == ({"sensor"} if containment == "open-air" else {"sensor", "jammer"})


@pytest.mark.slow
@pytest.mark.parametrize("containment", ["open-air", "cabled"])
def test_a_users_own_jammer_is_under_the_interlock(tmp_path, ether, on_bench, containment):
    class Everywhere(rfduel.JammerPolicy):
        def choose(self, slot):
            return range(4) if slot % 2 else []

    run = on_bench("hopping", write_bench(tmp_path, containment=containment), 6, {"jammer.kind": Everywhere})
    assert run["busy"].tolist() == [True, False] * 3
    assert_stayed_on_its_channels(ether)
    assert ("jammer" in {radiation.radio for radiation in ether.radiated()}) == (containment == "cabled")


def test_the_open_air_example(on_bench):
    run = on_bench("hopping", EXAMPLES / "open-air.toml", 7)
    assert_plays_as_on_link(run)
    assert run.summary["interference"] == "injected"
    assert run.summary["bench"]["parts"]["jammer"] == {"radio": "simulated", "interference": "injected"}
    assert run.summary["bench"]["unreached"] == []


@pytest.mark.slow
def test_a_follower_with_no_radio_hears_the_sensor(tmp_path, on_bench):
    overrides = {"slots": 30, "jammer.kind": "follower"}
    run = on_bench("hopping", write_bench(tmp_path, {"jammer": None}), 30, overrides)
    assert np.array_equal(run["jammed"], play("hopping", overrides)[0]["jammed"][:, 0])


def test_secrecy_on_the_cheap_kit_gives_the_formulas_rates(on_bench):
    overrides = {"slots": 3, "alice.policy": "random", "eavesdroppers.policy": "random"}
    run = on_bench("secrecy-8bit", EXAMPLES / "cheap-kit.toml", 3, overrides)
    link = play("secrecy-8bit", overrides)[0]
    for name in ("bob_rate", "eve_rate"):
        assert run[name] == pytest.approx(link[name][:, 0], abs=0.25)
    assert run.summary["interference"] == "mixed"
    parts = run.summary["bench"]["parts"]
    assert [(part["radio"], part.get("interference")) for part in parts.values()][2:] == [
        ("virtual", "transmitted"),
        ("virtual", "injected"),
        ("simulated", "injected"),
    ]
    assert parts["eavesdropper0"]["also_injected_at"] == ["eavesdropper1"]
    assert run.summary["bench"]["unreached"] == []


@pytest.mark.slow
def test_what_the_bench_cannot_reach_is_said(tmp_path, on_bench):
    run = on_bench("secrecy", write_bench(tmp_path, {"alice": like("uhd"), "bob": like("rtlsdr")}), 1)
    (note,) = run.summary["bench"]["unreached"]
    assert note.startswith("From alice to bob the scenario needs an SNR of 43.5 dB")


def test_a_measured_channel_rewards_the_measured_rate(on_bench):
    run = on_bench("hopping", EXAMPLES / "shielded-usrps.toml", 7)
    sinr_db = np.mean(load_calibration(run.folder / "calibration.toml").link("sensor", "estimator").sinr_db)
    rate, delivered = np.log2(1 + 10 ** (sinr_db / 10)), run["delivered"]
    assert run["reward"][delivered].mean() == pytest.approx(rate, abs=0.2)
    assert run["genie_reward"] == pytest.approx(rate, abs=0.3)
    page = rfduel.write_report(run).read_text()
    assert "Prediction beside bench" in page
    assert "measured gains" in page
    expected = re.search(r"genie, expected</td><td>[\d.]+</td><td>([\d.]+)", page)[1]
    assert float(expected) == pytest.approx(run["genie_reward"].sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("radios", "message"),
    [
        pytest.param(
            {"sensor": like("uhd", tx_gain_db=0), "estimator": like("rtlsdr")},
            "estimator does not hear sensor",
            marks=pytest.mark.slow,
        ),
        ({"sensor": like("uhd", tx_gain_db=85)}, "sensor overloads the receiver of estimator"),
    ],
)
def test_a_link_that_cannot_work_ends_the_run_before_it_starts(tmp_path, on_bench, radios, message):
    with pytest.raises(rfduel.RunError, match=message):
        on_bench("hopping", write_bench(tmp_path, radios | {"jammer": None}), 5)


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.stem)
def test_examples_name_only_virtual_radios(path):
    assert all(radio.virtual for radio in load_bench(path).radios.values())


@pytest.mark.slow
@pytest.mark.needs("gnuradio")
@pytest.mark.parametrize(("scenario", "bench"), [("hopping", "open-air"), ("secrecy-8bit", "cheap-kit")])
def test_examples_through_gnu_radio(on_bench, scenario, bench):
    run = on_bench(scenario, EXAMPLES / f"{bench}.toml", 7, backend="gnuradio", inline=False)
    assert not run["unknown"].any()
    assert run.summary["bench"]["unreached"] == []


def test_noise_is_measured_again_once_a_leaking_carrier_has_moved(tmp_path):
    bench = write_bench(tmp_path, {"sensor": like("pluto,ppm=25")}, band_hz=[5.7e9, 5.9e9], center_hz=5.8e9)
    rfduel.run("hopping", backend="soapy", bench=bench, arm=True, inline=True, slots=1, out=tmp_path / "run")
    assert (
        np.ptp(load_calibration(tmp_path / "run" / "calibration.toml").stations["estimator"].noise_dbfs) < 1
    )


def test_no_radio_takes_its_own_sounding_for_the_next_senders(tmp_path):
    radios = {"sensor": like("pluto,ppm=100")} | dict.fromkeys(
        ["estimator", "jammer"], like("bladerf,ppm=-100")
    )
    bench = write_bench(tmp_path, radios)
    rfduel.run("hopping", backend="soapy", bench=bench, arm=True, inline=True, slots=1, out=tmp_path / "run")
    links = load_calibration(tmp_path / "run" / "calibration.toml").links
    assert len(links) == 3
    assert max(abs(link.residual_hz) for link in links) < 1000

"""doctor, calibrate, off, and sense on a live radio."""

import os
import subprocess
import sys

import numpy as np
import pytest

import rfduel
from rfduel.calibrator import calibrate
from rfduel.hil.calibration import load_calibration
from rfduel.sensing import sense_radio
from tests.hil.benches import like, write_bench
from tests.support import command, play, strict_json

pytestmark = pytest.mark.needs("soapysdr")

LEAVE_A_CARRIER_ON = """
import os
from rfduel.radio.soapy.binding import TX, load
radio = load().Device("driver=rfduel,like=pluto,id=sensor")
radio.setFrequency(TX, 0, 915e6)
radio.setupStream(TX, "CF32")
os._exit(0)
"""


@pytest.mark.needs("gnuradio")
def test_doctor_finds_the_software_and_names_the_step_for_a_missing_driver(tmp_path):
    result = command(
        "doctor", "--json", "--bench", write_bench(tmp_path, {"jammer": {"device": "driver=hackrf"}})
    )
    findings = {finding["subject"]: finding for finding in strict_json(result.stdout)}
    assert all(findings[name]["found"] for name in ("SoapySDR", "GNU Radio", "virtual radios", "sensor"))
    assert not findings["jammer"]["found"]
    assert findings["jammer"]["detail"].endswith("--no-install-recommends soapysdr-module-hackrf")
    assert (result.returncode, "no radio is ready for jammer" in result.stderr) == (2, True)


@pytest.mark.parametrize("with_bench", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_off_silences_a_carrier_that_was_left_on(tmp_path, ether, with_bench):
    subprocess.run([sys.executable, "-P", "-c", LEAVE_A_CARRIER_ON], check=True, timeout=60)
    assert ether.transmitting() == ["sensor"]
    bench = write_bench(tmp_path, {"sensor": like("pluto")})
    result = command("off", *(["--bench", bench] if with_bench else []))
    assert (result.returncode, "id=sensor" in result.stdout) == (0, True)
    assert ether.transmitting() == []
    assert {radiation.kind for radiation in ether.radiated()} <= {"carrier"}


def test_calibration_finds_the_ethers_gains_and_loads_into_link_and_iq(tmp_path, ether):
    ether.set_gain("alice", "bob", -60)
    ether.set_gain("alice", "eavesdropper0", -70)
    ether.set_gain("eavesdropper0", "alice", -200)
    radios = {"sensor": None, "alice": like("uhd"), "bob": like("uhd"), "eavesdropper0": like("uhd")}
    result = calibrate(bench=write_bench(tmp_path, radios), arm=True, out=tmp_path / "out")

    calibration = load_calibration(result.folder / "calibration.toml")
    assert calibration == result.calibration
    gains_db = {(link.source, link.target): link.gain_db[0] for link in calibration.links}
    cable_db = gains_db["eavesdropper0", "bob"]
    assert {pair: gain_db - cable_db for pair, gain_db in gains_db.items()} == pytest.approx(
        {("alice", "bob"): -20, ("alice", "eavesdropper0"): -30, ("eavesdropper0", "bob"): 0}, abs=0.3
    )
    to_bob = calibration.link("alice", "bob")
    assert to_bob.steps_db[:3] == pytest.approx([-8, -16, -24], abs=0.5)

    listening = {"slots": 40, "alice.powers": [4], "eavesdroppers.jam_power": 0}
    for backend in ("link", "iq"):
        rates = play(os.fspath(result.folder / "scenario.toml"), listening, backend=backend)[0]["bob_rate"]
        assert rates.mean() == pytest.approx(np.log2(1 + 10 ** (to_bob.sinr_db[0] / 10)), abs=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnew_key = 1", "format: is 2"),
        ("center_hz = 9e8\nsample_rate = 2e6\nreference = 'bob'\nlinks = []\n[stations]", "'bob' is not one"),
    ],
)
def test_a_bad_calibration_is_refused(tmp_path, text, message):
    (tmp_path / "calibration.toml").write_text(text)
    with pytest.raises(rfduel.InputError, match=message):
        load_calibration(tmp_path / "calibration.toml")


def test_sense_hears_a_live_radio_and_transmits_nothing(tmp_path, ether):
    subprocess.run([sys.executable, "-P", "-c", LEAVE_A_CARRIER_ON], check=True, timeout=60)
    survey = sense_radio("driver=rfduel,like=hackrf,id=ear", 4, 914.7e6, duration_s=0.1, gain_db=46)
    assert survey.occupancy.round(1).tolist() == [0, 0, 1, 0]
    assert {radiation.radio for radiation in ether.radiated()} == {"sensor"}


def test_a_lime_that_listens_to_a_protected_band_does_not_leak_into_it(ether):
    sense_radio("driver=rfduel,like=lime", 4, 1090e6, duration_s=0.02)
    assert [leak.bands_hz for leak in ether.radiated()] == [[pytest.approx((2440e6, 2440e6), rel=1e-4)]]


def test_sense_needs_a_radios_tuning():
    result = command("sense", "driver=rfduel,like=rtlsdr", "--channels", 4)
    assert (result.returncode, "--center" in result.stderr) == (2, True)


def test_a_dead_link_is_calibrated_but_gives_no_scenario(tmp_path, ether):
    ether.set_gain("sensor", "estimator", -200)
    result = calibrate(bench=write_bench(tmp_path), arm=True, out=tmp_path / "measured")
    assert result.scenario is None
    assert {"calibration.toml", "scenario.toml"} & {path.name for path in result.folder.iterdir()} == {
        "calibration.toml"
    }

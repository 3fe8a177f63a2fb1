import numpy as np
import pytest

from rfduel.radio.modem import FULL_AMPLITUDE, Modem, symbol_rate
from rfduel.radio.waveforms import Interferer
from rfduel.sim.ether_channel import add_path
from tests.radio.air import plan_for, stamp, through_air


def measure(modem, snr_db, ppm, bursts, interfere=lambda window, slot: None):
    receptions = []
    for slot in range(bursts):
        window = through_air(modem.plan, modem.modulate(stamp(slot), b"data", 0), snr_db, slot, ppm)
        interfere(window, slot)
        receptions.append(modem.measure(stamp(slot), window))
    return 10 * np.log10([got.lock.sinr for got in receptions]), [got.payload for got in receptions]


@pytest.mark.parametrize("ppm", [0, 40])
@pytest.mark.parametrize("snr_db", [-10, -5, 0, 3, 10, 20, 30, 40, 45])
def test_unbiased_within_0_3_db_whether_or_not_the_packet_decodes(snr_db, ppm):
    sinr_db, payloads = measure(Modem(plan_for(1, ppm), 4, preamble=1024), snr_db, ppm, 60)
    assert sinr_db.mean() == pytest.approx(snr_db, abs=0.3)
    assert sinr_db.std() < 1.3 * 4.3 * ((1 + 2 / 10 ** (snr_db / 10)) / 1024) ** 0.5
    assert snr_db > -5 or not any(payloads)
    assert snr_db < 10 or all(payloads)


@pytest.mark.parametrize("snr_db", [10, 30, 45])
def test_a_short_packet_is_its_own_sounding(snr_db):
    sinr_db, _ = measure(Modem(plan_for(4, 40), 4), snr_db, 40, 200)
    assert sinr_db.mean() == pytest.approx(snr_db, abs=0.15)
    assert sinr_db.std() < 0.55


@pytest.mark.parametrize("sinr_db", [-10, 5, 25])
def test_a_gaussian_interferer_measures_as_noise_of_the_same_density(sinr_db):
    plan = plan_for(1, 40)
    interferer = Interferer(plan, "noise", 0.0, np.uint64(1))
    in_symbol_rate = interferer.power * symbol_rate(plan) / plan.bandwidth_hz
    gain = FULL_AMPLITUDE / (in_symbol_rate * 10 ** (sinr_db / 10)) ** 0.5

    def interfere(window, slot):
        add_path(window, 0, interferer.loop(np.array([True])), gain=gain, delay=997 * slot, looped=True)

    measured, _ = measure(Modem(plan, 4, preamble=1024), 60, 40, 60, interfere)
    assert measured.mean() == pytest.approx(sinr_db, abs=0.3)


def test_noise_alone_is_no_burst():
    modem = Modem(plan_for(1, 0), 4, preamble=256)
    silence = np.zeros(modem.window_samples, np.complex64)
    assert not any(modem.measure(stamp(n), through_air(modem.plan, silence, 0, n)) for n in range(100))


def test_a_weak_burst_is_found_again_after_its_carrier_jumps():
    modem = Modem(plan_for(1, 40), 4, preamble=1024)
    for ppm in (40, -40, 10):
        assert measure(modem, -8, ppm, 3)[0] == pytest.approx(-8, abs=2)

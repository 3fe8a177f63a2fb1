"""The packet receiver beside GNU Radio's `ofdm_rx`, in payload bits that pass their CRC for each CPU second.

Both find QPSK packets of the same size at the same SNR, at an unknown delay and with a carrier offset.
Ours also channelises from 8 samples a symbol, carries a rate-1/2 code and measures the SINR. GNU Radio's
is uncoded, at 1.7 samples a data symbol, and gets the best of three buffer sizes.
"""

import time

import numpy as np

from benchmarks.gnuradio_peer import gnuradio_speed, print_speeds
from rfduel.radio.modem import FULL_AMPLITUDE, Modem, Stamp, symbol_rate
from rfduel.radio.plan import ChannelPlan
from rfduel.sim.ether_channel import add_noise, add_path

PAYLOAD_BYTES = 500_000  # in all
SNR_DB = 25
CARRIER_OFFSET = 0.002  # cycles a sample
GAP_SAMPLES = 200


def ours(packet_bytes: int) -> float:
    plan, rng = ChannelPlan(1), np.random.default_rng(0)
    modem = Modem(plan, packet_bytes)
    noise_rms = FULL_AMPLITUDE * (plan.sample_rate / symbol_rate(plan) / 10 ** (SNR_DB / 10)) ** 0.5
    bits, seconds = 0, 0.0
    for slot in range(PAYLOAD_BYTES // packet_bytes):
        stamp, window = Stamp(np.uint64(1), slot), np.zeros(modem.window_samples + GAP_SAMPLES, np.complex64)
        burst = modem.modulate(stamp, rng.bytes(packet_bytes), 0)
        add_path(window, 0, burst, delay=rng.uniform(0, GAP_SAMPLES), carrier_offset=CARRIER_OFFSET)
        add_noise(window, slot * len(window), stamp.run, noise_rms)
        started = time.process_time()
        bits += 8 * packet_bytes * (modem.receive(stamp, window) is not None)
        seconds += time.process_time() - started
    return bits / seconds


def main() -> None:
    for packet_bytes in (96, 500, 1500):
        job = {
            "packet_bytes": packet_bytes,
            "packets": PAYLOAD_BYTES // packet_bytes,
            "snr_db": SNR_DB,
            "carrier_offset": CARRIER_OFFSET,
            "gap_samples": GAP_SAMPLES,
        }
        speed = max(ours(packet_bytes) for _ in range(3))
        peer = gnuradio_speed("receiver_gnuradio.py", job)
        print_speeds(f"receiver, {packet_bytes}-byte packets", "bit/s", speed, peer)


if __name__ == "__main__":
    main()

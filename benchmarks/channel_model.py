"""The channel model beside GNU Radio's `channel_model`, in samples for each CPU second.

Both apply a complex gain, a clock offset, a carrier offset and noise. Ours interpolates with 16 taps and
draws new Gaussian noise; GNU Radio's uses 8 taps and picks from a pool. Each gets its best of three buffers.
"""

import time

import numpy as np

from benchmarks.gnuradio_peer import gnuradio_speed, print_speeds
from rfduel.sim.ether_channel import add_noise, add_path

SAMPLES = 30_000_000
SOURCE_SAMPLES = 1 << 16
NOISE_RMS = 0.01


def ours(chunk: int, carrier_offset: float, clock_offset: float) -> float:
    source = np.random.default_rng(0).standard_normal(2 * SOURCE_SAMPLES, np.float32).view(np.complex64)
    offsets = {"delay": 0.3, "carrier_offset": carrier_offset, "clock_offset": clock_offset}
    started = time.process_time()
    for position in range(0, SAMPLES, chunk):
        out = np.zeros(chunk, np.complex64)
        add_path(out, position, source, gain=0.3 + 0.4j, looped=True, **offsets)
        add_noise(out, position, np.uint64(1), NOISE_RMS)
    return SAMPLES / (time.process_time() - started)


def main() -> None:
    for ppm in (4, 40):
        offsets = {"carrier_offset": ppm * 915 / 2e6, "clock_offset": ppm * 1e-6}
        speed = max(ours(chunk, **offsets) for chunk in (1 << 13, 1 << 15, 1 << 17))
        job = {"samples": SAMPLES, "source_samples": SOURCE_SAMPLES, "noise_rms": NOISE_RMS, **offsets}
        print_speeds(
            f"channel model, {ppm} ppm", "S/s", speed, gnuradio_speed("channel_model_gnuradio.py", job)
        )


if __name__ == "__main__":
    main()

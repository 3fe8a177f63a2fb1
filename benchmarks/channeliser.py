"""The channeliser with energy detection beside GNU Radio's, in samples for each CPU second.

Both split the same noise with the same taps into the same channels, sum each channel's power over
blocks and compare it with a threshold. GNU Radio gets the best of three buffer sizes, and we get the
best of three runs.
"""

import time

import numpy as np

from benchmarks.gnuradio_peer import gnuradio_speed, print_speeds
from rfduel.radio.channeliser import Channeliser, block_power, prototype
from rfduel.radio.detector import Threshold
from rfduel.radio.plan import ChannelPlan

BLOCK = 128
SAMPLES = 40_000_000


def ours(plan: ChannelPlan, chunk: int, limit: float) -> float:
    noise = np.random.default_rng(0).standard_normal(2 * chunk, np.float32).view(np.complex64)
    channeliser, chunks = Channeliser(plan), SAMPLES // chunk
    started = time.process_time()
    for _ in range(chunks):
        np.greater(block_power(channeliser.process(noise), BLOCK), limit)
    return chunks * chunk / (time.process_time() - started)


def gnuradio(plan: ChannelPlan, chunk: int, limit: float) -> float | None:
    job = {
        "bins": plan.bins,
        "channel_bins": plan.channel_bins.tolist(),
        "taps": prototype(plan.bins).tolist(),
        "block": BLOCK,
        "limit": limit,
        "chunk": chunk,
        "samples": SAMPLES,
    }
    return gnuradio_speed("channeliser_gnuradio.py", job)


def main() -> None:
    for channels in (4, 16, 64):
        plan = ChannelPlan(channels)
        frame = plan.bins * BLOCK
        job = plan, 100_000 // frame * frame, Threshold().over_floor(BLOCK) * 2 / plan.bins
        speed = max(ours(*job) for _ in range(3))
        print_speeds(f"channeliser, {channels} channels", "S/s", speed, gnuradio(*job))


if __name__ == "__main__":
    main()

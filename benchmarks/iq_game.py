"""Whole slots on the `iq` backend, inline on one core, beside the time that their samples span.

Only captured samples count as air time: a sensing window and a receiving window in each slot.
"""

import time

import numpy as np

from rfduel.backends import Setup
from rfduel.backends.iq import iq_plan
from rfduel.match import inline_match
from rfduel.radio.modem import Modem
from rfduel.scenario import load_scenario

SLOTS = 3000
TEN_CHANNELS = {
    "channels.mean": list(range(1, 11)),
    "jammer.pattern": (np.random.default_rng(0).random((7, 10)) < 0.4).tolist(),
}
FAULTS = {"ether.clock_ppm": 20, "ether.dc_db": 30, "ether.image_db": -30, "ether.adc_bits": 8}


def main() -> None:
    for name, overrides in (
        ("4 channels", {}),
        ("10 channels", TEN_CHANNELS),
        ("4 channels, cheap radios", FAULTS),
    ):
        scenario = load_scenario("hopping", overrides)
        plan = iq_plan(scenario)
        samples = scenario.signal.sensing_samples * plan.bins + Modem(plan, payload_bytes=4).window_samples
        with inline_match(Setup(scenario=scenario, backend="iq")) as match:
            times_s = []
            for first in range(1, 3 * SLOTS, SLOTS):
                started = time.process_time()
                delivered = sum(match.loop.step(slot).delivered[0] for slot in range(first, first + SLOTS))
                times_s.append((time.process_time() - started) / SLOTS)
        print(
            f"hopping on iq, {name}: {min(times_s) * 1e3:.3f} ms for a slot of {samples:,} samples at "
            f"{plan.sample_rate / 1e6:g} MS/s, {samples / plan.sample_rate / min(times_s):.1f}x real time, "
            f"{delivered / SLOTS:.1%} delivered"
        )


if __name__ == "__main__":
    main()

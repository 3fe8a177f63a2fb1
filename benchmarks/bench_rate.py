"""Slots a second of the hopping game on virtual radios in real time, at 2 MS/s.

Each profile plays all three roles, except the receive-only rtlsdr, which is the estimator between two
uhd-like radios. Each role has a process of its own, and the ether has another.
The target, for uhd over a minute, is 100 slots a second with 99.5% of the clear slots decoded.
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

import tomli_w

import rfduel
from rfduel.radio.soapy.profiles import PROFILES

TARGET_SLOTS_PER_S = 100


def write_bench(path: Path, profile: str) -> Path:
    others = profile if PROFILES[profile].transmits else "uhd"
    likes = {"sensor": others, "estimator": profile, "jammer": others}
    radios = {role: {"device": f"driver=rfduel,like={like}"} for role, like in likes.items()}
    limits = {"containment": "cabled", "attenuation_db": 40, "band_hz": [902e6, 928e6], "center_hz": 915e6}
    path.write_text(tomli_w.dumps(limits | {"virtual_clock": "real", "radios": radios}))
    return path


def measure(folder: Path, backend: str, profile: str, duration_s: float) -> tuple[float, float, int]:
    """Slots a second after the first, the share of clear slots that were decoded, and how many there were."""
    ends_s: list[float] = []

    def stop_in_time(slot: int, slots: int) -> None:
        ends_s.append(time.monotonic())
        if ends_s[-1] - ends_s[0] > duration_s:
            raise KeyboardInterrupt

    bench, out = write_bench(folder / "bench.toml", profile), folder / f"{backend}-{profile}"
    with contextlib.suppress(KeyboardInterrupt):
        rfduel.run(
            "hopping", backend=backend, bench=bench, arm=True, slots=10**9, out=out, progress=stop_in_time
        )
    if not ends_s or ends_s[-1] - ends_s[0] <= duration_s:
        raise KeyboardInterrupt  # the user's own
    run = rfduel.open_run(out)
    clear = run["delivered"][~run["jammed"]]
    return (len(ends_s) - 1) / (ends_s[-1] - ends_s[0]), float(clear.mean()), clear.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends", nargs="+", default=["soapy", "gnuradio"])
    parser.add_argument("--profiles", nargs="+", default=list(PROFILES), choices=list(PROFILES))
    parser.add_argument("--seconds", type=float, default=10, help="for each profile")
    parser.add_argument("--uhd-seconds", type=float, default=60)
    options = parser.parse_args()
    print("backend   profile  slots/s  clear slots decoded")
    with tempfile.TemporaryDirectory() as folder:
        for backend in options.backends:
            for profile in options.profiles:
                duration_s = options.uhd_seconds if profile == "uhd" else options.seconds
                try:
                    rate, decoded, clear = measure(Path(folder), backend, profile, duration_s)
                except (rfduel.InputError, rfduel.RunError) as error:
                    print(f"{backend:9} {profile:8} {error}")
                    continue
                target = f"  {rate / TARGET_SLOTS_PER_S:.2f}x the target" if profile == "uhd" else ""
                print(f"{backend:9} {profile:8} {rate:7.1f}  {decoded:.2%} of {clear}{target}", flush=True)


if __name__ == "__main__":
    main()

"""`rfduel off`"""

from pathlib import Path
from typing import Annotated

import typer

from rfduel.core.errors import RfduelError, RunError


def off(
    devices: Annotated[
        list[str] | None, typer.Argument(metavar="[DEVICE]...", help='Such as "driver=plutosdr,uri=...".')
    ] = None,
    bench: Annotated[Path | None, typer.Option(metavar="FILE", help="Turn this bench's radios off.")] = None,
) -> None:
    """Turn transmitters off.

    Those that are named, or else every one that is attached. Nothing is sent.
    """
    from rfduel.hil.bench import load_bench
    from rfduel.hil.inventory import attached_devices, bench_transmitters
    from rfduel.radio.soapy.devices import turn_off
    from rfduel.radio.soapy.profiles import profile_for

    chosen = [*(devices or ()), *(bench_transmitters(load_bench(bench)) if bench else ())]
    if not (devices or bench):
        chosen = attached_devices()
    chosen = [device for device in dict.fromkeys(chosen) if profile_for(device).transmits]
    failures = []
    for device in chosen:
        try:
            turn_off(device)
            print(f"Turned off: {device}")
        except RfduelError as error:  # the others must still be tried
            failures.append(str(error))
    if failures:
        raise RunError(
            "\n".join([*failures, "If a run still holds the radio, stop the run. Or else unplug it."])
        )
    if not chosen:
        print("There is no transmitter to turn off.")

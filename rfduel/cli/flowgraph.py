"""`rfduel flowgraph`"""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rfduel.cli.common import AntennaOption, JsonOption, print_json, write_copy
from rfduel.core.errors import InputError

if TYPE_CHECKING:
    from rfduel.flowgraphs.instruments import Readings
    from rfduel.radio.soapy.tuning import RadioSettings


def flowgraph(
    name: Annotated[str, typer.Argument(help="transceiver, sensor or monitor.")] = "transceiver",
    file: Annotated[
        Path | None,
        typer.Argument(help="Where to write the copy; with --on, your edited copy.  [default: NAME.grc]"),
    ] = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="DEVICE", help='Run the sensor or the monitor on a radio, as in "driver=rtlsdr".'
        ),
    ] = None,
    center: Annotated[float | None, typer.Option(metavar="HZ", help="The radio's tuning.")] = None,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Its sample rate.")] = 2e6,
    gain_db: Annotated[
        float | None, typer.Option(metavar="DB", help="Its receive gain.  [default: mid range]")
    ] = None,
    antenna: AntennaOption = None,
    channels: Annotated[
        int, typer.Option(metavar="N", help="The sensor's channels, as a game has them.")
    ] = 4,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long the sensor listens.")] = 2.0,
    as_json: JsonOption = False,
) -> None:
    """Copy a GNU Radio flowgraph to edit, or listen on one.

    The sensor and the monitor run with --on, and only receive.
    """
    from rfduel.core.settings import suggest
    from rfduel.flowgraphs.graphs import SHIPPED

    name = name.lower()
    if name not in SHIPPED:
        raise InputError(f"no flowgraph {name!r}; {suggest(name, SHIPPED)}")
    if on is None:
        file = file or Path(f"{name}.grc")
        write_copy(SHIPPED[name], file)
        return print(f"Wrote {file}. Edit it in gnuradio-companion.")
    if name == "transceiver":
        raise InputError("the transceiver runs only in a game: rfduel run hopping --backend gnuradio")
    if center is None:
        raise InputError("Give --center, the frequency in Hz to tune the radio to.")

    from rfduel.flowgraphs.instruments import read_sensor, show_monitor
    from rfduel.hil.inventory import ether_for
    from rfduel.hil.listening import listening_settings

    settings = listening_settings(on, center, rate, gain_db, antenna)
    with ether_for([on], "paced"):
        if name == "monitor":
            return show_monitor(settings, file)
        return _report(read_sensor(settings, channels, seconds, file), settings, as_json)


def _report(readings: "Readings", settings: "RadioSettings", as_json: bool) -> None:
    from rfduel.radio.plan import ChannelPlan

    plan = ChannelPlan(readings.power.shape[1], settings.sample_rate)
    rows = [
        {"center_hz": settings.center_hz + offset_hz, "power_dbfs": _decibels(power), "occupancy": busy}
        for offset_hz, power, busy in zip(
            plan.offsets_hz.tolist(),
            readings.power.mean(axis=0).tolist(),
            readings.busy.mean(axis=0).tolist(),
            strict=True,
        )
    ]
    if readings.overflows:
        print(f"The radio lost samples {readings.overflows} times.", file=sys.stderr)
    if as_json:
        threshold_dbfs = _decibels(readings.threshold)
        print_json({"channels": rows, "threshold_dbfs": threshold_dbfs, "overflows": readings.overflows})
        return
    print("channel         MHz    dBFS    busy")
    for channel, row in enumerate(rows):
        print(
            f"{channel:7}  {row['center_hz'] / 1e6:10.4f}  {row['power_dbfs']:6.1f}  {row['occupancy']:6.1%}"
        )


def _decibels(power: float) -> float:
    return round(10 * math.log10(max(power, 1e-20)), 2)

"""`rfduel calibrate`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from rfduel.cli.common import ArmOption, JsonOption, OutOption, SetOption, print_json
from rfduel.report.text import as_table


def calibrate(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="[SCENARIO]", help="Whose roles and channels to measure.  [default: by the bench]"
        ),
    ] = None,
    bench: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The bench file.  [default: a virtual bench]")
    ] = None,
    arm: ArmOption = False,
    backend: Annotated[str, typer.Option(metavar="NAME", help="soapy or gnuradio.")] = "soapy",
    assignments: SetOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a bench's radios and the paths between them.

    It finds their noise, carrier offsets, latency, power steps and gains.
    """
    from rfduel import calibrator
    from rfduel.core.settings import to_tables
    from rfduel.hil.calibration import link_rows, station_rows
    from rfduel.scenario import parse_overrides

    overrides = parse_overrides(assignments or ())
    result = calibrator.calibrate(scenario, overrides, backend=backend, bench=bench, arm=arm, out=out)
    for note in result.unreached:
        print(note, file=sys.stderr)
    if as_json:
        print_json(
            to_tables(result.calibration) | {"folder": str(result.folder), "unreached": result.unreached}
        )
        return
    for rows in filter(None, (station_rows(result.calibration), link_rows(result.calibration))):
        print(as_table(rows), end="\n\n")
    print(f"Saved in {result.folder}, with report.html.")
    if result.scenario:
        print(f"To simulate this bench: rfduel run {shlex.quote(str(result.folder / 'scenario.toml'))}")

"""`rfduel calibrate`"""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from rfduel.cli.common import JsonOption, OutOption, SetOption, print_json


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
    arm: Annotated[bool, typer.Option("--arm", help="Allow the bench's radios to transmit.")] = False,
    backend: Annotated[str, typer.Option(metavar="NAME", help="soapy or gnuradio.")] = "soapy",
    assignments: SetOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a bench: noise, carrier offsets, latency, power steps and gains."""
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
    _print_table(station_rows(result.calibration))
    _print_table(link_rows(result.calibration))
    print(f"Saved in {result.folder}, with report.html. To simulate this bench:")
    print(f"  rfduel run {shlex.quote(str(result.folder / 'scenario.toml'))}")


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    cells = [list(row) for row in rows[:1]]
    cells += [["-" if value is None else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print()

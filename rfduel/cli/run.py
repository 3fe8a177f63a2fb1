"""`rfduel run`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import rfduel
from rfduel.cli.common import (
    BackendOption,
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    print_fields,
    print_json,
    working,
)


def run(
    scenario: ScenarioArgument,
    backend: BackendOption = "link",
    bench: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The bench file, for real radios.")
    ] = None,
    arm: Annotated[bool, typer.Option("--arm", help="Allow the bench's radios to be opened.")] = False,
    inline: Annotated[bool, typer.Option("--inline", help="Play all roles in this process.")] = False,
    seed: Annotated[str | None, typer.Option(metavar="N", help="In place of the scenario's.")] = None,
    slots: Annotated[
        str | None, typer.Option(metavar="N", help="In place of the scenario's; 1e6 will do.")
    ] = None,
    slot_s: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Pace the run; a missed slot is counted and skipped."),
    ] = None,
    assignments: SetOption = None,
    out: OutOption = None,
    record_iq: Annotated[
        bool, typer.Option("--record-iq", help="Keep the received samples, as SigMF.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, with one process for each role."""
    from rfduel.scenario import parse_overrides

    given = [f"{key}={value}" for key, value in (("seed", seed), ("slots", slots)) if value is not None]
    with working("slots") as progress:
        result = rfduel.run(
            scenario,
            parse_overrides([*(assignments or ()), *given]),
            backend=backend,
            inline=inline,
            out=out,
            bench=bench,
            arm=arm,
            record_iq=record_iq,
            slot_s=slot_s,
            progress=progress,
        )
    for shortfall in result.summary.get("bench", {}).get("unreached", ()):
        print(f"rfduel: {shortfall}", file=sys.stderr)
    if as_json:
        print_json(result.summary)
    else:
        _print_summary(result)


def _print_summary(result: "rfduel.Run") -> None:
    summary, fields = result.summary, result.metrics
    print("{game} on {backend}, seed {seed}: {slots:,} slots in {elapsed_s:.1f} s".format_map(summary))
    if fields.pop("diverged", False):
        fields["estimator"] = "diverged"
    fields |= {name: summary[name] for name in ("missed_slots", "radios", "interference") if name in summary}
    for role, findings in summary["roles"].items():
        fields |= {f"{role} {name}": value for name, value in findings.items() if value}
    print_fields(fields)
    folder = (
        result.folder.relative_to(Path.cwd()) if result.folder.is_relative_to(Path.cwd()) else result.folder
    )
    print(f"Saved in {folder}. For plots: rfduel report {shlex.quote(str(folder))}")

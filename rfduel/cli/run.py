"""`rfduel run`"""

import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import rfduel
from rfduel.cli.common import (
    ArmOption,
    BackendOption,
    BenchOption,
    JsonOption,
    OutOption,
    PatienceOption,
    PluginOption,
    ScenarioArgument,
    SetOption,
    print_fields,
    print_json,
    register_plugins,
    working,
)
from rfduel.cli.view import presenting
from rfduel.core.errors import InputError


def run(
    scenario: ScenarioArgument,
    backend: BackendOption = "link",
    bench: BenchOption = None,
    arm: ArmOption = False,
    inline: Annotated[bool, typer.Option("--inline", help="Play all roles in this process.")] = False,
    seed: Annotated[str | None, typer.Option(metavar="N", help="In place of the scenario's.")] = None,
    slots: Annotated[
        str | None, typer.Option(metavar="N", help="In place of the scenario's; 1e6 will do.")
    ] = None,
    slot_s: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Pace the run; a missed slot is counted and skipped."),
    ] = None,
    stall_s: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0.1,
            help="How long a role may take over a phase.  [default: 5; 30 on radios]",
        ),
    ] = None,
    assignments: SetOption = None,
    out: OutOption = None,
    record_iq: Annotated[
        bool, typer.Option("--record-iq", help="Keep the received samples, as SigMF.")
    ] = False,
    live: Annotated[bool, typer.Option("--live", help="Watch and steer the run in a browser.")] = False,
    plugins: PluginOption = None,
    remote: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE", help="Wait for this role to join from another host. Repeatable."),
    ] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="This computer's address, for --remote.")
    ] = None,
    keys: Annotated[Path, typer.Option(metavar="PATH", help="conductor.key, or its folder.")] = Path("keys"),
    patience_s: PatienceOption = 20.0,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, with one process for each role."""
    from rfduel.scenario import parse_overrides

    if bool(remote) != bool(listen):
        raise InputError("--remote ROLE and --listen HOST go together")
    roles = [role.strip().lower() for listed in remote or () for role in listed.split(",")]
    hosts = rfduel.Remote(roles, keys, listen, patience_s, on_missing=_show_missing) if listen else None
    register_plugins(plugins)
    given = [f"{key}={value}" for key, value in (("seed", seed), ("slots", slots)) if value is not None]
    overrides = parse_overrides([*(assignments or ()), *given])
    # Radios never transmit, and recordings never grow, for more slots than were asked for.
    may_extend = not (bench or remote or record_iq)
    with presenting(live, overrides, as_json=as_json, may_extend=may_extend) as view:
        with nullcontext() if view and not as_json else working("slots") as progress:
            result = rfduel.run(
                scenario,
                overrides,
                backend=backend,
                inline=inline,
                out=out,
                bench=bench,
                arm=arm,
                record_iq=record_iq,
                slot_s=slot_s,
                stall_s=stall_s,
                remote=hosts,
                live=view,
                progress=progress,
            )
        for shortfall in result.summary.get("bench", result.summary).get("unreached", ()):
            print(f"rfduel: {shortfall}", file=sys.stderr)
        if as_json:
            print_json(result.summary)
        else:
            _print_summary(result)


def _show_missing(roles: list[str]) -> None:
    print(f"Waiting for {', '.join(roles)}", file=sys.stderr)


def _print_summary(result: "rfduel.Run") -> None:
    from rfduel.scenario import contestants

    summary, fields = result.summary, result.metrics
    print("{game} on {backend}, seed {seed}: {slots:,} slots in {elapsed_s:.1f} s".format_map(summary))
    print(f"  {contestants(result.scenario)}")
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

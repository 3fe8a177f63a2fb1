"""`rfduel sweep`"""

from typing import Annotated

import typer

import rfduel
from rfduel.cli.common import (
    JsonOption,
    OutOption,
    PluginOption,
    ScenarioArgument,
    SetOption,
    print_json,
    register_plugins,
    working,
)


def sweep(
    scenario: ScenarioArgument,
    runs: Annotated[str, typer.Option(metavar="N", help="Seeds for each case; 1e4 will do.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to try, as in sensor.policy=pol,random. Repeatable."),
    ] = None,
    assignments: SetOption = None,
    backend: Annotated[str, typer.Option(metavar="NAME", help="link or iq.")] = "link",
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes.  [default: one for each core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask cluster, as in tcp://host:8786.")
    ] = None,
    plugins: PluginOption = None,
    out: OutOption = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write the tables as CSV too.")] = False,
    report: Annotated[bool, typer.Option(help="Draw report.html.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Play many seeds of many settings.

    It prints means with 95% intervals. The same command again resumes.
    """
    from rfduel.scenario import parse_overrides, parse_value
    from rfduel.sweeps.plan import parse_vary

    register_plugins(plugins)
    with working("runs") as progress:
        result = rfduel.sweep(
            scenario,
            parse_overrides(assignments or ()),
            runs=parse_value(runs),
            vary=parse_vary(vary or ()),
            backend=backend,
            out=out,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        if csv:
            result.write_csv()
        if report:
            result.write_report()
    if as_json:
        print_json(result.summary)
    else:
        print(result)
        print(f"Saved in {result.folder}" + (", with plots in report.html" if report else ""))

"""`rfduel tournament`"""

from typing import TYPE_CHECKING, Annotated

import typer

from rfduel.cli.common import JsonOption, PluginOption, SetOption, print_json, register_plugins, working
from rfduel.report.text import as_table

if TYPE_CHECKING:
    from rfduel.tournaments.play import Tournament

_POLICIES_IN_A_TABLE = 6


def tournament(
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", metavar="A,B", help="Sensor policies.  [default: all that are built in]"),
    ] = None,
    conditions: Annotated[
        list[str] | None,
        typer.Option("--against", metavar="A,B", help="Conditions, as in clean,markov.  [default: all]"),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Instances of each condition.")] = 208,
    seed: Annotated[int, typer.Option(metavar="N", help="Draws the instances.")] = 1,
    assignments: SetOption = None,
    plugins: PluginOption = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes.  [default: one for each core]")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play every hopping policy against every adversary.

    It prints their regret, with 95% intervals.
    """
    from rfduel.scenario import parse_overrides
    from rfduel.tournaments import play

    register_plugins(plugins)
    with working("runs") as progress:
        result = play.tournament(
            policies or (),
            conditions or (),
            parse_overrides(assignments or ()),
            runs=runs,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    if as_json:
        print_json(result.summary)
    else:
        _print_tables(result)


def _print_tables(result: "Tournament") -> None:
    rows = []
    for condition in result.conditions:
        estimates = {policy: result.estimate(condition, policy) for policy in result.policies}
        least = min(estimate.mean for estimate in estimates.values())
        rows.append(
            {
                policy: f"{100 * mean:5.2f} ±{100 * (high - mean):.2f}{'*' if mean == least else ''}"
                for policy, (mean, _, (_, high), _) in estimates.items()
            }
        )
    print(
        f"Regret in %, over {result.runs:,} instances, with 95% intervals. * marks the least in a condition."
    )
    for first in range(0, len(result.policies), _POLICIES_IN_A_TABLE):
        shown = result.policies[first : first + _POLICIES_IN_A_TABLE]
        named = zip(result.conditions, rows, strict=True)
        print("\n" + as_table([{"against": name} | {key: row[key] for key in shown} for name, row in named]))

"""`rfduel agent`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import rfduel
from rfduel.cli.common import (
    ArmOption,
    BenchOption,
    OutOption,
    PatienceOption,
    PluginOption,
    register_plugins,
)


def agent(
    role: Annotated[str, typer.Argument(help="A role that the conductor marked with --remote.")],
    conductor: Annotated[str, typer.Option(metavar="HOST[:PORT]", help="The conductor's --listen address.")],
    keys: Annotated[Path, typer.Option(metavar="PATH", help="agent.key, or its folder.")] = Path("keys"),
    bench: BenchOption = None,
    arm: ArmOption = False,
    plugins: PluginOption = None,
    patience_s: PatienceOption = 20.0,
    out: OutOption = None,
) -> None:
    """Play one role of a run that another host conducts."""
    register_plugins(plugins)
    print(f"{role}: joining {conductor}", file=sys.stderr)
    rfduel.join(role, conductor, keys, bench=bench, arm=arm, out=out, patience_s=patience_s)
    print(f"{role}: the run is complete")

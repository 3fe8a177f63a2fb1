"""`rfduel new`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from rfduel.cli.common import write_copy
from rfduel.core.errors import InputError


def new(
    name: Annotated[str, typer.Argument(help="The built-in scenario to start from.")] = "hopping",
    file: Annotated[Path | None, typer.Argument(help="Where to write it.  [default: NAME.toml]")] = None,
) -> None:
    """Write a commented scenario to start from."""
    from rfduel.core.settings import suggest
    from rfduel.scenario import built_in_scenarios

    name, built_in = name.lower(), built_in_scenarios()
    if name not in built_in:
        raise InputError(f"no built-in scenario {name!r}; {suggest(name, built_in)}")
    file = file or Path(f"{name}.toml")
    write_copy(built_in[name], file)
    print(f"Wrote {file}. Edit it, then: rfduel run {shlex.quote(str(file))}")

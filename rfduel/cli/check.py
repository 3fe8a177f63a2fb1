"""`rfduel check`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import rfduel


def check(
    file: Annotated[Path, typer.Argument(help="A Python file of policies, as for --plugin.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="options.KEY=VALUE", help="For brief.options. Repeatable."),
    ] = None,
) -> None:
    """Try a file's policies on easy and awkward games."""
    from rfduel.policies.base import KEY_OF_BASE
    from rfduel.policies.registry import find_policy
    from rfduel.scenario import parse_overrides

    options = {
        key.removeprefix("options."): value for key, value in parse_overrides(assignments or ()).items()
    }
    plugin = shlex.quote(str(file))
    for name in dict.fromkeys(rfduel.register(file)):
        for key in KEY_OF_BASE.values():
            if policy := find_policy(key, name):
                rfduel.check_policy(policy, options)
                print(f"{policy.__name__} conforms. Use it with: --plugin {plugin} --set {key}={name}")

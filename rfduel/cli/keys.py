"""`rfduel keys`"""

from pathlib import Path
from typing import Annotated

import typer


def keys(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put them.")] = Path("keys"),
) -> None:
    """Make the keys for a run on several hosts."""
    from rfduel.agents.wire.keys import write_keys

    conductor, agent = write_keys(folder)
    print(f"Keep {conductor} on the conductor's host, and copy {agent} to each other host.")

"""`rfduel replay`"""

from pathlib import Path
from typing import Annotated

import typer

from rfduel.cli.common import JsonOption, print_json
from rfduel.core.errors import RunError


def replay(
    source: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run made with --record-iq, or one of its recordings.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Put recorded IQ through the receivers again.

    If a decision differs, it names the slot and exits with 1.
    """
    from rfduel import iq_replay

    replays = iq_replay.replay(source)
    differences = {role: found.difference for role, found in replays.items() if found.difference}
    first = min(differences, key=lambda role: differences[role].slot, default=None)
    if as_json:
        print_json(
            {
                "identical": first is None,
                "slots": {role: found.slots for role, found in replays.items()},
                "first_difference": first and {"role": first, **differences[first]._asdict()},
            }
        )
    else:
        for role, (slots, difference) in replays.items():
            verdict = f"differs in slot {difference.slot}" if difference else "identical"
            print(f"{role}: {slots} slots, {verdict}")
    if first:
        slot, task, recorded, replayed = differences[first]
        raise RunError(
            f"slot {slot} is the first that differs, at the {first} ({task}): "
            f"recorded {recorded}; replayed {replayed}"
        )

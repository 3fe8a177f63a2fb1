"""`rfduel reproduce`"""

from pathlib import Path
from typing import Annotated

import typer

import rfduel
from rfduel.cli.common import JsonOption, OutOption, print_json, working


def reproduce(
    out: OutOption = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Seeds, and random layouts, for each claim.")] = 1000,
    as_json: JsonOption = False,
) -> None:
    """Draw both papers' figures, and test their claims."""
    with working("stages") as progress:
        result = rfduel.reproduce(out, runs=runs, progress=progress)
    if as_json:
        print_json(result)
        return
    for claim in result["claims"]:
        print("{paper:<4}  {where:<17}  {verdict:<22}  {says}".format_map(claim))
    print(f"The figures and what was measured: {Path(result['folder'], 'report.html')}")

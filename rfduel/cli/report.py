"""`rfduel report`"""

from pathlib import Path
from typing import Annotated

import typer

import rfduel


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run or a sweep.")],
) -> None:
    """Draw a run or a sweep as one self-contained page.

    The page is DIR/report.html, and takes the place of an earlier one.
    """
    print(rfduel.write_report(folder))

"""`rfduel report`"""

from pathlib import Path
from typing import Annotated

import typer

import rfduel


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run or a sweep.")]) -> None:
    """Write a folder's plots as one self-contained page, DIR/report.html."""
    print(rfduel.write_report(folder))

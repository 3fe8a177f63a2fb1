"""`rfduel report`"""

from pathlib import Path
from typing import Annotated

import typer

import rfduel


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]) -> None:
    """Write a folder's plots as one self-contained page, DIR/report.html."""
    print(rfduel.write_report(folder))

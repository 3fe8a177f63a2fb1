"""Options and output that several commands share."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import rfduel
from rfduel.core.errors import InputError

ScenarioArgument = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A TOML file, or a built-in name such as hopping or secrecy."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change one setting, as in sensor.policy=softmax. Repeatable."
    ),
]
BackendOption = Annotated[str, typer.Option(metavar="NAME", help="link, iq, soapy or gnuradio.")]
OutOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new or empty folder for the results.  [default: under runs/]"),
]
BenchOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The bench file, for real radios.")]
ArmOption = Annotated[
    bool, typer.Option("--arm", help="Allow the bench's radios to be opened, and to transmit.")
]
AntennaOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A radio's receiving connector.  [default: its driver's]")
]
PluginOption = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file of own policies. Repeatable."),
]
PatienceOption = Annotated[
    float, typer.Option(metavar="SECONDS", min=1, max=3600, help="How long a break in the network may last.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]

_PROGRESS_INTERVAL_S = 0.1


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rfduel {rfduel.__version__}")
        raise typer.Exit


def version_option(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def register_plugins(files: list[Path] | None) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        for file in files or ():
            rfduel.register(file)


def write_copy(original: Path, file: Path) -> None:
    """Refuses to overwrite."""
    try:
        with file.open("xb") as output:
            output.write(original.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}; name another file") from None


def print_json(value: Any) -> None:
    from rfduel.folders import to_json

    print(to_json(value))


def print_fields(fields: Mapping[str, Any]) -> None:
    """Print names and values in two columns."""
    width = max(map(len, fields), default=0)
    for name, value in fields.items():
        print(f"  {name.replace('_', ' '):<{width}}  {f'{value:.6g}' if isinstance(value, float) else value}")


@contextlib.contextmanager
def working(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Keep standard output for the result meanwhile. On a terminal, yields a callback for (done, total)."""
    with contextlib.redirect_stdout(sys.stderr):
        if not sys.stderr.isatty():
            yield None
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task, due_s = bar.add_task(label, total=None), 0.0

            def update(done: int, total: int) -> None:
                nonlocal due_s
                if time.monotonic() >= due_s:
                    due_s = time.monotonic() + _PROGRESS_INTERVAL_S
                    bar.update(task, completed=done, total=total)

            yield update

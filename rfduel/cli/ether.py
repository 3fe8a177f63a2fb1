"""`rfduel ether`"""

import shlex
import signal
import subprocess
from typing import Annotated, Literal

import typer

from rfduel.core.errors import InputError


def ether(
    command: Annotated[list[str] | None, typer.Argument(help="A program to run, after --.")] = None,
    clock: Annotated[
        Literal["stepped", "paced", "real"], typer.Option(help="How time passes for the radios.")
    ] = "stepped",
    attenuation_db: Annotated[float, typer.Option(help="The loss between any two radios.")] = 40.0,
    seed: Annotated[int, typer.Option(help="Sets the noise and each radio's imperfections.")] = 0,
) -> None:
    """Run a SoapySDR program among virtual radios.

    With no program, it serves them to other terminals until Ctrl-C.
    """
    from rfduel.sim.virtual.ether import virtual_ether

    with virtual_ether(clock, attenuation_db, seed) as running:
        if not command:
            for name, value in running.environment.items():
                print(f"export {name}={shlex.quote(value)}", flush=True)
            signal.pause()
            return
        try:
            raise typer.Exit(subprocess.call(command))
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None

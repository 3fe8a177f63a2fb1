"""The `rfduel` command. Each command's module imports what is heavy only when it runs."""

import functools
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Callable

import typer

from rfduel.cli.common import print_json, version_option
from rfduel.core.errors import InputError, RfduelError

COMMANDS = (
    "run",
    "sweep",
    "solve",
    "reproduce",
    "tournament",
    "view",
    "report",
    "new",
    "check",
    "sense",
    "replay",
    "doctor",
    "calibrate",
    "off",
    "flowgraph",
    "agent",
    "keys",
    "ether",
)
"""Each is a function of this name, in a module of this name."""


def main() -> None:
    """Exit status: 0 done, 2 bad input or a refusal, 1 a failed run, 130 interrupted."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle BLAS threads spin
    gc.set_threshold(100_000)  # collecting during the imports would be a tenth of a short command
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may lack a letter of a name
    app = typer.Typer(
        help="Learning radios against learning adversaries. Start with: rfduel run hopping",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(version_option)
    for name in COMMANDS:
        app.command()(_with_exit_status(getattr(importlib.import_module(f"{__name__}.{name}"), name)))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:  # respect nohup
            signal.signal(number, signal.default_int_handler)
    app(prog_name="rfduel")


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    """Turn foreseen errors into one message and a status, with no traceback."""

    @functools.wraps(command)
    def guarded(*arguments: object, **options: object) -> None:
        try:
            command(*arguments, **options)
        except BrokenPipeError:
            raise  # typer ends quietly, as after `| head`
        except (RfduelError, OSError, MemoryError, KeyboardInterrupt) as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            message = "interrupted" if interrupted else str(error)
            if isinstance(error, MemoryError):
                message = f"out of memory. {error}"
            if options.get("as_json") and (summary := getattr(error, "summary", None)):
                print_json(summary)
            print(f"rfduel: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            sys.exit(130 if interrupted else 2 if isinstance(error, InputError) else 1)

    return guarded

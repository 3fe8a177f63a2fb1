"""`rfduel view`, and how `rfduel run --live` starts and ends."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rfduel.live.show import LiveView

TALK_SLOTS = 10**7
"""More than any talk uses, and few enough that a forgotten run does not fill the disk."""
_WAIT_FOR_PAGE_S = 30.0
_LONGEST_VIEW_S = 24 * 3600.0


def view(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]) -> None:
    """Play a run back in the browser, until Ctrl-C."""
    from rfduel.live.show import LiveView

    with LiveView() as page:
        page.play_back(folder)
        _until_interrupted()


@contextlib.contextmanager
def presenting(
    live: bool, overrides: dict[str, Any], *, as_json: bool, may_extend: bool
) -> Iterator["LiveView | None"]:
    """The view for a run, if it is `live`.

    A talk is a run at a terminal. It waits for the page, and stays up for playback. If `may_extend`, it plays
    until it is stopped. A script's run ends by itself.
    """
    if not live:
        yield None
        return
    from rfduel.live.show import LiveView

    talk = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    if talk and may_extend and "slots" not in map(str.lower, overrides):
        overrides["slots"] = TALK_SLOTS
    with LiveView(None if as_json else "talk", _WAIT_FOR_PAGE_S if talk else 0.0) as page:
        yield page
        if talk:
            _until_interrupted()


def _until_interrupted() -> None:
    with contextlib.suppress(KeyboardInterrupt):
        print("The page plays the run back, until Ctrl-C.", file=sys.stderr, flush=True)
        time.sleep(_LONGEST_VIEW_S)

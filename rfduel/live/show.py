"""The live view from Python, as `rfduel run --live` and `rfduel view` use it."""

import importlib.util
import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Literal

from rfduel.core.errors import InputError, RunError
from rfduel.live.director import Director
from rfduel.live.stage import Stage
from rfduel.match import Match
from rfduel.results import open_run
from rfduel.run_folder import RunFolder

if TYPE_CHECKING:
    from rfduel.live.server import Server


def _print_address(address: str) -> None:
    print(f"Open {address}", file=sys.stderr, flush=True)


class LiveView:
    """A page for one run: pass it to `rfduel.run` as `live`, or call `play_back`. It is up until `close`.

    `pace` is the most slots a second at first: None for no limit, and "talk" for what an audience can
    follow. The first slot waits up to `wait_s` for the page to be opened. `announce` is told the address.
    """

    def __init__(
        self,
        pace: float | Literal["talk"] | None = "talk",
        wait_s: float = 0.0,
        announce: Callable[[str], object] = _print_address,
    ) -> None:
        if not all(map(importlib.util.find_spec, ("tornado", "plotly"))):
            raise InputError("the live view needs Tornado and Plotly; in the clone: pip install -e '.[live]'")
        if pace not in (None, "talk") and not (isinstance(pace, Real) and 0 < float(pace) < math.inf):
            raise InputError(f"the pace must be above 0 slots a second, 'talk' or None, got {pace!r}")
        self._pace, self._wait_s, self._announce = pace, wait_s, announce
        self._made_s = time.monotonic()
        self._server: Server | None = None
        self._stack = ExitStack()

    def play_back(self, folder: str | PathLike[str]) -> str:
        """Show a run folder, finished or not. Returns the address."""
        run = open_run(folder)
        if not run.summary["slots"]:
            raise InputError(f"{run.folder} holds no slots to play back")
        stage = Stage(run.folder, run.scenario, run.summary)
        self._stack.callback(stage.tape.close)
        try:
            stage.frame(None)
        except (LookupError, ValueError, OSError) as error:
            raise InputError(
                f"the tables of {run.folder} are damaged, or not this scenario's: {error}"
            ) from None
        return self._serve(stage).address

    def direct(self, match: Match, folder: RunFolder, slot_s: float | None) -> Director:
        """Called by the run, once its agents are ready."""
        stage = Stage(folder.path, match.setup.scenario, folder.summary)
        self._stack.callback(stage.tape.close)
        pace = stage.scene.talk_pace if self._pace == "talk" else self._pace
        stage.director = director = Director(match, folder, slot_s, pace, self._deadline_s(match))
        self._serve(stage).watched.wait(self._wait_s)
        return director

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> "LiveView":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _serve(self, stage: Stage) -> "Server":
        from rfduel.live.server import Server

        if self._server is not None:
            raise InputError("a live view shows one run; make another for the next")
        try:
            self._server = Server(stage)
        except OSError as error:
            raise RunError(f"the live view cannot listen on loopback: {error.strerror}") from None
        self._stack.callback(self._server.close)
        self._announce(self._server.address)
        return self._server

    def _deadline_s(self, match: Match) -> float:
        """No later than the end of the bench's permits, which date from the opening of the radios."""
        if not match.backend.timed:
            return math.inf
        from rfduel.backends.bench import interlock_of

        return self._made_s + interlock_of(match.setup).bench.time_limit_s

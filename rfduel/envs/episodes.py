"""Opens one match after another, for every kind of environment."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rfduel.backends import Setup, open_backend
from rfduel.core.errors import InputError
from rfduel.core.settings import suggest, to_toml
from rfduel.envs.seats import players, seats_for
from rfduel.folders import claim_folder
from rfduel.match import inline_match, process_match
from rfduel.results import SCENARIO_FILE
from rfduel.scenario import ScenarioSource, game_name, load_scenario

_SEED_RANGE = 2**31


class Episodes:
    """An episode is one run of the scenario. With the same seed and moves it equals `rfduel run`."""

    def __init__(
        self,
        scenario: ScenarioSource,
        roles: Sequence[str | None] | None,
        runs: int = 1,
        *,
        overrides: Mapping[str, Any] | None = None,
        backend: str = "link",
        bench: str | PathLike[str] | None = None,
        arm: bool = False,
        inline: bool = True,
        game: str | None = None,
        render_mode: None = None,
    ) -> None:
        """`roles` are played from outside. None is every player, and None in a list the game's first."""
        loaded = load_scenario(scenario, overrides)
        if game not in (None, found := game_name(loaded)):
            raise InputError(f"this is a {found} scenario; make rfduel/{found.title()}-v0 for it")
        known = players(loaded)
        self.roles = known if roles is None else [role or known[0] for role in roles]
        for role in self.roles:
            if role not in known:
                raise InputError(f"no player is called {role!r}; {suggest(role, known)}")
        if "sensor" in self.roles:  # its own policy is never asked, so spare building a large one
            loaded = load_scenario(loaded, {"sensor.policy": "random"})
        path = None if bench is None else str(Path(bench).absolute())
        self._setup = Setup(scenario=loaded, backend=backend.lower(), bench=path, armed=arm)
        opened = open_backend(self._setup.backend)
        opened.check(self._setup)
        self._on_radios = opened.timed
        if runs > 1 and (self._on_radios or not inline):
            raise InputError("radios and agent processes play one run at a time; use num_envs=1")
        self._runs, self._inline = runs, inline
        self.slots, self.seats = loaded.slots, seats_for(loaded, self.roles)
        self._open = ExitStack()
        weakref.finalize(self, self._open.close)  # a forgotten environment must not hold its radios

    def begin(self, seed: int | None, random: np.random.Generator) -> None:
        """Start over. Run k has seed `seed + k`, and without a seed one is drawn from `random`."""
        self.close()
        seed = int(random.integers(_SEED_RANGE)) if seed is None else seed
        setup = msgspec.structs.replace(
            self._setup, scenario=msgspec.structs.replace(self._setup.scenario, seed=seed)
        )
        if self._on_radios:  # every transmission goes into a log
            folder = claim_folder(None, f"{game_name(setup.scenario)}-episode", SCENARIO_FILE)
            (folder / SCENARIO_FILE).write_text(to_toml(setup.scenario), encoding="utf-8")
            setup = msgspec.structs.replace(setup, folder=str(folder))
        match = inline_match(setup, seed + np.arange(self._runs)) if self._inline else process_match(setup)
        self.seats.begin(self._open.enter_context(match).loop, self._runs)

    def close(self) -> None:
        self._open.close()

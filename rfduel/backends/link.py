"""The `link` backend: the papers' formulas, in virtual time."""

from rfduel.agents.agent import FrontEnd
from rfduel.agents.game import Game
from rfduel.backends import Backend, Setup
from rfduel.core.errors import InputError


class LinkBackend(Backend):
    def check(self, setup: Setup) -> None:
        super().check(setup)
        if setup.record_iq:
            raise InputError("the link backend has no samples to record; add --backend iq")

    def front_end(self, setup: Setup, game: Game, role: str) -> FrontEnd:
        return game.link_front_end(role)


BACKEND = LinkBackend

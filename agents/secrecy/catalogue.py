"""The built-in policies of the secrecy game, by the names that scenarios use."""

from collections.abc import Callable

from rfduel.agents.secrecy.adaptive import AdaptiveAlice, AdaptiveEavesdropper
from rfduel.agents.secrecy.hqla import Hqla, RandomPlayer
from rfduel.agents.secrecy.policy import SecrecyBrief, SecrecyPolicy

Catalogue = dict[str, Callable[[SecrecyBrief], SecrecyPolicy]]

ALICE_POLICIES: Catalogue = {"adaptive": AdaptiveAlice, "hqla": Hqla, "random": RandomPlayer}
EAVESDROPPER_POLICIES: Catalogue = {"adaptive": AdaptiveEavesdropper, "hqla": Hqla, "random": RandomPlayer}

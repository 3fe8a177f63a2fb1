"""The jammer's policies."""

import numpy as np

from rfduel.agents.hopping.policy import JammerBrief, JammerPolicy
from rfduel.core.arrays import Bools
from rfduel.core.settings import SettingError


class PeriodicJammer(JammerPolicy):
    """Repeats its pattern, the paper's beta. Slot 1 plays the first row."""

    def __init__(self, brief: JammerBrief) -> None:
        if brief.settings.pattern is None:
            raise SettingError("jammer.pattern", "missing; a periodic jammer needs one")
        self._phases = [np.tile(np.array(row), (brief.keys.size, 1)) for row in brief.settings.pattern]

    def choose(self, slot: int) -> Bools:
        return self._phases[(slot - 1) % len(self._phases)]

"""Puts the secrecy game together from its settings."""

from collections.abc import Mapping
from typing import Any, cast

from rfduel.agents.agent import Agent, FrontEnd, Gather, Policy
from rfduel.agents.catalogue import look_up
from rfduel.agents.secrecy.catalogue import ALICE_POLICIES, EAVESDROPPER_POLICIES
from rfduel.agents.secrecy.geometry import check_arrivals
from rfduel.agents.secrecy.link import LinkAlice, LinkEavesdropper, LinkReceiver
from rfduel.agents.secrecy.loop import SecrecyLoop
from rfduel.agents.secrecy.policy import SecrecyBrief
from rfduel.agents.secrecy.roles import Alice, Eavesdropper, Receiver
from rfduel.agents.secrecy.settings import BOB, FIRST_EAVESDROPPER, SecrecySettings
from rfduel.agents.secrecy.tally import SecrecyTally
from rfduel.core.arrays import Ints
from rfduel.core.streams import stream_keys


class SecrecyGame:
    def __init__(self, settings: SecrecySettings, seeds: Ints) -> None:
        self.settings, self.seeds = settings, seeds

    def check(self) -> None:
        check_arrivals(self.settings, self.seeds)

    def agent_type(self, role: str) -> type[Agent]:
        return {"alice": Alice, "bob": Receiver}.get(role, Eavesdropper)

    def policy(self, role: str) -> Policy | None:
        if role == "bob":
            return None
        settings, powers = self.settings, self.settings.alice.powers
        keys = stream_keys(self.seeds, f"{role}.policy")
        brief = SecrecyBrief(keys, len(powers), powers, settings.eavesdropper_count, None, settings.learning)
        if role == "alice":
            return look_up("alice.policy", settings.alice.policy, ALICE_POLICIES)(brief)
        index = settings.roles.index(role) - FIRST_EAVESDROPPER
        name = settings.for_each_eavesdropper(settings.eavesdroppers.policy)[index]
        return look_up("eavesdroppers.policy", name, EAVESDROPPER_POLICIES)(
            brief._replace(actions=2, eavesdropper=index)
        )

    def link_front_end(self, role: str) -> FrontEnd:
        if role == "alice":
            return LinkAlice(self.settings)
        if role == "bob":
            return LinkReceiver(self.settings, self.seeds, BOB)
        return LinkEavesdropper(self.settings, self.seeds, self.settings.roles.index(role))

    def agent(self, role: str, front_end: Any, policy: Any) -> Agent:
        if role == "alice":
            return Alice(self.settings, self.seeds, front_end, policy)
        if role == "bob":
            return Receiver(self.settings, self.seeds, role, front_end)
        return Eavesdropper(self.settings, self.seeds, role, front_end, policy)

    def loop(self, agents: Mapping[str, Agent], gather: Gather, timed: bool) -> SecrecyLoop:
        alice, bob, *eavesdroppers = (cast(Any, agents[role]) for role in self.settings.roles)
        return SecrecyLoop(self.settings, self.seeds, alice, bob, eavesdroppers, gather, timed)

    def tally(self, slots: int) -> SecrecyTally:
        return SecrecyTally(self.seeds.size, slots)

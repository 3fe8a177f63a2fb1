"""Puts the hopping game together from its settings."""

from collections.abc import Mapping
from typing import Any, cast

from rfduel.agents.agent import Agent, FrontEnd, Gather, Policy
from rfduel.agents.catalogue import look_up
from rfduel.agents.hopping.catalogue import JAMMER_POLICIES, SENSOR_POLICIES
from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.estimator import Estimator
from rfduel.agents.hopping.jammer import Jammer
from rfduel.agents.hopping.link import LinkEstimator, LinkJammer, LinkSensor
from rfduel.agents.hopping.loop import HoppingLoop
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.policy import JammerBrief, SensorBrief
from rfduel.agents.hopping.sensor import Sensor
from rfduel.agents.hopping.settings import HoppingSettings
from rfduel.agents.hopping.tally import HoppingTally
from rfduel.core.arrays import Ints
from rfduel.core.streams import stream_keys


class HoppingGame:
    def __init__(self, settings: HoppingSettings, seeds: Ints) -> None:
        self.settings, self.seeds = settings, seeds

    def check(self) -> None:
        PlantModel.from_settings(self.settings.plant)

    def agent_type(self, role: str) -> type[Agent]:
        return {"sensor": Sensor, "estimator": Estimator, "jammer": Jammer}[role]

    def policy(self, role: str) -> Policy | None:
        settings, channels = self.settings, self.settings.channels.count
        keys = stream_keys(self.seeds, f"{role}.policy")
        if role == "sensor":
            brief = SensorBrief(keys, channels, settings.sensor, len(settings.jammer.pattern or [0]))
            return look_up("sensor.policy", settings.sensor.policy, SENSOR_POLICIES)(brief)
        if role == "jammer":
            kind = look_up("jammer.kind", settings.jammer.kind, JAMMER_POLICIES)
            return kind(JammerBrief(keys, channels, settings.jammer))
        return None

    def link_front_end(self, role: str) -> FrontEnd:
        if role == "sensor":
            return LinkSensor(self.seeds.size)
        if role == "estimator":
            return LinkEstimator(Channels(self.settings.channels, self.seeds), self.seeds.size)
        return LinkJammer()

    def agent(self, role: str, front_end: Any, policy: Any) -> Agent:
        if role == "sensor":
            return Sensor(self.settings, self.seeds, front_end, policy)
        if role == "estimator":
            return Estimator(self.settings, self.seeds, front_end)
        return Jammer(front_end, policy)

    def loop(self, agents: Mapping[str, Agent], gather: Gather, timed: bool) -> HoppingLoop:
        sensor, estimator = cast(Sensor, agents["sensor"]), cast(Estimator, agents["estimator"])
        return HoppingLoop(
            self.settings, self.seeds, sensor, estimator, cast(Jammer, agents["jammer"]), timed
        )

    def tally(self, slots: int) -> HoppingTally:
        return HoppingTally(self.settings, self.seeds.size)

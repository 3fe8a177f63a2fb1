"""Puts the hopping game together from its settings."""

from collections.abc import Mapping
from typing import Any, cast

from msgspec.structs import replace

from rfduel.agents.agent import Agent, FrontEnd, Gather, Policy
from rfduel.agents.catalogue import look_up
from rfduel.agents.hopping.catalogue import JAMMER_POLICIES, SENSOR_POLICIES
from rfduel.agents.hopping.channels import Channels
from rfduel.agents.hopping.estimator import Estimator
from rfduel.agents.hopping.jammer import Jammer
from rfduel.agents.hopping.jammers import true_period
from rfduel.agents.hopping.link import LinkEstimator, LinkJammer, LinkSensor
from rfduel.agents.hopping.loop import HoppingLoop
from rfduel.agents.hopping.model import PlantModel
from rfduel.agents.hopping.policy import JammerBrief, SensorBrief, SensorPolicy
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
        settings = self.settings
        if role == "sensor":
            return self.sensor_policy(settings.sensor.policy)
        if role == "jammer":
            return look_up("jammer.kind", settings.jammer.kind, JAMMER_POLICIES)(self.jammer_brief())
        return None

    def sensor_policy(self, name: str) -> SensorPolicy:
        return look_up("sensor.policy", name, SENSOR_POLICIES)(self.sensor_brief())

    def sensor_brief(self) -> SensorBrief:
        channels, keys = self.settings.channels, stream_keys(self.seeds, "sensor.policy")
        period = true_period(self.settings.jammer, channels.count)
        scale = max(map(abs, channels.mean_range)) or 1.0
        return SensorBrief(keys, channels.count, self.settings.sensor, period, scale)

    def jammer_brief(self) -> JammerBrief:
        keys = stream_keys(self.seeds, "jammer.policy")
        return JammerBrief(keys, self.settings.channels.count, self.settings.jammer)

    def link_front_end(self, role: str) -> FrontEnd:
        if role == "sensor":
            return LinkSensor(self.seeds.size)
        if role == "estimator":
            return LinkEstimator(Channels(self.settings.channels, self.seeds), self.seeds.size)
        return LinkJammer()

    def agent(self, role: str, front_end: Any, policy: Any) -> Agent:
        if role == "sensor":
            settings = self.settings
            if settings.jammer.hidden:  # a cable cannot hide a transmitter, so every backend misses it alike
                settings = replace(settings, impairments=replace(settings.impairments, miss=1.0))
            return Sensor(settings, self.seeds, front_end, policy, self.sensor_policy)
        if role == "estimator":
            return Estimator(self.settings, self.seeds, front_end)
        return Jammer(front_end, policy)

    def loop(self, agents: Mapping[str, Agent], gather: Gather, timed: bool) -> HoppingLoop:
        sensor, estimator = cast(Sensor, agents["sensor"]), cast(Estimator, agents["estimator"])
        return HoppingLoop(
            self.settings, self.seeds, sensor, estimator, cast(Jammer, agents["jammer"]), timed, gather
        )

    def tally(self, slots: int) -> HoppingTally:
        return HoppingTally(self.settings, self.seeds.size)

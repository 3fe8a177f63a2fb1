"""A sensor that keeps one channel for each phase for as long as its packets arrive.

rfduel run hopping --plugin examples/own_policy.py --set sensor.policy=sticky
"""

import rfduel


class Sticky(rfduel.SensorPolicy):
    def __init__(self, brief):
        super().__init__(brief)
        self.plan = [brief.channels - 1] * (brief.period or 1)

    def choose(self, slot):
        return self.plan[slot % len(self.plan)]

    def learn(self, slot, channel, feedback):
        if not feedback.acknowledged:
            self.plan[slot % len(self.plan)] = self.brief.rng.integers(self.brief.channels)


if __name__ == "__main__":
    rfduel.check_policy(Sticky)
    print(rfduel.run("hopping", {"sensor.policy": Sticky}).metrics)
    print(rfduel.sweep("hopping", runs=200, vary={"sensor.policy": ["pol", Sticky]}))

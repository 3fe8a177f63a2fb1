"""Train a table of channel values in the vector environment, then play it on the virtual bench.

python examples/train_then_bench.py [BACKEND]
"""

import sys

import gymnasium
import numpy as np

import rfduel
import rfduel.envs

envs = gymnasium.make_vec("rfduel/Hopping-v0", num_envs=256)
shape = envs.single_observation_space.nvec[0], envs.single_action_space.n  # phases, channels
earned, tried = np.zeros(shape), np.zeros(shape)
observations, _ = envs.reset(seed=0)
envs.action_space.seed(0)
for _ in range(100):
    phases, channels = observations[:, 0], envs.action_space.sample()
    observations, rewards, *_ = envs.step(channels)
    np.add.at(earned, (phases, channels), rewards)
    np.add.at(tried, (phases, channels), 1)
envs.close()
best_channels = (earned / tried).argmax(axis=1)


class Trained(rfduel.SensorPolicy):
    def choose(self, slot):
        return best_channels[(slot - 1) % len(best_channels)]


backend = sys.argv[1] if len(sys.argv) > 1 else "soapy"
run = rfduel.run("hopping", {"sensor.policy": Trained}, backend=backend, slots=100)
print(
    f"channels {best_channels}: delivered {run.metrics['delivered']:.0%}, regret {run.metrics['regret']:.0%}"
)

"""How long one decision of a hopping policy takes (choose, then learn), against SMPyBandits' UCB."""

import importlib.util
import sys
import time

import numpy as np

from rfduel.agents.hopping.catalogue import SENSOR_POLICIES
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY, SensorBrief
from rfduel.agents.hopping.settings import SensorSettings
from rfduel.core.streams import stream_keys

SLOTS = 20_000


def game(channels, period):
    """Each slot's outcome and reward on each channel, with a runs axis last."""
    random = np.random.default_rng(0)
    jammed = np.resize(random.random((period, channels)) < 0.4, (SLOTS, channels))
    rewards = np.clip(random.normal(np.linspace(0.2, 0.8, channels), 0.1, jammed.shape), 0, 1) * ~jammed
    return np.where(jammed, BUSY, ACKNOWLEDGED)[..., None], rewards[..., None]


def ours_us(name, outcomes, rewards):
    brief = SensorBrief(stream_keys(np.arange(1), "benchmark"), outcomes.shape[1], SensorSettings(), 1)
    policy, start_s = SENSOR_POLICIES[name](brief), time.process_time()
    for slot in range(len(outcomes)):
        channel = policy.choose(slot + 1)
        policy.learn(slot + 1, channel, outcomes[slot, channel[0]], rewards[slot, channel[0]])
    return (time.process_time() - start_s) / len(outcomes) * 1e6


def peer_us(rewards):
    from UCBalpha import UCBalpha

    policy, start_s = UCBalpha(rewards.shape[1]), time.process_time()
    policy.startGame()
    with np.errstate(all="ignore"):
        for slot in range(SLOTS):
            channel = policy.choice()
            policy.getReward(channel, rewards[slot, channel, 0])
    return (time.process_time() - start_s) / SLOTS * 1e6


def main():
    package = importlib.util.find_spec("SMPyBandits")
    if package:  # its policies are imported alone, since the whole package needs an older scipy
        sys.path.append(f"{package.submodule_search_locations[0]}/Policies")
    for channels, period in ((4, 7), (16, 31), (16, SLOTS), (64, 256)):
        outcomes, rewards = game(channels, period)
        line = f"{channels:2} channels, {'no period' if period == SLOTS else f'period {period}':10}"
        for name in ("ucb", "adaptive"):
            ours_us(name, outcomes[:10], rewards[:10])
            took_us = ours_us(name, outcomes, rewards)
            line += f"  {name} {took_us:5.1f} us"
        if package:
            theirs_us = peer_us(rewards)
            line += f"  SMPyBandits UCB {theirs_us:5.1f} us  ratio to adaptive {theirs_us / took_us:.1f}"
        print(line)


if __name__ == "__main__":
    main()

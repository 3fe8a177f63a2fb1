"""What a delivery on each channel is worth. It is the same in every phase, and free of the rewards' unit."""

import math

from rfduel.agents.hopping.adaptive.state import Record, Records
from rfduel.core.jit import slot_kernel

_OPTIMISM = 1.0
_POOLED_WEIGHT = 10.0  # deviations of its own at which a channel's noise counts as much as the others'
_DEVIATIONS_KEPT = 1 - 1 / 500
_CUSUM_SLACK = 0.5
_CUSUM_LIMIT = 11.0
_REWARDS_AFTER_CHANGE = 0.3
_WANDER = 1e-5  # of a mean, in each slot, as a share of the variance among channels
_LARGEST = 1e100
_TINY = 1e-24


@slot_kernel
def note_reward(mind: Record, channels: Records, chosen: int, reward: float) -> None:
    """Update the mean, and start again where a two-sided CUSUM finds that it has changed."""
    if mind.unit == 0.0:
        mind.unit = abs(reward)
    reward = min(max(reward / mind.unit, -_LARGEST), _LARGEST) if reward else 0.0
    channel = channels[chosen]
    error = reward - channel.quality
    if channel.rewards >= 1.0:
        squared = error * error * channel.rewards / (channel.rewards + 1)
        if mind.deviations >= _POOLED_WEIGHT:
            variance = _noise(channel, mind.scatter / mind.deviations) + _TINY
            squared = min(squared, 25 * variance)
            score = math.copysign(math.sqrt(squared / variance), error)
            channel.rise = max(channel.rise + score - _CUSUM_SLACK, 0.0)
            channel.fall = max(channel.fall - score - _CUSUM_SLACK, 0.0)
        mind.scatter = mind.scatter * _DEVIATIONS_KEPT + squared
        mind.deviations = mind.deviations * _DEVIATIONS_KEPT + 1
        channel.scatter = channel.scatter * _DEVIATIONS_KEPT + squared
        channel.deviations = channel.deviations * _DEVIATIONS_KEPT + 1
    if max(channel.rise, channel.fall) > _CUSUM_LIMIT:
        for each in range(channels.size):  # what moved one channel has probably moved the others
            other = channels[each]
            other.rewards, other.rise, other.fall = min(other.rewards, _REWARDS_AFTER_CHANGE), 0.0, 0.0
    channel.rewards = channel.rewards + 1 if channel.rewards >= 1.0 else 1.0
    channel.quality += error / channel.rewards


@slot_kernel
def appraise(mind: Record, channels: Records, horizon_slots: float) -> None:
    """Set each `worth`: an upper confidence bound in the manner of MOSS, above that of a lost slot."""
    lowest, highest = math.inf, -math.inf
    for each in range(channels.size):
        if channels[each].rewards > 0.0:
            quality = channels[each].quality
            lowest, highest = min(lowest, quality), max(highest, quality)
    if lowest > highest:
        lowest = highest = 0.0
    between = (highest - lowest) ** 2 / 8
    pooled = (mind.scatter + between) / (mind.deviations + 1)
    lost = min(2 * lowest, 0.0) - _TINY  # a delivery beats a loss even where rewards are negative
    for each in range(channels.size):
        channel = channels[each]
        if channel.rewards < 1.0:
            unknown = highest + 0.3 * (highest - lost) + math.sqrt(pooled)
            channel.worth = unknown - lost + 0.01 * (channel.quality - highest) * (channel.rewards > 0.0)
            continue
        variance = _noise(channel, pooled) / channel.rewards
        variance += _WANDER * between * min(mind.slot - channel.seen_slot, 1 / _WANDER)
        boldness = _OPTIMISM * math.log(1 + horizon_slots / channel.rewards)
        channel.worth = channel.quality + math.sqrt(boldness * variance) - lost


@slot_kernel
def _noise(channel: Record, pooled: float) -> float:
    return float((channel.scatter + _POOLED_WEIGHT * pooled) / (channel.deviations + _POOLED_WEIGHT))

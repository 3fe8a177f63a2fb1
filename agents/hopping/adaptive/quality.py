"""What a delivery on each channel is worth. It is the same in every phase, and free of the rewards' unit."""

import math

from rfduel.agents.hopping.adaptive.state import Record, Records, subkernel

_OPTIMISM = 0.55
_EARLY_SLOTS = 300.0
_UNTRIED_BONUS = 0.03
_FIRST_NOISE = 0.5  # the noise assumed before any is seen, as a share of the variance among channels
_POOLED_WEIGHT = 10.0  # deviations of its own at which a channel's noise counts as much as the others'
_DEVIATIONS_KEPT = 1 - 1 / 500
_CUSUM_SLACK = 0.5
_CUSUM_LIMIT = 14.0
_REWARDS_AFTER_CHANGE = 0.3
_WANDER = 3e-6  # of a mean, in each slot, as a share of the variance among channels
_LARGEST = 1e100
_TINY = 1e-24


@subkernel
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


@subkernel
def appraise(mind: Record, channels: Records) -> None:
    """Set each `worth`: an upper confidence bound in the manner of MOSS, above that of a lost slot."""
    tried = total = squares = 0.0
    for each in range(channels.size):
        tried += channels[each].rewards > 0.0
        total += channels[each].quality
    usual = total / max(tried, 1.0)
    for each in range(channels.size):
        squares += (channels[each].quality - usual) ** 2 * (channels[each].rewards > 0.0)
    among = squares / max(tried - 1, 1.0) + _TINY
    pooled = (mind.scatter + _FIRST_NOISE * among) / (mind.deviations + 1)
    lowest, highest = math.inf, usual
    for each in range(channels.size):
        channel = channels[each]
        if channel.rewards >= 1.0:
            variance = _noise(channel, pooled) / channel.rewards
            variance += _WANDER * among * min(mind.slot - channel.seen_slot, 1 / _WANDER)
            boldness = _OPTIMISM * math.log(1 + (mind.slots + _EARLY_SLOTS) / channel.rewards)
            channel.worth = channel.quality + math.sqrt(boldness * variance)
            lowest, highest = min(lowest, channel.worth), max(highest, channel.worth)
    lost = min(2 * lowest, 0.0) - _TINY  # a delivery beats a loss even where rewards are negative
    for each in range(channels.size):
        channel = channels[each]
        untried = channel.rewards < 1.0
        channel.worth = (highest - lost) * (1 + _UNTRIED_BONUS) if untried else channel.worth - lost


@subkernel
def _noise(channel: Record, pooled: float) -> float:
    return float((channel.scatter + _POOLED_WEIGHT * pooled) / (channel.deviations + _POOLED_WEIGHT))

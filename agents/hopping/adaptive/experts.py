"""Forecasts which channels are clear, by a Bayesian mixture of experts that may switch in any slot.

| Expert | Takes the jammer for |
|---|---|
| the chains | a Markov chain on each channel, each at its own rate; the first is i.i.d. |
| FOLLOWER | a function of how long ago the sensor last sent on a channel |
| HABIT | a function of how many hops ago the sensor last made this hop |
| PERIODIC | the schedule |
| AHEAD, BEHIND | the schedule, slipped by one slot |
| BLANK | something new |
"""

import math

from rfduel.agents.hopping.adaptive import schedule
from rfduel.agents.hopping.adaptive.evidence import CLEAR_AT_FIRST, count_outcome, fade, likelihood, posterior
from rfduel.agents.hopping.adaptive.state import (
    AHEAD,
    BEHIND,
    BLANK,
    CHAINS,
    EXPERTS,
    FOLLOWER,
    HOPS,
    LIVE,
    LONGEST_FOLLOWING,
    PERIODIC,
    Record,
    Records,
    Tables,
    subkernel,
)
from rfduel.agents.hopping.policy import ACKNOWLEDGED, BUSY

_IID = 0
_CHAIN_RATES = (1e3, 1 / 3, 1 / 12, 1 / 48)  # how fast each forgets its state, in 1 / slots
_REMEMBERED_VISITS = 400
_VISITS_KEPT = 1 - 1 / _REMEMBERED_VISITS
_POOLED_VISITS = 30.0
_SWITCH = 1e-4  # the chance in each slot that a given expert takes over
_SURE = 0.9
_DISCREDITED = 0.02
_TRUST = 0.01  # how much a trusted schedule gains on the other experts in each slot
_OPTIMISM = 1.2  # standard deviations
_CHAIN_LOOKAHEAD = 0.4  # of a chain's memory, over which a channel found clear pays off
_CELL_LOOKAHEAD_SLOTS = 1200.0  # the same for a cell of the schedule
_HINT_LOG_ODDS = 2.0
_MOST_LOG_ODDS = 7.0


@subkernel
def begin(mind: Record, tables: Tables, scratch: Tables, slot: int) -> None:
    """Start at this slot, knowing nothing but the hint."""
    mind.slot = slot - 1
    count_outcome(mind, 1.0, ACKNOWLEDGED)
    schedule.restart(mind, slot)
    if mind.hint:
        schedule.adopt(mind, tables, scratch, mind.hint, slot)
    _reset_weights(mind)
    if mind.hint:
        _weigh_schedule(mind, _HINT_LOG_ODDS)


@subkernel
def forecast(mind: Record, channels: Records, tables: Tables, slot: int) -> None:
    """Set every channel's `forecast`, and its `clear`: their mixture, with optimism where counts are few."""
    period, unseen = max(mind.period, 1), schedule.unseen_clear(mind)
    phase = (slot + mind.offset) % period
    phases = (phase, phase + 1 if phase + 1 < period else 0, phase - 1 if phase else period - 1)
    for index in range(channels.size):
        channel = channels[index]
        for chain in range(CHAINS):
            usual = _usual(mind, channel, chain)
            kept = fade(_CHAIN_RATES[chain] * (slot - channel.seen_slot)) if channel.seen_slot else 0.0
            channel.forecast[chain] = usual + kept * (channel.belief[chain] - usual)
        clear = mind.weight[_IID] * _optimism(channel.forecast[_IID], channel.visits[_IID])
        for kind, age in enumerate(_ages(mind, channel, tables, slot, index)):
            visits = mind.followed_visits[kind, age]
            channel.forecast[FOLLOWER + kind] = followed = _rate(mind.followed_clear[kind, age], visits)
            clear += mind.weight[FOLLOWER + kind] * _optimism(followed, visits)
        channel.forecast[BLANK] = CLEAR_AT_FIRST
        for shift in range(3):
            channel.forecast[PERIODIC + shift] = schedule.cell_clear(
                tables[LIVE, phases[shift], index], unseen
            )
        for expert in range(EXPERTS):
            clear += mind.weight[expert] * channel.forecast[expert]
        channel.clear = clear


@subkernel
def future_gains(mind: Record, channel: Record) -> float:
    """In how many later slots a look at this channel now is expected to let the sensor use it."""
    slots = mind.weight[PERIODIC] * channel.forecast[PERIODIC] * _CELL_LOOKAHEAD_SLOTS / max(mind.period, 1)
    for chain in range(1, CHAINS):
        slots += mind.weight[chain] * channel.forecast[chain] * _CHAIN_LOOKAHEAD / _CHAIN_RATES[chain]
    return float(slots)


@subkernel
def observe(
    mind: Record, channels: Records, tables: Tables, scratch: Tables, slot: int, chosen: int, outcome: int
) -> None:
    """Take in the outcome on a channel whose `forecast` is this slot's."""
    channel = channels[chosen]
    clear = _reweigh(mind, channel, slot, outcome)
    usual = channel.forecast[_IID]
    schedule.remember(mind, tables, slot, chosen, outcome, posterior(mind, usual, outcome) - usual)
    _count_visit(mind, channel, tables, slot, chosen, outcome)
    count_outcome(mind, posterior(mind, clear, outcome), outcome)

    for expert, step in ((AHEAD, 1), (BEHIND, -1)):
        if mind.weight[expert] > _SURE:
            schedule.slip(mind, tables, step, mind.onset[expert])
            mind.weight[expert], mind.weight[PERIODIC] = 0.0, mind.weight[PERIODIC] + mind.weight[expert]
    if mind.weight[BLANK] > _SURE:
        _start_again(mind, channels)
    if slot >= mind.review_slot:
        log_odds = schedule.review(mind, tables, scratch)
        if not math.isnan(log_odds):
            _weigh_schedule(mind, log_odds)
    _allow_switches(mind)


@subkernel
def _rate(clear_visits: float, visits: float) -> float:
    return (clear_visits + 2 * CLEAR_AT_FIRST) / (visits + 2)


@subkernel
def _usual(mind: Record, channel: Record, chain: int) -> float:
    """A channel's share of clear slots. Bursts give few samples of it, so it leans on all channels'."""
    if chain == _IID:
        return _rate(channel.clear_visits[chain], channel.visits[chain])
    pooled = _POOLED_VISITS * _rate(mind.clear_visits[chain], mind.visits[chain])
    return float((channel.clear_visits[chain] + pooled) / (channel.visits[chain] + _POOLED_VISITS))


@subkernel
def _optimism(clear: float, visits: float) -> float:
    return min(_OPTIMISM * math.sqrt(clear * (1 - clear) / (visits + 2)), 1 - clear)


@subkernel
def _ages(mind: Record, channel: Record, tables: Tables, slot: int, index: int) -> tuple[int, int]:
    """How long ago the sensor last sent on this channel, and last made the hop to it. 0 for never."""
    slots = slot - channel.sent_slot if channel.sent_slot else 0
    return min(slots, LONGEST_FOLLOWING), min(int(tables[HOPS, mind.sent_channel, index]), LONGEST_FOLLOWING)


@subkernel
def _reweigh(mind: Record, channel: Record, slot: int, outcome: int) -> float:
    """Bayes' rule. Returns the chance that the mixture had given the channel of being clear."""
    clear = aperiodic_clear = aperiodic_weight = 0.0
    for expert in range(EXPERTS):
        clear += mind.weight[expert] * channel.forecast[expert]
        if expert < PERIODIC:
            aperiodic_clear, aperiodic_weight = clear, aperiodic_weight + mind.weight[expert]
    at, aperiodic = schedule.place(slot), likelihood(mind, aperiodic_clear / aperiodic_weight, outcome)
    mind.aperiodic_likelihood[at] = aperiodic
    mind.periodic_odds[at] = likelihood(mind, channel.forecast[PERIODIC], outcome) / aperiodic
    scale = 1 / likelihood(mind, clear, outcome)
    for expert in range(EXPERTS):
        if mind.weight[expert] < 10 * (_slip_rate(mind) if expert > PERIODIC else _SWITCH):
            mind.onset[expert] = slot - 1
        mind.weight[expert] *= likelihood(mind, channel.forecast[expert], outcome) * scale
    return clear


@subkernel
def _count_visit(mind: Record, channel: Record, tables: Tables, slot: int, chosen: int, outcome: int) -> None:
    for chain in range(CHAINS):
        # A visit tells of the chain's duty only as far as the state seen before has been forgotten.
        news = 1 - fade(_CHAIN_RATES[chain] * (slot - channel.seen_slot)) if channel.seen_slot else 1.0
        channel.belief[chain] = posterior(mind, channel.forecast[chain], outcome)
        _count(channel, chain, news, channel.belief[chain])
        _count(mind, chain, news, channel.belief[chain])
    for kind, age in enumerate(_ages(mind, channel, tables, slot, chosen)):
        was_clear = posterior(mind, channel.forecast[FOLLOWER + kind], outcome)
        mind.followed_visits[kind, age] = mind.followed_visits[kind, age] * _VISITS_KEPT + 1
        mind.followed_clear[kind, age] = mind.followed_clear[kind, age] * _VISITS_KEPT + was_clear
    channel.seen_slot = slot
    if outcome != BUSY:
        for index in range(tables.shape[2]):
            tables[HOPS, mind.sent_channel, index] += tables[HOPS, mind.sent_channel, index] > 0
        tables[HOPS, mind.sent_channel, chosen] = 1
        channel.sent_slot, mind.sent_channel = slot, chosen


@subkernel
def _count(counts: Record, chain: int, visits: float, clear: float) -> None:
    kept = 1 - visits / _REMEMBERED_VISITS
    counts.visits[chain] = counts.visits[chain] * kept + visits
    counts.clear_visits[chain] = counts.clear_visits[chain] * kept + visits * clear


@subkernel
def _start_again(mind: Record, channels: Records) -> None:
    schedule.restart(mind, mind.onset[BLANK] + 1)
    for chain in range(CHAINS):
        mind.visits[chain] = mind.clear_visits[chain] = 0.0
        for index in range(channels.size):
            channels[index].visits[chain] = channels[index].clear_visits[chain] = 0.0
    for kind in range(2):
        for age in range(LONGEST_FOLLOWING + 1):
            mind.followed_visits[kind, age] = mind.followed_clear[kind, age] = 0.0
    mind.checks = 0.0
    _reset_weights(mind)


@subkernel
def _reset_weights(mind: Record) -> None:
    for expert in range(EXPERTS):
        mind.weight[expert] = 1 / BLANK if expert < BLANK else 0.0


@subkernel
def _weigh_schedule(mind: Record, log_odds: float) -> None:
    share = 1 / (1 + math.exp(-min(max(log_odds, -2 * _MOST_LOG_ODDS), _MOST_LOG_ODDS)))
    others = 0.0
    for expert in range(PERIODIC):
        others += mind.weight[expert]
    for expert in range(PERIODIC):
        mind.weight[expert] *= (1 - share) / others
    mind.weight[PERIODIC], mind.weight[AHEAD], mind.weight[BEHIND] = share, 0.0, 0.0


@subkernel
def _slip_rate(mind: Record) -> float:
    return float((mind.slips + 0.2) / (mind.slots + 1000) / 2)


@subkernel
def _allow_switches(mind: Record) -> None:
    periodic = mind.weight[PERIODIC] + mind.weight[AHEAD] + mind.weight[BEHIND]
    mind.trusted = periodic > (_DISCREDITED if mind.trusted else _SURE)
    # While the schedule steers clear of the jammer, no outcome tells against the others: they must fade.
    mind.weight[PERIODIC] *= 1 + _TRUST * mind.trusted
    slipping, total = _slip_rate(mind) * mind.weight[PERIODIC], 0.0
    for expert in range(EXPERTS if mind.period else PERIODIC):
        mind.weight[expert] += slipping if expert > PERIODIC else _SWITCH
        total += mind.weight[expert]
    for expert in range(EXPERTS):
        mind.weight[expert] /= total

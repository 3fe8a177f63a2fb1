"""The jammer's schedule: its period, and which cells of that period are clear.

Lags at which outcomes agree suggest periods, and a replay of the history under each one judges it. The
table is kept twice: live, and as it had settled some slots ago, so that a slip of phase can be undone.
"""

import math

import numpy as np

from rfduel.agents.hopping.adaptive.evidence import CLEAR_AT_FIRST, likelihood, posterior
from rfduel.agents.hopping.adaptive.state import (
    HISTORY_SLOTS,
    LIVE,
    LONGEST_LAG,
    LONGEST_PERIOD,
    SETTLED,
    Record,
    Tables,
    subkernel,
)
from rfduel.agents.hopping.frontend import NO_CHANNEL

_SETTLING_SLOTS = 32
_CELL_CHANGE = 5e-4  # the chance, at each visit, that a cell has changed
_CLEAR_AFTER_CHANGE = 0.03
_PROVEN_LOG_ODDS = 15.0  # for what a trusted table forecast before the history now begins
_CERTAIN_LOG_ODDS = 10.0
_FAINT_SURPRISE = 0.02


@subkernel
def place(slot: int) -> int:
    """Where the history holds a slot. Earlier slots lie further on, so that lags count forwards."""
    return -slot & (HISTORY_SLOTS - 1)


@subkernel
def unseen_clear(mind: Record) -> float:
    """The chance that a cell never seen is clear."""
    return _share(mind.cells_clear, mind.cells_seen)


@subkernel
def cell_clear(cell: float, unseen: float) -> float:
    """The chance that a cell is clear at its next visit."""
    return _CELL_CHANGE + (1 - 2 * _CELL_CHANGE) * cell if cell else unseen


@subkernel
def remember(mind: Record, tables: Tables, slot: int, channel: int, outcome: int, surprise: float) -> None:
    """Add a slot to the history and the tables. `surprise` is how much clearer than usual it was."""
    if mind.period:
        _settle(mind, tables, slot - _SETTLING_SLOTS)
    for skipped in range(max(mind.slot + 1, slot - HISTORY_SLOTS), slot):
        mind.channel[place(skipped)] = NO_CHANNEL
    mind.slot, at = slot, place(slot)
    mind.channel[at], mind.outcome[at], mind.surprise[at] = channel, outcome, surprise
    if abs(surprise) > _FAINT_SURPRISE:
        _correlate(mind, at, min(slot - mind.start_slot, LONGEST_LAG))
    if mind.period:
        phase = mind.phase[at] = (slot + mind.offset) % mind.period
        cell = tables[LIVE, phase, channel]
        tables[LIVE, phase, channel] = clear = posterior(mind, cell_clear(cell, unseen_clear(mind)), outcome)
        if not cell:
            mind.cells_seen += 1
            mind.cells_clear += clear
        elif mind.trusted and (cell > 0.5) != (clear > 0.5):
            _doubt_jammed_cells(mind, tables)


@subkernel
def slip(mind: Record, tables: Tables, step: int, onset_slot: int) -> None:
    """The jammer's phase moved by `step` after `onset_slot`: file what was seen since under the new one."""
    mind.offset += step
    mind.slips += 1
    for slot in range(max(onset_slot, mind.settled_slot) + 1, mind.slot + 1):
        mind.phase[place(slot)] = (mind.phase[place(slot)] + step) % mind.period
        mind.periodic_odds[place(slot)] = 1.0
    _rebuild_live(mind, tables)


@subkernel
def restart(mind: Record, slot: int) -> None:
    """The jammer has behaved differently since this slot: judge periods by what came after it."""
    mind.start_slot, mind.review_slot = slot, slot
    _scale_agreement(mind, 0.0)


@subkernel
def review(mind: Record, tables: Tables, scratch: Tables) -> float:
    """Take up a period that explains the history better than the present table did.

    Returns its log odds against the experts that know no period, or NaN if the table stays.
    """
    first = max(mind.start_slot, mind.slot - HISTORY_SLOTS + 1)
    span = mind.slot - first + 1
    mind.review_slot = mind.slot + 2 + span // 16
    held, best_period = -math.inf, mind.period
    # A table that works keeps the sensor clear of the jammer, and then any period fits the history.
    proven = mind.trusted and first > mind.start_slot
    if mind.period:
        held = (_PROVEN_LOG_ODDS if proven else _log_prior(mind, mind.period)) + _held_evidence(mind, first)
    best = held
    likeliest, next_likeliest = _suggest_periods(mind, span)
    for period in (mind.period, mind.hint, likeliest, next_likeliest):
        if period:
            score = _log_prior(mind, period) + _replay(mind, scratch, period, first, np.bool_(False))
            if score > best + 0.5:
                best, best_period = score, period
    if span == HISTORY_SLOTS:
        _scale_agreement(mind, 0.9)
    margin = best - (_PROVEN_LOG_ODDS if proven else 0.0) - _CERTAIN_LOG_ODDS
    # One too long to have come round forecasts the usual share of clear slots, so it must beat that.
    # Any period fits a channel that is always clear, so it must beat a period of 1 as well.
    unproven = margin > 0.0 and best_period != mind.certain_period and margin > _usual_evidence(mind, first)
    if unproven and margin > _replay(mind, scratch, np.int64(1), first, np.bool_(False)):
        mind.certain_period = best_period
    if best == held:
        return math.nan
    adopt(mind, tables, scratch, best_period, first)
    return best


@subkernel
def adopt(mind: Record, tables: Tables, scratch: Tables, period: int, first_slot: int) -> None:
    """Build both tables for this period from the history."""
    mind.period, mind.offset, mind.settled_slot = period, 0, first_slot - 1
    _replay(mind, scratch, period, first_slot, np.bool_(True))
    _forget(tables[SETTLED], period)
    _settle(mind, tables, mind.slot - _SETTLING_SLOTS)
    _rebuild_live(mind, tables)


@subkernel
def _share(clear: float, seen: float) -> float:
    return (clear + 8 * CLEAR_AT_FIRST) / (seen + 8)


@subkernel
def _log_prior(mind: Record, period: int) -> float:
    return 0.0 if period == mind.hint else -1 - 1.5 * math.log(period)


@subkernel
def _doubt_jammed_cells(mind: Record, tables: Tables) -> None:
    """One cell has changed, so others may have, unseen: those believed jammed are not visited."""
    for table in (LIVE, SETTLED):
        for phase in range(mind.period):
            for channel in range(tables.shape[2]):
                if tables[table, phase, channel]:
                    tables[table, phase, channel] = max(tables[table, phase, channel], _CLEAR_AFTER_CHANGE)


@subkernel
def _correlate(mind: Record, at: int, longest_lag: int) -> None:
    """Add the products of this slot's surprise with the earlier ones on its channel."""
    channel, surprise = mind.channel[at], mind.surprise[at]
    wrap = min(HISTORY_SLOTS - at, longest_lag + 1)
    for first, end, shift in ((0, wrap, at), (wrap, longest_lag + 1, at - HISTORY_SLOTS)):
        for lag in range(first, end):
            # Unsigned indices spare the check for negative ones, so that the loop runs in SIMD.
            index, earlier = np.uint64(lag), np.uint64(lag + shift)
            product = surprise * mind.surprise[earlier] * np.float32(mind.channel[earlier] == channel)
            mind.agreement[index] += product
            mind.agreement_variance[index] += product * product


@subkernel
def _file(mind: Record, table: Tables, first_slot: int, last_slot: int) -> None:
    for slot in range(first_slot, last_slot + 1):
        at = place(slot)
        if mind.channel[at] != NO_CHANNEL:
            cell = mind.phase[at], mind.channel[at]
            table[cell] = posterior(mind, cell_clear(table[cell], unseen_clear(mind)), mind.outcome[at])


@subkernel
def _settle(mind: Record, tables: Tables, last_slot: int) -> None:
    _file(mind, tables[SETTLED], mind.settled_slot + 1, min(last_slot, mind.slot))
    mind.settled_slot = max(mind.settled_slot, last_slot)


@subkernel
def _rebuild_live(mind: Record, tables: Tables) -> None:
    for phase in range(mind.period):
        for channel in range(tables.shape[2]):
            tables[LIVE, phase, channel] = tables[SETTLED, phase, channel]
    _file(mind, tables[LIVE], mind.settled_slot + 1, mind.slot)


@subkernel
def _forget(table: Tables, period: int | np.int64) -> None:
    for phase in range(period):
        for channel in range(table.shape[1]):
            table[phase, channel] = 0.0


@subkernel
def _replay(mind: Record, table: Tables, period: int | np.int64, first_slot: int, keep: np.bool_) -> float:
    """The log odds with which this period, from an empty table, would have forecast the history.

    `keep` files its phases and odds there. As a numpy bool it does not get one compilation for each value.
    """
    _forget(table, period)
    evidence, product, seen, clear = 0.0, 1.0, 0.0, 0.0
    unseen, phase = _share(clear, seen), first_slot % period
    for slot in range(first_slot, mind.slot + 1):
        at = place(slot)
        if mind.channel[at] != NO_CHANNEL:
            channel, outcome = mind.channel[at], mind.outcome[at]
            cell = table[phase, channel]
            expected = cell_clear(cell, unseen)
            odds = likelihood(mind, expected, outcome) / mind.aperiodic_likelihood[at]
            table[phase, channel] = found = posterior(mind, expected, outcome)
            if not cell:
                seen, clear = seen + 1, clear + found
                unseen = _share(clear, seen)
            if keep:
                mind.phase[at], mind.periodic_odds[at] = phase, odds
            evidence, product = _multiply(evidence, product, odds)
        phase = phase + 1 if phase + 1 < period else 0
    if keep:
        mind.cells_seen, mind.cells_clear = seen, clear
    return evidence + math.log(product)


@subkernel
def _held_evidence(mind: Record, first_slot: int) -> float:
    """The log odds with which the present table did forecast it."""
    evidence, product = 0.0, 1.0
    for slot in range(first_slot, mind.slot + 1):
        if mind.channel[place(slot)] != NO_CHANNEL:
            evidence, product = _multiply(evidence, product, np.float64(mind.periodic_odds[place(slot)]))
    return evidence + math.log(product)


@subkernel
def _usual_evidence(mind: Record, first_slot: int) -> float:
    """The log odds with which the share of clear slots so far would have forecast it."""
    evidence, product, seen, clear = 0.0, 1.0, 0.0, 0.0
    for slot in range(first_slot, mind.slot + 1):
        at = place(slot)
        if mind.channel[at] != NO_CHANNEL:
            usual, outcome = _share(clear, seen), mind.outcome[at]
            odds = likelihood(mind, usual, outcome) / mind.aperiodic_likelihood[at]
            evidence, product = _multiply(evidence, product, odds)
            seen, clear = seen + 1, clear + posterior(mind, usual, outcome)
    return evidence + math.log(product)


@subkernel
def _multiply(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """A long product as exp(logarithm) * product, which seldom needs a logarithm taken."""
    product *= factor
    return (logarithm, product) if 1e-200 < product < 1e200 else (logarithm + math.log(product), 1.0)


@subkernel
def _suggest_periods(mind: Record, span: int) -> tuple[int, int]:
    """The two at whose multiples outcomes agree most significantly, or 0."""
    best, best_period, second, second_period = 1.0, 0, 1.0, 0
    for period in range(2, min(span, LONGEST_PERIOD + 1)):
        agreement, variance = 0.0, 1e-3
        for lag in range(period, min(span, LONGEST_LAG + 1), period):
            agreement += mind.agreement[lag]
            variance += mind.agreement_variance[lag]
        score = agreement / math.sqrt(variance)
        if period == mind.period or period == mind.hint:
            continue
        if score > best:
            best, best_period, second, second_period = score, period, best, best_period
        elif score > second:
            second, second_period = score, period
    return best_period, second_period


@subkernel
def _scale_agreement(mind: Record, factor: float) -> None:
    for lag in range(LONGEST_LAG + 1):
        mind.agreement[lag] *= factor
        mind.agreement_variance[lag] *= factor * factor

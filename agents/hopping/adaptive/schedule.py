"""The jammer's schedule: its period, and which cells of that period are clear.

Lags at which outcomes agree suggest periods, and a replay of the history under each one judges it. The
table is kept twice: live, and as it had settled some slots ago, so that a slip of phase can be undone.
"""

import math

from rfduel.agents.hopping.adaptive.evidence import CLEAR_AT_FIRST, fade, likelihood, posterior
from rfduel.agents.hopping.adaptive.state import HISTORY_SLOTS, LONGEST_LAG, LONGEST_PERIOD, Record, Records
from rfduel.agents.hopping.frontend import NO_CHANNEL
from rfduel.core.jit import slot_kernel

LIVE, SETTLED = range(2)

_SETTLING_SLOTS = 32
_CELL_CHANGE = 2e-5  # the chance in each slot that a cell is drawn again
_CELL_DOUBT = 0.001  # and at each visit
_SLOT_MASK = 2**32 - 1
_FAINT_SURPRISE = 0.02


@slot_kernel
def place(slot: int) -> int:
    """Where the history holds a slot. Earlier slots lie further on, so that lags count forwards."""
    return -slot & (HISTORY_SLOTS - 1)


@slot_kernel
def unseen_clear(mind: Record) -> float:
    """The chance that a cell never seen is clear."""
    return _share(mind.cells_clear, mind.cells_seen)


@slot_kernel
def cell_clear(cell: Record, slot: int, unseen: float) -> float:
    if cell.clear == 0.0:
        return unseen
    kept = (1 - _CELL_DOUBT) * fade(_CELL_CHANGE * ((slot - cell.slot) & _SLOT_MASK))
    return float(unseen + kept * (cell.clear - unseen))


@slot_kernel
def remember(mind: Record, tables: Records, slot: int, channel: int, outcome: int, surprise: float) -> None:
    """Add a slot to the history and the tables. `surprise` is how much clearer than usual it was."""
    if mind.period:
        _settle(mind, tables, slot - _SETTLING_SLOTS)
    for skipped in range(max(mind.slot + 1, slot - HISTORY_SLOTS), slot):
        mind.channel[place(skipped)] = NO_CHANNEL
    mind.slot, at = slot, place(slot)
    mind.channel[at], mind.outcome[at], mind.surprise[at] = channel, outcome, surprise
    if abs(surprise) > _FAINT_SURPRISE:
        for lag in range(2, min(slot - mind.start_slot, LONGEST_LAG) + 1):
            earlier = (at + lag) & (HISTORY_SLOTS - 1)
            product = mind.surprise[at] * mind.surprise[earlier] * (mind.channel[earlier] == channel)
            mind.agreement[lag] += product
            mind.agreement_variance[lag] += product * product
    if mind.period:
        mind.phase[at] = (slot + mind.offset) % mind.period
        cell = tables[LIVE, mind.phase[at], channel]
        first = cell.clear == 0.0
        _see(mind, cell, slot, unseen_clear(mind))
        mind.cells_seen += first
        mind.cells_clear += first * cell.clear


@slot_kernel
def slip(mind: Record, tables: Records, step: int, onset_slot: int) -> None:
    """The jammer's phase moved by `step` after `onset_slot`: file what was seen since under the new one."""
    mind.offset += step
    mind.slips += 1
    for slot in range(max(onset_slot, mind.settled_slot) + 1, mind.slot + 1):
        mind.phase[place(slot)] = (mind.phase[place(slot)] + step) % mind.period
        mind.periodic_odds[place(slot)] = 1.0
    _rebuild_live(mind, tables)


@slot_kernel
def restart(mind: Record, slot: int) -> None:
    """The jammer has behaved differently since this slot: judge periods by what came after it."""
    mind.start_slot, mind.review_slot = slot, slot
    _scale_agreement(mind, 0.0)


@slot_kernel
def review(mind: Record, tables: Records, scratch: Records) -> float:
    """Take up a period that explains the history better than the present table did.

    Returns its log odds against the experts that know no period, or NaN if the table stays.
    """
    first = max(mind.start_slot, mind.slot - HISTORY_SLOTS + 1)
    span = mind.slot - first + 1
    mind.review_slot = mind.slot + 2 + span // 16
    best, best_period = -math.inf, 0
    if mind.period:
        best = _log_prior(mind, mind.period) + _held_evidence(mind, first)
    likeliest, next_likeliest = _suggest_periods(mind, span)
    for period in (mind.period, mind.hint, likeliest, next_likeliest):
        if period:
            score = _log_prior(mind, period) + _replay(mind, scratch, period, first, False)
            if score > best + 0.5:
                best, best_period = score, period
    if span == HISTORY_SLOTS:
        _scale_agreement(mind, 0.9)
    if not best_period:
        return math.nan
    adopt(mind, tables, scratch, best_period, first)
    return best


@slot_kernel
def adopt(mind: Record, tables: Records, scratch: Records, period: int, first_slot: int) -> None:
    """Build both tables for this period from the history."""
    mind.period, mind.offset, mind.settled_slot = period, 0, first_slot - 1
    _replay(mind, scratch, period, first_slot, True)
    _forget(tables[SETTLED], period)
    _settle(mind, tables, mind.slot - _SETTLING_SLOTS)
    _rebuild_live(mind, tables)


@slot_kernel
def _share(clear: float, seen: float) -> float:
    return (clear + 8 * CLEAR_AT_FIRST) / (seen + 8)


@slot_kernel
def _log_prior(mind: Record, period: int) -> float:
    return 0.0 if period == mind.hint else -1 - 1.5 * math.log(period)


@slot_kernel
def _see(mind: Record, cell: Record, slot: int, unseen: float) -> float:
    """Update a cell with the outcome that the history has for this slot. Returns that one's likelihood."""
    clear, outcome = cell_clear(cell, slot, unseen), mind.outcome[place(slot)]
    cell.clear, cell.slot = posterior(mind, clear, outcome), slot & _SLOT_MASK
    return likelihood(mind, clear, outcome)


@slot_kernel
def _file(mind: Record, table: Records, first_slot: int, last_slot: int) -> None:
    for slot in range(first_slot, last_slot + 1):
        at = place(slot)
        if mind.channel[at] != NO_CHANNEL:
            _see(mind, table[mind.phase[at], mind.channel[at]], slot, unseen_clear(mind))


@slot_kernel
def _settle(mind: Record, tables: Records, last_slot: int) -> None:
    _file(mind, tables[SETTLED], mind.settled_slot + 1, min(last_slot, mind.slot))
    mind.settled_slot = max(mind.settled_slot, last_slot)


@slot_kernel
def _rebuild_live(mind: Record, tables: Records) -> None:
    for phase in range(mind.period):
        for channel in range(tables.shape[2]):
            live, settled = tables[LIVE, phase, channel], tables[SETTLED, phase, channel]
            live.clear, live.slot = settled.clear, settled.slot
    _file(mind, tables[LIVE], mind.settled_slot + 1, mind.slot)


@slot_kernel
def _forget(table: Records, period: int) -> None:
    for phase in range(period):
        for channel in range(table.shape[1]):
            table[phase, channel].clear = 0.0


@slot_kernel
def _replay(mind: Record, table: Records, period: int, first_slot: int, keep: bool) -> float:
    """The log odds with which this period, from an empty table, would have forecast the history."""
    _forget(table, period)
    evidence, product, seen, clear = 0.0, 1.0, 0.0, 0.0
    unseen, phase = _share(clear, seen), first_slot % period
    for slot in range(first_slot, mind.slot + 1):
        at = place(slot)
        if mind.channel[at] != NO_CHANNEL:
            cell = table[phase, mind.channel[at]]
            first = cell.clear == 0.0
            odds = _see(mind, cell, slot, unseen) / mind.aperiodic_likelihood[at]
            if first:
                seen, clear = seen + 1, clear + cell.clear
                unseen = _share(clear, seen)
            if keep:
                mind.phase[at], mind.periodic_odds[at] = phase, odds
            evidence, product = _multiply(evidence, product, odds)
        phase = phase + 1 if phase + 1 < period else 0
    if keep:
        mind.cells_seen, mind.cells_clear = seen, clear
    return evidence + math.log(product)


@slot_kernel
def _held_evidence(mind: Record, first_slot: int) -> float:
    """The log odds with which the present table did forecast it."""
    evidence, product = 0.0, 1.0
    for slot in range(first_slot, mind.slot + 1):
        if mind.channel[place(slot)] != NO_CHANNEL:
            evidence, product = _multiply(evidence, product, float(mind.periodic_odds[place(slot)]))
    return evidence + math.log(product)


@slot_kernel
def _multiply(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """A long product as exp(logarithm) * product, which seldom needs a logarithm taken."""
    product *= factor
    return (logarithm, product) if 1e-200 < product < 1e200 else (logarithm + math.log(product), 1.0)


@slot_kernel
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


@slot_kernel
def _scale_agreement(mind: Record, factor: float) -> None:
    for lag in range(LONGEST_LAG + 1):
        mind.agreement[lag] *= factor
        mind.agreement_variance[lag] *= factor * factor

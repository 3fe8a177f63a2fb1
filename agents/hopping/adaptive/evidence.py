"""What one outcome says about whether its channel was clear."""

from rfduel.agents.hopping.adaptive.state import Record, subkernel

CLEAR_AT_FIRST = 0.6
"""The chance that a channel is clear, before anything is known."""

_JAMMED, _CLEAR = range(2)
# Imagined counts of ACKNOWLEDGED, BUSY and UNANSWERED, which the real ones soon outweigh.
_PRIOR_IF_JAMMED = (0.0, 1.0, 1.0)
_PRIOR_IF_CLEAR = (20.0, 0.1, 0.2)
_KEPT = 1 - 1 / 2000


@subkernel
def likelihood(mind: Record, clear: float, outcome: int) -> float:
    """The chance of an outcome on a channel that is clear with probability `clear`."""
    return float(clear * mind.if_clear[outcome] + (1 - clear) * mind.if_jammed[outcome])


@subkernel
def posterior(mind: Record, clear: float, outcome: int) -> float:
    """The chance that it was clear, given the outcome."""
    return float(clear * mind.if_clear[outcome] / likelihood(mind, clear, outcome))


@subkernel
def fade(elapsed: float) -> float:
    """About exp(-elapsed), at a fraction of the cost."""
    return 1 / (1 + elapsed * (1 + elapsed * (0.5 + 0.2 * elapsed)))


@subkernel
def count_outcome(mind: Record, was_clear: float, outcome: int) -> None:
    """Online EM for the rates of false alarms, lost feedback and jamming that goes unheard."""
    mind.outcomes[_JAMMED, outcome] += 1 - was_clear
    mind.outcomes[_CLEAR, outcome] += was_clear
    jammed = clear = 0.0
    for each in range(3):
        mind.outcomes[_JAMMED, each] *= _KEPT
        mind.outcomes[_CLEAR, each] *= _KEPT
        mind.if_jammed[each] = mind.outcomes[_JAMMED, each] + _PRIOR_IF_JAMMED[each]
        mind.if_clear[each] = mind.outcomes[_CLEAR, each] + _PRIOR_IF_CLEAR[each]
        jammed += mind.if_jammed[each]
        clear += mind.if_clear[each]
    for each in range(3):
        mind.if_jammed[each] /= jammed
        mind.if_clear[each] /= clear

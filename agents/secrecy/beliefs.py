"""What the adaptive players believe of one action: a mean that starts again when the utility changes.

Noise is judged from the player's own utilities, so nothing depends on their scale.
"""

from typing import Any

import numpy as np

from rfduel.core.jit import slot_kernel

TOLERANCE = 1e-9
"""Utilities closer than this are equal."""
_STEPS_KEPT = 15
_OUTLIER_DEVIATIONS = 5.0
_MEMORY = 64  # samples; older ones fade

BELIEF = np.dtype([("mean", "f8"), ("count", "i8"), ("latest", "f8"), ("doubted", "?")], align=True)
NOISE = np.dtype([("deviation", "f8"), ("steps", "f8", _STEPS_KEPT), ("position", "i8")], align=True)


@slot_kernel
def add_sample(belief: Any, utility: float) -> None:
    belief.count = min(belief.count + 1, _MEMORY)
    belief.mean += (utility - belief.mean) / belief.count
    belief.latest, belief.doubted = utility, False


@slot_kernel
def is_outlier(belief: Any, noise: Any, utility: float) -> bool:
    return bool(abs(utility - belief.mean) > _OUTLIER_DEVIATIONS * noise.deviation + TOLERANCE)


@slot_kernel
def observe(belief: Any, noise: Any, utility: float) -> bool:
    """Take in a utility. Returns whether it has changed: under noise, that takes two outliers in a row."""
    changed = False
    if belief.count > 0:
        changed = is_outlier(belief, noise, utility)
        _note_step(noise, abs(utility - belief.latest))
    if changed and noise.deviation > TOLERANCE and not belief.doubted:
        belief.latest, belief.doubted = utility, True
        return False
    if changed:
        belief.count = 0
    add_sample(belief, utility)
    return changed


@slot_kernel
def _note_step(noise: Any, step: float) -> None:
    """The median step between like slots is 0.95 standard deviations, and ignores rare real changes."""
    replaced, noise.steps[noise.position] = noise.steps[noise.position], step
    noise.position = (noise.position + 1) % _STEPS_KEPT
    if step == replaced:
        return
    noise.deviation = 0.0
    for candidate in range(_STEPS_KEPT):
        smaller = 0
        for other in range(_STEPS_KEPT):
            smaller += noise.steps[other] < noise.steps[candidate]
        if smaller <= _STEPS_KEPT // 2:
            noise.deviation = max(noise.deviation, noise.steps[candidate])

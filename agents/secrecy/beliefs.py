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
_BLIPS_BELIEVED = 3
_BLIP_FADING = 0.999  # for each sample

BELIEF = np.dtype(
    [("mean", "f8"), ("count", "i8"), ("latest", "f8"), ("former", "f8"), ("blip", "f8"), ("doubted", "?")],
    align=True,
)
NOISE = np.dtype(
    [
        ("deviation", "f8"),
        ("steps", "f8", _STEPS_KEPT),
        ("position", "i8"),
        ("median_step", "f8"),
        ("blips", "i8"),
        ("exact", "?"),
        ("blip_size", "f8"),
    ],
    align=True,
)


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
        if changed and belief.count == 1 and abs(utility - belief.former) < TOLERANCE:
            _note_blip(belief, noise, abs(utility - belief.mean))
        noise.blip_size *= _BLIP_FADING
        believed = noise.blips >= _BLIPS_BELIEVED and not noise.exact
        noise.deviation = max(noise.median_step, noise.blip_size * believed)
    if changed and noise.deviation > TOLERANCE and not belief.doubted:
        belief.latest, belief.doubted = utility, True
        return False
    if changed:
        belief.count, belief.former = 0, belief.mean
    add_sample(belief, utility)
    return changed


@slot_kernel
def _note_step(noise: Any, step: float) -> None:
    """The median step between like slots is 0.95 standard deviations, and ignores rare real changes."""
    replaced, noise.steps[noise.position] = noise.steps[noise.position], step
    noise.position = (noise.position + 1) % _STEPS_KEPT
    if step == replaced:
        return
    noise.median_step = 0.0
    for candidate in range(_STEPS_KEPT):
        smaller = 0
        for other in range(_STEPS_KEPT):
            smaller += noise.steps[other] < noise.steps[candidate]
        if smaller <= _STEPS_KEPT // 2:
            noise.median_step = max(noise.median_step, noise.steps[candidate])


@slot_kernel
def _note_blip(belief: Any, noise: Any, size: float) -> None:
    """Noise that the clip at a secrecy rate of 0 mostly hides shows as changes that are undone at once.

    So does another player who explores, but only that gives the same size twice.
    """
    noise.exact |= abs(size - belief.blip) < TOLERANCE
    belief.blip = size
    noise.blips += 1
    noise.blip_size += (size - noise.blip_size) / min(noise.blips, _BLIPS_BELIEVED)

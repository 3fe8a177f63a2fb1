"""Checks a count that was given on the command line or in a call."""

import numpy as np

from rfduel.core.errors import InputError


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """A whole float will do.

    >>> whole_number("runs", 1e3, 1, 10_000)
    1000
    """
    number = value.item() if isinstance(value, np.generic) else value
    if isinstance(number, int | float) and least <= number <= most and not (number % 1 or number is True):
        return int(number)
    raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, got {number!r:.60}")

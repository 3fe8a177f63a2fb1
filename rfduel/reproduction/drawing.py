"""What the papers' figures share: a journal's column widths, and curves with their intervals."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rfduel.core.arrays import Floats
from rfduel.report.style import COLOURS
from rfduel.sweeps.curves import Curve
from rfduel.sweeps.statistics import margin_of_mean

COLUMN_IN, PAGE_IN = 3.5, 7.16
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


class Plate(NamedTuple):
    number: int
    caption: str
    figure: Figure


class CurveBuilder:
    """The mean over runs in each window of slots, with its 95% interval, without keeping the runs."""

    def __init__(self, window_slots: int = 1) -> None:
        self._window_slots = window_slots
        self._window: list[Floats] = []
        self._moments: list[tuple[int, float, float]] = []

    def add_slot(self, values: Floats) -> None:
        self._window.append(values.copy())
        if len(self._window) == self._window_slots:
            means = np.mean(self._window, axis=0)
            self._moments.append((means.size, means.mean(), means.var() * means.size))
            self._window.clear()

    def curve(self) -> Curve:
        runs, mean, squared_deviations = np.array(self._moments).T
        margin = margin_of_mean(runs[0], squared_deviations)
        middle = np.arange(mean.size) * self._window_slots + (self._window_slots + 1) / 2
        return Curve(middle, mean, mean - margin, mean + margin)


def look(index: int) -> dict[str, Any]:
    """A colour and a dash, so that lines differ in grey print too."""
    return {"color": COLOURS[index], "linestyle": _DASHES[index]}


def draw_curves(axes: Axes, curves: dict[str, Curve], quantity: str) -> None:
    for index, (label, curve) in enumerate(curves.items()):
        axes.fill_between(curve.slot, curve.low, curve.high, color=COLOURS[index], alpha=0.25, linewidth=0)
        axes.plot(curve.slot, curve.mean, label=label, **look(index))
    axes.set(xlabel="slot", ylabel=quantity)
    axes.set_xlim(0, curve.slot[-1] + curve.slot[0] - 1)

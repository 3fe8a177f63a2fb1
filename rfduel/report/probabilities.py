"""Draws how a learner's probabilities move."""

import numpy as np
from matplotlib.axes import Axes

from rfduel.core.arrays import Floats
from rfduel.report.style import COLOURS


def draw_probabilities(
    axes: Axes, slot: Floats, curves: list[Floats], labels: list[str], legend: str
) -> None:
    """A line for each action or, where there are more actions than colours, a heat map."""
    axes.set_xlabel("slot")
    if len(curves) <= len(COLOURS):
        for curve, label in zip(curves, labels, strict=True):
            axes.plot(slot, curve, label=label)
        axes.set(ylabel="probability", ylim=(-0.03, 1.03))
        axes.legend(title=legend, loc="center left", bbox_to_anchor=(1, 0.5))
        return
    rows = np.arange(len(curves))
    mesh = axes.pcolormesh(slot, rows, np.array(curves), cmap="Blues", vmin=0, shading="nearest")
    step = -(-len(curves) // 12)
    axes.set_yticks(rows[::step], labels[::step])
    axes.set_ylabel(legend)
    axes.figure.colorbar(mesh, ax=axes, label="probability")

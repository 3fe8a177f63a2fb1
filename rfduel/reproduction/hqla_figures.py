"""Figures 2 to 5 of the HQLA paper."""

import numpy as np
from matplotlib.axes import Axes

from rfduel.core.arrays import Floats
from rfduel.report.style import new_figure
from rfduel.reproduction.drawing import COLUMN_IN, PAGE_IN, Plate, draw_curves, look
from rfduel.reproduction.hqla_runs import HOLD_SLOTS, SETTLED, WINDOW_SLOTS, Arena

_UTILITY = "Alice's utility (nats)"


def hqla_figures(arena: Arena) -> list[Plate]:
    return [_utilities(arena), _convergence(arena), _powers(arena), _costs(arena)]


def _utilities(arena: Arena) -> Plate:
    figure = new_figure(COLUMN_IN, 2.7)
    axes = figure.subplots()
    played = {"HQLA": arena.hqla, "SAQL": arena.saql, "RS": arena.rs}
    draw_curves(axes, {name: runs.utility_curve for name, runs in played.items()}, _UTILITY)
    figure.legend(loc="outside upper center", ncols=3)
    caption = (
        f"Alice's mean utility over {arena.runs:,} seeds and {WINDOW_SLOTS} slots, with 95% intervals. "
        "In SAQL the eavesdroppers play at random; in RS Alice does."
    )
    return Plate(2, caption, figure)


def _convergence(arena: Arena) -> Plate:
    figure = new_figure(COLUMN_IN, 2.7)
    axes = figure.subplots()
    slot = np.arange(arena.scenario.slots - HOLD_SLOTS + 2)
    for index, (name, played) in enumerate({"HQLA": arena.hqla, "SAQL": arena.saql}.items()):
        converged = np.sort(played.convergence_slot[HOLD_SLOTS]).searchsorted(slot, side="right")
        axes.step(slot, converged / arena.runs, where="post", label=name, **look(index))
    axes.set(xlabel="slot", ylabel="share of runs converged", xlim=(0, slot[-1]), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left")
    caption = f"The slot from which one power keeps probability {SETTLED} for {HOLD_SLOTS} slots."
    return Plate(3, caption, figure)


def _powers(arena: Arena) -> Plate:
    figure = new_figure(PAGE_IN, 2.6)
    labels = [f"$P_s$ = {power:g}" for power in arena.scenario.alice.powers]
    for axes, letter, cost in zip(figure.subplots(1, 2), "ab", (0.8, 0.5), strict=True):
        _draw_chances(axes, arena.by_cost[cost].power_curves, labels, "probability")
        axes.set_title(f"({letter}) $C_e$ = {cost}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    caption = f"The chance of each of Alice's powers, averaged over {arena.runs:,} seeds. The costs are ours."
    return Plate(4, caption, figure)


def _costs(arena: Arena) -> Plate:
    figure = new_figure(PAGE_IN, 4.8)
    utility, *panels = figure.subplots(2, 2).flat
    curves = {f"$C_e$ = {cost}": played.utility_curve for cost, played in arena.by_cost.items()}
    draw_curves(utility, curves, _UTILITY)
    utility.set_title("(a) Alice's utility")
    utility.legend(loc="center right", bbox_to_anchor=(1, 0.32), labelspacing=0.2)
    for axes, letter, (cost, played) in zip(panels, "bcd", arena.by_cost.items(), strict=True):
        _draw_chances(axes, played.jam_curves, ["AE$_1$", "AE$_2$", "AE$_3$"], "probability of jamming")
        axes.set_title(f"({letter}) $C_e$ = {cost}")
        axes.legend(loc="center right")
    return Plate(5, "Alice's utility and each eavesdropper's mode, for three costs of listening.", figure)


def _draw_chances(axes: Axes, curves: Floats, labels: list[str], quantity: str) -> None:
    for index, (curve, label) in enumerate(zip(curves.T, labels, strict=True)):
        axes.plot(np.arange(1, curve.size + 1), curve, label=label, **look(index))
    axes.set(xlabel="slot", ylabel=quantity, xlim=(0, len(curves)), ylim=(-0.03, 1.03))

"""Figures 3 to 6 of the POL paper. Channels have the paper's names: c1 is channel 0."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from rfduel.report.style import BLACK, COLOURS, new_figure
from rfduel.reproduction.claims import mean, median
from rfduel.reproduction.drawing import PAGE_IN, Plate, draw_curves
from rfduel.reproduction.pol_runs import ATTACK_MODES, POLICIES, WINDOW, AttackResults, Contest, attack
from rfduel.solving import solve_hopping

_JAMMED = "#CCCCCC"
_ERROR, _THROUGHPUT = r"estimation error $J^\mathrm{Es}$", r"throughput $J^\mathrm{Th}$"


def pol_figures(contest: Contest, attacks: AttackResults) -> list[Plate]:
    return [_performance(contest), _hops(contest), _attack_modes(), _by_attack_mode(attacks)]


def _performance(contest: Contest) -> Plate:
    figure = new_figure(PAGE_IN, 2.7)
    error, throughput = figure.subplots(1, 2)
    for axes, quantity, label in ((error, "error", _ERROR), (throughput, "throughput", _THROUGHPUT)):
        draw_curves(axes, {name: contest.curves[quantity, name] for name in POLICIES}, label)
        axes.set_ylim(bottom=0)
    genie, slots = solve_hopping(contest.scenario)["genie"], contest.scenario.slots
    line: dict[str, Any] = {"color": BLACK, "linestyle": ":", "linewidth": 1}
    error.axhline(genie["estimation_error"], **line)
    throughput.plot([0, slots], [0, genie["throughput"]], label="genie", **line)
    error.set_title("(a) Mean error so far")
    throughput.set(title="(b) Total throughput so far", ylim=(0, genie["throughput"]))
    throughput.legend(loc="upper left")
    return Plate(
        3, f"POL, softmax and random choice: means of {contest.runs:,} seeds, with 95% intervals.", figure
    )


def _hops(contest: Contest) -> Plate:
    figure = new_figure(PAGE_IN, 3.9)
    pattern, slot = np.array(contest.scenario.jammer.pattern), np.array(WINDOW)
    jammed = pattern[(slot - 1) % len(pattern)]
    for axes, name in zip(figure.subplots(len(POLICIES), sharex=True), POLICIES, strict=True):
        channel = contest.channels[name][:, 0]
        lost = jammed[np.arange(slot.size), channel]
        _draw_jamming(axes, slot, jammed)
        axes.plot(slot[~lost], channel[~lost], "o", color=COLOURS[0], markersize=3.5, label="delivered")
        axes.plot(slot[lost], channel[lost], "x", color=COLOURS[3], markersize=4.5, mew=1.4, label="lost")
        axes.set_ylabel(name)
    axes.set_xlabel("slot")
    axes.fill([], [], color=_JAMMED, label="jammed")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return Plate(
        4,
        f"The channels chosen in slots {WINDOW[0]} to {WINDOW[-1]}, with seed {contest.scenario.seed}.",
        figure,
    )


def _attack_modes() -> Plate:
    figure = new_figure(PAGE_IN, 1.7)
    for axes, mode in zip(figure.subplots(1, len(ATTACK_MODES), sharey=True), ATTACK_MODES, strict=True):
        pattern = np.array(attack(mode)["jammer.pattern"])
        phases = np.arange(1, len(pattern) + 1)
        _draw_jamming(axes, phases, pattern)
        axes.set(title=mode, xlabel="slot of the period", xticks=phases)
    return Plate(5, "Four attack modes; grey cells are jammed. The paper does not list its own.", figure)


def _by_attack_mode(attacks: AttackResults) -> Plate:
    figure = new_figure(PAGE_IN, 2.8)
    error, throughput = figure.subplots(1, 2)
    place = np.arange(len(attacks))
    for axes, metric, statistic in ((error, "estimation_error", median), (throughput, "throughput", mean)):
        for index, (name, marker) in enumerate(zip(POLICIES, "os^", strict=True)):
            measures = [statistic(mode, results[name][metric]) for mode, results in attacks.items()]
            value, low, high = np.array([(found.value, found.low, found.high) for found in measures]).T
            reach = value - low, high - value
            axes.errorbar(
                place + (index - 1) / 5, value, reach, fmt=marker, color=COLOURS[index], ms=5, label=name
            )
        axes.set_xticks(place, list(attacks))
        axes.set_xlabel("attack mode")
        axes.grid(axis="y", linewidth=0.4)
    error.set(title="(a) Median error", ylabel=_ERROR, yscale="log")
    throughput.set(title="(b) Mean throughput", ylabel=_THROUGHPUT, ylim=(0, None))
    figure.legend(*error.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    caption = "After 500 slots, with 95% intervals. Medians, since with no rest RP's mean error diverges."
    return Plate(6, caption, figure)


def _draw_jamming(axes: Axes, slot: np.ndarray, jammed: np.ndarray) -> None:
    channels = np.arange(jammed.shape[1])
    shades = ListedColormap(["white", _JAMMED])
    axes.pcolormesh(slot, channels, jammed.T, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.set_yticks(channels, [f"$c_{channel + 1}$" for channel in channels])

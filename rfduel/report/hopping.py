"""The plots of a hopping run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rfduel.agents.hopping.jammers import true_period
from rfduel.agents.hopping.model import PlantModel
from rfduel.core.words import counted
from rfduel.report.curves import Curves, read_curves
from rfduel.report.html import Section
from rfduel.report.probabilities import draw_probabilities
from rfduel.report.style import BLACK, BLUE, GREY, LARGEST_DRAWN, ORANGE, VERMILION, new_figure
from rfduel.results import Run
from rfduel.scenario import HoppingScenario
from rfduel.tables import PROBABILITIES, SLOTS, Columns

_WINDOW_SLOTS = 63
_JAMMED = "#F5D9A3"


def hopping_sections(run: Run, scenario: HoppingScenario) -> list[Section]:
    curves = read_curves(run, SLOTS, ["covariance", "squared_error", "reward", "genie_reward"])
    return [
        _hops(run, scenario.channels.count),
        _error(curves, scenario),
        _throughput(curves),
        _beliefs(run, scenario),
    ]


def _hops(run: Run, channels: int) -> Section:
    names = [
        "slot",
        "channel",
        "delivered",
        "unknown",
        *(f"interference_{index}" for index in range(channels)),
    ]
    batches = run.batches(SLOTS, names)
    last = next(batches)
    windows = [{name: column[:_WINDOW_SLOTS] for name, column in last.items()}]
    for batch in batches:
        last = {
            name: np.concatenate((last[name][-_WINDOW_SLOTS:], batch[name][-_WINDOW_SLOTS:]))
            for name in names
        }
    if run.summary["slots"] > _WINDOW_SLOTS:
        windows.append({name: column[-_WINDOW_SLOTS:] for name, column in last.items()})
    figure = new_figure(height_in=0.6 + len(windows) * min(1.0 + 0.12 * channels, 4.0))
    panels = figure.subplots(len(windows), squeeze=False)[:, 0]
    for axes, window, title in zip(panels, windows, ("First slots", "Last slots"), strict=False):
        _draw_hops(axes, window, channels)
        axes.set_title(title)
    panels[-1].set_xlabel("slot")
    handles = [Patch(color=_JAMMED, label="jammed"), *panels[0].get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside upper right", ncols=4)
    return Section("Channels against the jammer", "The sensor's choice in each slot, early and late.", figure)


def _draw_hops(axes: Axes, window: Columns, channels: int) -> None:
    slot, delivered, unknown = window["slot"], window["delivered"], window["unknown"]
    jammed = np.array([window[f"interference_{index}"] for index in range(channels)])
    # Each slot is followed by a blank cell, which has a width only where a paced run skipped slots.
    edges = np.add.outer(slot, [-0.5, 0.5]).ravel(), np.arange(channels + 1) - 0.5
    cells = np.dstack((jammed, np.zeros_like(jammed))).reshape(channels, -1)[:, :-1]
    axes.pcolormesh(*edges, cells, cmap=ListedColormap(["white", _JAMMED]), vmin=0, vmax=1)
    for label, chosen, marker, colour in (
        ("delivered", delivered, "o", BLUE),
        ("lost", ~delivered & ~unknown, "x", VERMILION),
        ("unknown", unknown, "s", GREY),
    ):
        axes.plot(slot[chosen], window["channel"][chosen], marker, color=colour, ms=5, mew=1.6, label=label)
    axes.set_ylabel("channel")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _error(curves: Curves, scenario: HoppingScenario) -> Section:
    figure = new_figure()
    axes = figure.subplots()
    steady = np.trace(PlantModel.from_settings(scenario.plant).steady_covariance)
    highest = 0.0
    for name, label, colour in (("squared_error", "sampled", ORANGE), ("covariance", "trace of P", BLUE)):
        error = curves.mean_so_far(name)
        error[error > LARGEST_DRAWN] = np.nan
        highest = np.nanmax(error, initial=highest)
        axes.plot(curves.slot, error, color=colour, label=label)
    axes.axhline(steady, color=BLACK, linestyle=":", label="with no loss")
    axes.set(xlabel="slot", ylabel="mean squared error so far")
    if highest > 50 * steady > 0:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return Section("Estimation error", "The remote estimator's error, averaged from slot 1 (eq. 6).", figure)


def _throughput(curves: Curves) -> Section:
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(curves.slot, curves.total_so_far("reward"), color=BLUE, label="sensor")
    axes.plot(curves.slot, curves.total_so_far("genie_reward"), ":", color=BLACK, label="genie, expected")
    axes.set(xlabel="slot", ylabel="reward so far")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return Section("Throughput", "The sum of the rewards (eq. 7), beside the best clear channel's.", figure)


def _beliefs(run: Run, scenario: HoppingScenario) -> Section:
    slots, period = run.summary["slots"], true_period(scenario.jammer, scenario.channels.count)
    curves = read_curves(run, PROBABILITIES, points=200, period=period if slots >= 4 * period else 1)
    whole = slice(slots // curves.width)  # a part of a period would show as a kink
    figure = new_figure()
    shares = [share[whole] for share in curves.numbered("channel_probability")]
    draw_probabilities(
        figure.subplots(), curves.slot[whole], shares, list(map(str, range(len(shares)))), "channel"
    )
    text = f"The chance of choosing each channel, averaged over {counted(curves.width, 'slot')}."
    return Section("The sensor's probabilities", text, figure)

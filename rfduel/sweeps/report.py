"""A sweep's report: the statistics, the paired differences, and the learning curves with their bands."""

import math
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rfduel.core.settings import to_toml
from rfduel.core.words import counted
from rfduel.report.html import Section, shown, write_page
from rfduel.report.style import BLUE, LARGEST_DRAWN, ORANGE, as_text, new_figure, plot_style
from rfduel.sweeps.results import Case, Sweep
from rfduel.sweeps.text import HEADLINE, case_names, difference_rows, mean_rows, median_rows, words

_MAX_CURVES = 12
_MAX_DOTS = 48


def write_sweep_report(sweep: Sweep, folder: Path) -> Path:
    plan, names, first = sweep.plan, case_names(sweep), sweep.cases[0]
    drawn = list(zip(names, sweep.cases, strict=True))
    seeds = f"seeds {first.seeds[0]} to {first.seeds[-1]}"
    subtitle = f"{counted(plan.runs, 'run')} of each case on {plan.backend}, {seeds}"
    options = "" if plan.backend == "link" else f" --backend {plan.backend}"
    options += "".join(f" --plugin {shlex.quote(file)}" for file, _ in plan.plugins if file)
    with plot_style():
        sections = [
            Section(
                "Means",
                "With 95% intervals. The plot also shows the medians." + _left_out(drawn, _MAX_DOTS),
                _dots(drawn[:_MAX_DOTS], HEADLINE[plan.game]),
                mean_rows(sweep),
            ),
            Section(
                "Learning curves",
                "The mean over the runs, in its 95% band." + _left_out(drawn, _MAX_CURVES),
                _curves(drawn[:_MAX_CURVES]),
            ),
            Section(
                "Convergence",
                "The share of runs that have settled for good: nine slots in ten from then on "
                + (
                    "are as good as the genie's, within 5%."
                    if plan.game == "hopping"
                    else "have one outcome."
                ),
                _convergence(drawn[:_MAX_CURVES]),
            ),
            Section(
                "Medians", "With 95% intervals, which hold for heavy tails too.", rows=median_rows(sweep)
            ),
        ]
        if differences := difference_rows(sweep):
            text = "Seed by seed, with 95% intervals. One that leaves out 0 is significant at the 5% level."
            sections.insert(1, Section("Paired differences", text, rows=differences))
        replay = (
            f"To play a run again: rfduel run cases/CASE.toml --seed SEED{options}. This is cases/0.toml."
        )
        sections.append(Section("Scenario", replay, code=to_toml(first.scenario)))
        return write_page(folder, f"Sweep of the {plan.game} game", subtitle, sections)


Drawn = Sequence[tuple[str, Case]]


def _left_out(cases: Drawn, most: int) -> str:
    return f" The first {most} of {shown(len(cases))} cases are drawn." if len(cases) > most else ""


def _drawable(values: object) -> np.ndarray:
    array = np.asarray(values, dtype=np.float64)
    return np.where(abs(array) < LARGEST_DRAWN, array, math.nan)


def _dots(cases: Drawn, metrics: Sequence[str]) -> Figure:
    figure = new_figure(height_in=1.1 + 0.3 * len(cases))
    rows = np.arange(len(cases))
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics, strict=True):
        estimates = [case.metrics[metric] for _, case in cases]
        means, medians = [each.mean for each in estimates], [each.median for each in estimates]
        axes.hlines(rows, *_drawable([each.ci95 for each in estimates]).T, color=BLUE)
        axes.plot(_drawable(means), rows, "o", color=BLUE, markersize=4, label="mean")
        axes.plot(_drawable(medians), rows, "|", color=ORANGE, markersize=10, label="median")
        axes.set(title=words(metric), ylim=(len(cases) - 0.5, -0.5))
        axes.set_yticks(rows, [as_text(name) for name, _ in cases])
        if _spans_decades(metric, np.array(means)):
            axes.set_xscale("log")
    _legend(figure, axes, 2)
    return figure


def _curves(cases: Drawn) -> Figure:
    figure = new_figure(height_in=5.0 + 0.1 * len(cases))
    for axes, series in zip(figure.subplots(2, 2, sharex=True).flat, cases[0][1].curves, strict=True):
        for name, case in cases:
            curve = case.curves[series]
            (line,) = axes.plot(curve.slot, _drawable(curve.mean), label=as_text(name))
            band = _drawable([curve.low, curve.high])
            axes.fill_between(curve.slot, *band, color=line.get_color(), alpha=0.25, linewidth=0)
        axes.set_title(words(series))
        if _spans_decades(series, np.concatenate([case.curves[series].mean for _, case in cases])):
            axes.set_yscale("log")
    figure.supxlabel("slot", fontsize="medium")
    _legend(figure, axes, 3)
    return figure


def _convergence(cases: Drawn) -> Figure:
    figure = new_figure(height_in=2.8 + 0.1 * len(cases))
    axes = figure.subplots()
    for name, case in cases:
        settled = np.sort(case["convergence_slot"][case["converged"]])
        slots = np.unique(np.geomspace(1, case.scenario.slots, 400).round())
        axes.plot(slots, settled.searchsorted(slots, side="right") / case.runs, label=as_text(name))
    axes.set(xlabel="slot", xscale="log", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure, axes, 3)
    return figure


def _spans_decades(name: str, values: np.ndarray) -> bool:
    finite = values[abs(values) < LARGEST_DRAWN]
    return name == "estimation_error" and finite.size > 0 and 0 < 30 * finite.min() < finite.max()


def _legend(figure: Figure, axes: Axes, columns: int) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)

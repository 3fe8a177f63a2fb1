"""The plots of a secrecy run."""

import numpy as np

from rfduel.agents.secrecy.geometry import Geometry
from rfduel.core.words import counted
from rfduel.report.curves import read_curves
from rfduel.report.html import Section
from rfduel.report.probabilities import draw_probabilities
from rfduel.report.style import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION, new_figure
from rfduel.results import Run
from rfduel.scenario import SecrecyScenario
from rfduel.tables import PROBABILITIES, SLOTS


def secrecy_sections(run: Run, scenario: SecrecyScenario) -> list[Section]:
    curves = read_curves(run, PROBABILITIES)
    powers = new_figure()
    labels = [f"{power:g}" for power in scenario.alice.powers]
    draw_probabilities(powers.subplots(), curves.slot, curves.numbered("power_probability"), labels, "power")
    sections = [Section("Alice's power", "The chance that she picks each power.", powers)]
    if jamming := curves.numbered("jam_probability"):
        modes = new_figure()
        draw_probabilities(
            modes.subplots(), curves.slot, jamming, list(map(str, range(len(jamming)))), "eavesdropper"
        )
        sections.append(
            Section("The eavesdroppers' modes", "The chance that each jams and does not listen.", modes)
        )
    return [*sections, _utility(run), *_layout(run, scenario)]


def _utility(run: Run) -> Section:
    names = ["utility", "bob_rate", "eve_rate", "secrecy_rate"]
    curves = read_curves(run, SLOTS, names, points=100)
    figure = new_figure()
    utility, rates = figure.subplots(1, 2)
    utility.plot(curves.slot, curves.mean("utility"), color=BLUE)
    utility.set(xlabel="slot", ylabel="Alice's utility (nats)")
    for name, label, colour, line in (
        ("bob_rate", "Bob", GREEN, "--"),
        ("secrecy_rate", "secrecy", BLUE, "-"),
        ("eve_rate", "best listener", ORANGE, ":"),
    ):
        rates.plot(curves.slot, curves.mean(name), line, color=colour, label=label)
    rates.set(xlabel="slot", ylabel="rate (bit/s/Hz)")
    rates.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    text = f"Alice's utility (eq. 10) and the rates behind it, averaged over {counted(curves.width, 'slot')}."
    return Section("Utility and rates", text, figure)


def _layout(run: Run, scenario: SecrecyScenario) -> list[Section]:
    if scenario.propagation.gains_db is not None:
        return []
    geometry, last = Geometry(scenario, np.array([scenario.seed])), run.summary["slots"]
    turns = sorted({1, last, *(point.slot for point in scenario.waypoints if point.slot < last)})
    paths_m = np.concatenate([geometry.positions_m(slot) for slot in turns])
    positions_m = paths_m[-1]
    figure = new_figure(height_in=4.5)
    axes = figure.subplots()
    axes.plot(*positions_m[:2, :2].T, color=GREY, zorder=0)
    axes.plot(paths_m[..., 0], paths_m[..., 1], ":", color=GREY, zorder=0)
    looks = {"a": ("o", BLUE), "b": ("s", GREEN), "j": ("X", VERMILION), "e": ("^", ORANGE)}
    labels = {"a": "Alice", "b": "Bob", "j": "jams", "e": "listens"}
    for node, (kind, (x_m, y_m, height_m)) in enumerate(
        zip("ab" + run.metrics["modes"], positions_m, strict=True)
    ):
        marker, colour = looks[kind]
        axes.plot(x_m, y_m, marker, color=colour, ms=10, label=labels.pop(kind, None))
        name = f"{node - 2}: " if node >= 2 else ""
        axes.annotate(
            f"{name}{height_m:.0f} m up", (x_m, y_m), (8, -3), textcoords="offset points", color=BLACK
        )
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.2)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    text = "From above, with the modes played most in the last quarter."
    return [Section("Layout", text + " Dotted lines are the flights." * bool(scenario.waypoints), figure)]

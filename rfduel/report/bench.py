"""A bench in a report: what the formulas predict beside what it gave, and what its radios measured."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rfduel.backends import Setup
from rfduel.core.errors import InputError
from rfduel.hil.calibration import CALIBRATION_FILE, Calibration, link_rows, load_calibration, station_rows
from rfduel.hil.sounding_signals import STEPS_DB
from rfduel.match import inline_match
from rfduel.report.html import Section, write_page
from rfduel.report.style import GREY, as_text, new_figure, plot_style
from rfduel.results import Run

_MOST_PREDICTED_SLOTS = 200_000
_MOST_LINKS_DRAWN = 8


def bench_sections(run: Run) -> list[Section]:
    """Empty for a run that had no radios. Its `scenario` must be the one that was played."""
    bench = run.summary.get("bench")
    if bench is None:
        return []
    calibration = load_calibration(run.folder / CALIBRATION_FILE)
    parts = [
        {"role": role, "radio": part["radio"], "interference": _interference(part)}
        for role, part in bench["parts"].items()
    ]
    setting = "{containment} bench, {channel} channel. ".format_map(bench).capitalize()
    sections = [Section("Which parts were real", setting + " ".join(bench["unreached"]), rows=parts)]
    if 0 < run.summary["slots"] <= _MOST_PREDICTED_SLOTS:
        sections.append(_prediction(run, bench["channel"] == "measured"))
    return sections + _calibration_sections(calibration)


def write_calibration_report(folder: Path, calibration: Calibration, unreached: Sequence[str]) -> Path:
    kinds = sorted({"virtual" if station.virtual else "real" for station in calibration.stations.values()})
    subtitle = (
        f"{' and '.join(kinds)} radios at {calibration.center_hz / 1e6:g} MHz "
        f"and {calibration.sample_rate / 1e6:g} MS/s"
    )
    sections = [Section("Out of reach", " ".join(unreached))] if unreached else []
    with plot_style():
        sections += _calibration_sections(calibration)
        return write_page(folder, "Calibration", subtitle, sections)


def _interference(part: Mapping[str, Any]) -> str:
    others = ", ".join(part.get("also_injected_at", ()))
    return str(part.get("interference", "")) + (f", and topped up digitally at {others}" if others else "")


def _prediction(run: Run, measured: bool) -> Section:
    slots, title = run.summary["slots"], "Prediction beside bench"
    try:
        with inline_match(Setup(scenario=run.scenario)) as match:
            tally = match.game.tally(slots)
            for slot in range(1, slots + 1):
                tally.add_slot(match.loop.step(slot))
    except InputError as error:  # such as a user's own policy, which a report never loads
        return Section(title, f"There is no prediction: {error}")
    rows = [
        {"metric": name.replace("_", " "), "prediction": values[0].item(), "bench": run.metrics[name]}
        for name, values in tally.metrics().items()
        if name in run.metrics
    ]
    gains = "the bench's measured gains" if measured else "the scenario's gains"
    return Section(title, f"The prediction is the same run on the link backend, with {gains}.", rows=rows)


def _calibration_sections(calibration: Calibration) -> list[Section]:
    offsets = f"Offsets are against the clock of {calibration.reference}."
    sections = [Section("Radios", offsets, rows=station_rows(calibration))]
    if calibration.links:
        text = "Of a burst at full amplitude. A pair that is not listed was not heard, or not measured."
        sections.append(Section("Paths", text, _paths_figure(calibration), link_rows(calibration)))
    return sections


def _paths_figure(calibration: Calibration) -> Figure:
    figure = new_figure()
    channels, steps = figure.subplots(1, 2)
    steps.axhline(0, color=GREY, linewidth=1)
    for link in calibration.links[:_MOST_LINKS_DRAWN]:
        channels.plot(link.sinr_db, marker="o", label=as_text(f"{link.source} to {link.target}"))
        sent_db = STEPS_DB[: len(link.steps_db)]
        errors_db = [heard - sent for heard, sent in zip(link.steps_db, sent_db, strict=True)]
        steps.plot([0, *sent_db], [0, *errors_db], marker="o")
    channels.set(title="SINR (dB)", xlabel="Channel")
    channels.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    steps.set(title="Power steps: heard minus sent (dB)", xlabel="Level sent (dB)")
    figure.legend(loc="outside right upper")
    return figure

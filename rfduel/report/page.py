"""The report of a run folder."""

from os import PathLike
from pathlib import Path

from rfduel.report.answer import answer_sections
from rfduel.report.bench import bench_sections
from rfduel.report.changes import change_sections
from rfduel.report.hopping import hopping_sections
from rfduel.report.html import Section, write_page
from rfduel.report.secrecy import secrecy_sections
from rfduel.report.style import plot_style
from rfduel.report.waterfall import waterfall_sections
from rfduel.results import SCENARIO_FILE, Run, open_run
from rfduel.scenario import HoppingScenario, Scenario
from rfduel.sweeps.results import is_sweep, open_sweep

REPORT_FILE = "report.html"


def write_report(source: Run | str | PathLike[str]) -> Path:
    """Write report.html into the folder of a run or a sweep, finished or not, and return its path."""
    if not isinstance(source, Run) and is_sweep(source):
        return open_sweep(source).write_report()
    run = source if isinstance(source, Run) else open_run(source)
    summary, scenario = run.summary, run.scenario
    subtitle = f"{_contest(scenario)}: " + "{backend} backend, seed {seed}, {slots:,} slots".format_map(
        summary
    )
    subtitle += "".join(f", {summary[name]} {name}" for name in ("radios", "interference") if name in summary)
    sections = []
    if summary["status"] not in ("complete", "stopped"):
        text = f"It played {summary['slots']:,} of {scenario.slots:,} slots. {summary.get('error', '')}"
        sections.append(Section(f"This run is {summary['status']}", text))
    if missed := summary.get("missed_slots"):
        text = (
            "The plant stood still in them, and the figures and plots cover only the slots that were played."
        )
        sections.append(Section(f"{missed:,} slots missed their time and were skipped", text))
    with plot_style():
        sections += bench_sections(run)
        if summary["slots"]:
            if isinstance(scenario, HoppingScenario):
                sections += hopping_sections(run, scenario)
            else:
                sections += secrecy_sections(run, scenario)
        sections += answer_sections(run) + waterfall_sections(run)
        sections += change_sections(run) + _provenance(run)
        return write_page(
            run.folder / REPORT_FILE, f"The {summary['game']} game", subtitle, sections, run.metrics
        )


def _contest(scenario: Scenario) -> str:
    if isinstance(scenario, HoppingScenario):
        return f"{scenario.sensor.policy} sensor against {scenario.jammer.kind} jammer"
    opponents = dict.fromkeys(scenario.for_each_eavesdropper(scenario.eavesdroppers.policy))
    return f"{scenario.alice.policy} Alice against {' and '.join(opponents) or 'no'} eavesdroppers"


def _provenance(run: Run) -> list[Section]:
    found = [
        {"role": role, "finding": name.replace("_", " "), "value": value}
        for role, findings in run.summary.get("roles", {}).items()
        for name, value in findings.items()
    ]
    versions = ", ".join(f"{name} {version}" for name, version in run.summary["versions"].items())
    scenario = Section(
        "Scenario", versions, code=(run.folder / SCENARIO_FILE).read_text(encoding="utf-8-sig")
    )
    return [Section("What the roles found", rows=found), scenario] if found else [scenario]

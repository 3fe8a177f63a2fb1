"""The report of a run folder."""

import dataclasses
from os import PathLike
from pathlib import Path

from rfduel.backends.bench_scenario import scenario_as_played
from rfduel.core.errors import InputError
from rfduel.report.answer import answer_sections
from rfduel.report.bench import bench_sections
from rfduel.report.changes import change_sections
from rfduel.report.hopping import hopping_sections
from rfduel.report.html import Section, write_page
from rfduel.report.secrecy import secrecy_sections
from rfduel.report.style import plot_style
from rfduel.report.waterfall import waterfall_sections
from rfduel.results import SCENARIO_FILE, Run, open_run
from rfduel.scenario import HoppingScenario, contestants
from rfduel.sweeps.results import is_sweep, open_sweep


def write_report(source: Run | str | PathLike[str]) -> Path:
    """Write report.html into the folder of a run or a sweep, finished or not, and return its path."""
    if not isinstance(source, Run) and is_sweep(source):
        return open_sweep(source).write_report()
    run = source if isinstance(source, Run) else open_run(source)
    run = dataclasses.replace(run, scenario=scenario_as_played(run.folder, run.scenario, run.summary))
    with plot_style():
        try:
            title, subtitle = f"The {run.summary['game']} game", _subtitle(run)
            sections = _gaps(run) + bench_sections(run) + _plots(run) + answer_sections(run)
            sections += waterfall_sections(run) + change_sections(run) + _provenance(run)
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(
                f"the files in {run.folder} do not fit together; was {SCENARIO_FILE} edited? ({error!r})"
            ) from error
        return write_page(run.folder, title, subtitle, sections, run.metrics)


def _subtitle(run: Run) -> str:
    summary = run.summary
    facts = "{backend} backend, seed {seed}, {slots:,} slots".format_map(summary)
    facts += "".join(f", {summary[name]} {name}" for name in ("radios", "interference") if name in summary)
    return f"{contestants(run.scenario)}: {facts}"


def _gaps(run: Run) -> list[Section]:
    """Says which slots were not played, and what could not be measured."""
    summary, sections = run.summary, []
    if summary["status"] not in ("complete", "stopped"):
        text = f"It played {summary['slots']:,} of {run.scenario.slots:,} slots. {summary.get('error', '')}"
        sections.append(Section(f"This run is {summary['status']}", text))
    if missed := summary.get("missed_slots"):
        text = "The figures and plots cover only the slots that were played."
        text += " The plant stood still in the others." * isinstance(run.scenario, HoppingScenario)
        sections.append(Section(f"{missed:,} slots missed their time and were skipped", text))
    if unreached := summary.get("unreached"):
        sections.append(Section("Out of the receiver's range", " ".join(unreached)))
    return sections


def _plots(run: Run) -> list[Section]:
    if not run.summary["slots"]:
        return []
    if isinstance(run.scenario, HoppingScenario):
        return hopping_sections(run, run.scenario)
    return secrecy_sections(run, run.scenario)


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

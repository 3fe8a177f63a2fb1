"""`rfduel.reproduce`: plays both papers' experiments, and writes their figures and the table of claims."""

import csv
from collections import Counter
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import rfduel
from rfduel.counts import whole_number
from rfduel.folders import claim_folder, write_json
from rfduel.report.html import Section, write_page
from rfduel.report.style import plot_style
from rfduel.reproduction.claims import CONDITIONAL, FAILS, HOLDS, RULE, Claim
from rfduel.reproduction.drawing import Plate
from rfduel.reproduction.hqla_claims import learning_claims
from rfduel.reproduction.hqla_figures import hqla_figures
from rfduel.reproduction.hqla_runs import Arena
from rfduel.reproduction.hqla_theory import theory_claims
from rfduel.reproduction.pol_claims import pol_claims
from rfduel.reproduction.pol_figures import pol_figures
from rfduel.reproduction.pol_runs import Contest, play_attack_modes

FORMAT_VERSION = 1
CLAIMS_FILE = "claims.json"
MIN_RUNS, MAX_RUNS = 100, 10_000
_PRINT_DPI = 300
_STAGES = 7
_CREDITS = {
    "HQLA": "Liu, Sha, Yang, Tu and Yang, Hierarchical Q-Learning Based UAV Secure Communication against "
    "Multiple UAV Adaptive Eavesdroppers, 2020. It gives no positions or powers. We use the secrecy "
    "scenario, which was chosen so that the claims hold together, and random layouts, which were not. "
    "An outcome is valid if the modes are a follower equilibrium and Alice gets the weak Stackelberg value, "
    "less max(1%, 0.005).",
    "POL": "Gan, Xiao, Shao, Zhang and Zheng, Reinforcement Learning Based Anti-Jamming Schedule in "
    "Cyber-Physical Systems. The hopping scenario has its parameters; its c1 is our channel 0.",
}


class _Paper(NamedTuple):
    name: str
    claims: list[Claim]
    plates: list[Plate]


def reproduce(
    out: str | PathLike[str] | None = None,
    *,
    runs: int = 1000,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Write the figures, claims.json, claims.csv and report.html into a new folder. Returns claims.json.

    `runs` is the number of seeds and of random layouts; POL's main experiment has ten times as many.
    """
    runs = whole_number("--runs", runs, MIN_RUNS, MAX_RUNS)
    folder, done = claim_folder(out, "papers", CLAIMS_FILE), iter(range(1, _STAGES + 1))

    def finished_stage() -> None:
        if progress:
            progress(next(done), _STAGES)

    try:
        with plot_style():
            papers = [_hqla(runs, finished_stage), _pol(runs, finished_stage)]
            _write_figures(folder, papers)
            _write_page(folder, papers, runs)
        claims = [{"paper": paper.name} | claim.as_data() for paper in papers for claim in paper.claims]
        _write_csv(folder / "claims.csv", claims)
        result = {"format": FORMAT_VERSION, "version": rfduel.__version__, "runs": runs, "claims": claims}
        write_json(folder / CLAIMS_FILE, result)
    except BaseException:
        (folder / CLAIMS_FILE).unlink()  # an empty one would bar the same command from trying again
        raise
    finished_stage()
    return result | {"folder": str(folder)}


def _hqla(runs: int, finished_stage: Callable[[], None]) -> _Paper:
    scenario = Arena(runs, random_layouts=False)
    finished_stage()
    layouts = Arena(runs, random_layouts=True)
    finished_stage()
    claims = learning_claims(scenario, layouts)
    finished_stage()
    claims += theory_claims(scenario, layouts)
    finished_stage()
    return _Paper("HQLA", claims, hqla_figures(scenario))


def _pol(runs: int, finished_stage: Callable[[], None]) -> _Paper:
    contest, attacks = Contest(10 * runs), play_attack_modes(runs)
    finished_stage()
    claims = pol_claims(contest, attacks, runs)
    finished_stage()
    return _Paper("POL", claims, pol_figures(contest, attacks))


def _write_figures(folder: Path, papers: list[_Paper]) -> None:
    for paper in papers:
        for number, _, figure in paper.plates:
            path = folder / f"{paper.name.lower()}-figure-{number}.png"
            figure.savefig(path, dpi=_PRINT_DPI)
            figure.set_layout_engine("none")  # it is laid out now, and each further layout costs a drawing
            figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def _write_page(folder: Path, papers: list[_Paper], runs: int) -> None:
    sections = [Section("How the verdicts are reached", f"{RULE} Brackets give 95% intervals.")]
    for name, claims, plates in papers:
        rows = [_row(claim) for claim in claims]
        sections.append(Section(f"{name}: the claims", _CREDITS[name], rows=rows))
        sections += [
            Section(f"{name}, Figure {number}", caption, figure) for number, caption, figure in plates
        ]
    verdicts = Counter(claim.verdict for paper in papers for claim in paper.claims)
    subtitle = f"rfduel {rfduel.__version__}, link backend, {runs:,} seeds and {runs:,} random layouts"
    headline = {verdict: verdicts[verdict] for verdict in (HOLDS, CONDITIONAL, FAILS)}
    write_page(folder, "Both papers, reproduced", subtitle, sections, headline)


def _row(claim: Claim) -> dict[str, str]:
    lines = [str(measure).replace(" ", "\N{NO-BREAK SPACE}") for measure in claim.measures]
    if claim.verdict == CONDITIONAL:
        lines.append(claim.conditions)
    return {
        "the paper says": f"{claim.where}: {claim.says}",
        "we measure": "\n".join(lines),
        "verdict": claim.verdict,
    }


def _write_csv(path: Path, claims: list[dict[str, Any]]) -> None:
    """One row for each measure."""
    repeated = ("paper", "where", "says", "verdict")
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow((*repeated, "measure", "value", "low", "high"))
        for claim in claims:
            for measure in claim["measures"]:
                interval = measure["ci95"] or ("", "")
                table.writerow(
                    (*(claim[name] for name in repeated), measure["name"], measure["value"], *interval)
                )

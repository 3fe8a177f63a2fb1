"""How far a run's learners ended from the exact answer."""

import math
from typing import Any

from msgspec.structs import replace

from rfduel.agents.secrecy.modes import read_modes
from rfduel.agents.secrecy.payoffs import profile_of
from rfduel.core.errors import RfduelError
from rfduel.report.html import Section, shown
from rfduel.results import Run
from rfduel.scenario import HoppingScenario, SecrecyScenario
from rfduel.solving import SecrecySolution, solve_hopping

_TITLE = "Against the exact answer"


def answer_sections(run: Run) -> list[Section]:
    """Needs only the run's summary, so it costs the same at any length."""
    if not run.metrics:
        return [Section(_TITLE, "No slot was played, so there is nothing to compare.")]
    scenario = run.scenario
    last_slot = min(run.summary["slots"] + run.summary.get("missed_slots", 0), scenario.slots)
    try:
        if isinstance(scenario, HoppingScenario):
            sentences, rows = _hopping(run, scenario)
        else:
            sentences, rows = _secrecy(run, scenario, last_slot)
    except RfduelError as error:
        return [Section(_TITLE, f"There is none for this run ({error}).")]
    if run.summary["backend"] != "link":
        sentences.append("The exact values come from the formulas, and this run's from measured signals.")
    return [Section(_TITLE, " ".join(sentences), rows=rows)]


def _hopping(run: Run, scenario: HoppingScenario) -> tuple[list[str], list[dict[str, Any]]]:
    answer, metrics = solve_hopping(replace(scenario, slots=run.summary["slots"])), run.metrics
    error = math.inf if metrics["estimation_error"] is None else metrics["estimation_error"]
    players = {
        "this run": metrics | {"estimation_error": error},
        "genie, expected": answer["genie"],
        "random policy, expected": answer["random"],
    }
    names = ("estimation_error", "throughput", "delivered")
    rows = [
        {"sensor": player} | {name.replace("_", " "): values[name] for name in names}
        for player, values in players.items()
        if values
    ]
    sentences = [
        f"The sensor missed {metrics['regret']:.1%} of what a genie would have earned in the same slots.",
        f"Its mean error was {shown(error)}; with no packet lost it is {shown(answer['steady_error'])}.",
    ]
    if critical := answer["critical_loss_rate"]:
        lost = 1 - metrics["delivered"]
        sentences.append(f"It lost {lost:.1%} of its packets; independent losses diverge at {critical:.1%}.")
    return sentences + answer["notes"], rows


def _secrecy(run: Run, scenario: SecrecyScenario, slot: int) -> tuple[list[str], list[dict[str, Any]]]:
    solution, metrics = SecrecySolution(scenario, slot), run.metrics
    equilibria, utility = solution.equilibria, metrics["utility"]
    ended = scenario.alice.powers.index(metrics["power"]), int(profile_of(read_modes(metrics["modes"])))
    if equilibria.valid[ended]:
        standing = "a Stackelberg outcome: a follower equilibrium that gives Alice her guarantee"
    elif equilibria.nash[ended]:
        standing = "a Nash point, but Alice could guarantee herself more by leading"
    elif solution.payoffs.stable[ended]:
        standing = "a follower equilibrium, but Alice could guarantee herself more at another power"
    else:
        standing = "no pure equilibrium: an eavesdropper would gain by switching"
    sentences = [f"The power and modes played most in the last quarter are {standing}."]
    if utility is not None and not math.isnan(utility):
        gap = utility - equilibria.weak.utility
        side = "at" if abs(gap) < 5e-5 else f"{abs(gap):.4f} nats {'above' if gap > 0 else 'below'}"
        sentences.append(f"Alice's mean utility was {side} the weak equilibrium's, her guarantee.")
    outcomes = {
        "this run, last quarter": metrics,
        "weak Stackelberg equilibrium": solution.describe(equilibria.weak),
        "strong Stackelberg equilibrium": solution.describe(equilibria.strong),
    }
    rows = [
        {
            "outcome": name + " (mixed; the likelier modes)" * outcome.get("mixed", False),
            **{field: outcome[field] for field in ("power", "modes", "utility")},
        }
        for name, outcome in outcomes.items()
    ]
    return sentences + solution.notes, rows

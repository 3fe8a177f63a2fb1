"""A sweep's statistics as rows of text, for the terminal and the report."""

import math
from collections.abc import Sequence

from rfduel.core.words import counted
from rfduel.report.text import as_table
from rfduel.sweeps.results import Sweep
from rfduel.sweeps.tables import as_word

HEADLINE = {
    "hopping": ("estimation_error", "throughput", "regret", "convergence_slot"),
    "secrecy": ("utility", "secrecy_rate", "converged", "convergence_slot"),
}
_MAX_VALUE_LETTERS = 24

Rows = list[dict[str, str]]


def words(name: str) -> str:
    return name.replace("_", " ")


def with_interval(value: float, interval: Sequence[float]) -> str:
    """Rounded to two digits of the interval's width.

    >>> with_interval(1585.46, (1583.2, 1587.7)), with_interval(math.inf, (math.nan, math.nan))
    ('1585.5 (1583.2, 1587.7)', 'inf')
    """
    low, high = interval
    if not high > low:
        return f"{value:.5g}"
    decimals = max(0, 1 - math.floor(math.log10(min(high - low, 1e9))))
    style = f".{decimals}f" if decimals < 7 and max(abs(low), abs(high)) < 1e7 else ".3g"
    return f"{value:{style}} ({low:{style}}, {high:{style}})"


def case_names(sweep: Sweep) -> list[str]:
    """Short names that tell the cases apart: the values, with as much of each key as it takes."""
    keys = {key for case in sweep.cases for key in case.settings}
    leaves = [key.rpartition(".")[2] for key in keys]
    short = {key: leaf if leaves.count(leaf) == 1 else key for key, leaf in zip(keys, leaves, strict=True)}
    names = [
        ", ".join(f"{short[key]}={_clipped(as_word(value))}" for key, value in case.settings.items())
        or "as given"
        for case in sweep.cases
    ]
    return (
        names if len(set(names)) == len(names) else [f"{index}: {name}" for index, name in enumerate(names)]
    )


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_VALUE_LETTERS else text[: _MAX_VALUE_LETTERS - 1] + "…"


def _rows(sweep: Sweep, field: str, statistic: str, metrics: Sequence[str] | None) -> Rows:
    names, interval = case_names(sweep), "ci95" if statistic == "mean" else "median_ci95"
    rows = []
    for name, case in zip(names, sweep.summary, strict=True):
        if estimates := case[field]:
            row = {"case": name} | ({"less": names[case["baseline"]]} if field == "differences" else {})
            for metric in metrics or estimates:
                row[words(metric)] = with_interval(estimates[metric][statistic], estimates[metric][interval])
            rows.append(row)
    return rows


def mean_rows(sweep: Sweep, metrics: Sequence[str] | None = None) -> Rows:
    return _rows(sweep, "metrics", "mean", metrics)


def median_rows(sweep: Sweep) -> Rows:
    return _rows(sweep, "metrics", "median", HEADLINE[sweep.plan.game])


def difference_rows(sweep: Sweep) -> Rows:
    return _rows(sweep, "differences", "mean", HEADLINE[sweep.plan.game])


def summary_text(sweep: Sweep) -> str:
    plan = sweep.plan
    lines = [
        f"{plan.game} on {plan.backend}, {counted(plan.runs, 'run')} of each case. Means, with 95% intervals:"
    ]
    lines.append(as_table(mean_rows(sweep, HEADLINE[plan.game])))
    if differences := difference_rows(sweep):
        lines += ["Paired differences:", as_table(differences)]
    return "\n".join(lines)

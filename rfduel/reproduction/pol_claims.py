"""What the POL paper says, at its own parameters and away from them."""

import math
import sys
from typing import Any

import numpy as np

from rfduel.reproduction.claims import Claim, Measure, mean, median, share
from rfduel.reproduction.pol_runs import (
    EARLY_SLOTS,
    POLICIES,
    RIVALS,
    WINDOW,
    AttackResults,
    Contest,
    attack,
    metrics_of,
    side_by_side,
)
from rfduel.solving import solve_hopping
from rfduel.sweeps.statistics import paired_difference

HERE = "at the paper's parameters"
_COUNTER_EXAMPLE = {
    "jammer.pattern": [[0, 1], [1, 0], [0, 0]],
    "channels.mean": [2000, 20000],
    "sensor.period": 3,
    "slots": 7,
}
_LONG_SLOTS = 2000
_FAULTS: dict[str, dict[str, Any]] = {
    "with 1% false alarms": {"impairments.false_alarm": 0.01},
    "against a jammer that it cannot hear": {"jammer.hidden": True},
    "told a period of 6": {"sensor.period": 6},
    "with 2,000 ppm of drift": {"jammer.drift_ppm": 2000},
    "when the means change": {"channels.change_every": 500},
}
_OTHER_UNITS = {"channels.mean": [1000, 2000, 3000, 4000], "channels.std": 1000}
_SMALL_REGRET = 0.05


def pol_claims(contest: Contest, attacks: AttackResults, runs: int) -> list[Claim]:
    return [
        _steady_covariance(contest),
        _ahead(contest, "Fig. 3(a)", "error", "POL's error is below SM's and RP's from slot", 180),
        _ahead(contest, "Fig. 3(b)", "throughput", "POL's throughput is above theirs from slot", 50),
        _worse_at_first(contest),
        *_preferences(contest),
        _slot_430(contest),
        _attack_modes(attacks),
        _theorem_1(contest),
        _avoids_the_attack(contest, runs),
        _bounded_regret(runs),
        _bounded_outage(attacks),
        _step_5(contest),
        _overflow(contest),
    ]


def _steady_covariance(contest: Contest) -> Claim:
    steady = Measure("exactly", solve_hopping(contest.scenario)["steady_error"])
    return Claim(
        "Section 4",
        "The steady-state covariance is 0.3954",
        [steady],
        {HERE: round(steady.value, 4) == 0.3954},
    )


def _ahead(contest: Contest, where: str, quantity: str, says: str, from_slot: int) -> Claim:
    ahead = np.all([contest.curves[f"{quantity} lead", rival].low > 0 for rival in RIVALS], axis=0)
    first = Measure("clearly ahead of both from slot", int(np.flatnonzero(~ahead).max(initial=-1)) + 2)
    ends = [mean(f"{name} after {ahead.size} slots", getattr(contest, quantity)[name]) for name in POLICIES]
    return Claim(where, f"{says} {from_slot}", [first, *ends], {HERE: first.value <= from_slot})


def _worse_at_first(contest: Contest) -> Claim:
    slots = {
        quantity: np.all(
            [contest.curves[f"{quantity} lead", rival].high[:EARLY_SLOTS] < 0 for rival in RIVALS], 0
        )
        for quantity in ("error", "throughput")
    }
    behind = Measure(
        f"slots up to {EARLY_SLOTS} where its mean is behind both", int(np.any([*slots.values()], 0).sum())
    )
    chance = share("single runs whose error is above both for a while", contest.behind_early)
    return Claim(
        "Fig. 3", "POL is worse than both at the start", [behind, chance], {"on average": behind.value > 0}
    )


def _preferences(contest: Contest) -> list[Claim]:
    pol, softmax = (
        [share(f"c{channel + 1}", (contest.channels[name] == channel).mean(axis=0)) for channel in range(4)]
        for name in ("POL", "SM")
    )
    during = f"In slots {WINDOW[0]} to {WINDOW[-1]}"
    pol_as_said = min(pol[1].low, pol[2].low) > max(pol[0].high, pol[3].high)
    return [
        Claim("Fig. 4", f"{during} POL prefers c2 and c3", pol, {HERE: pol_as_said}),
        Claim("Fig. 4", f"{during} SM prefers c4", softmax[3:], {HERE: softmax[3].low > 0.5}),
    ]


def _slot_430(contest: Contest) -> Claim:
    picks = [
        share(f"runs where {name} does", contest.channels[name][430 - WINDOW.start] == channel)
        for name, channel in (("POL", 2), ("SM", 3))
    ]
    return Claim(
        "Fig. 4",
        "In slot 430 POL picks c3 and SM c4",
        picks,
        {HERE: all(pick.nearly_always for pick in picks)},
    )


def _attack_modes(attacks: AttackResults) -> Claim:
    measures, checks = [], {}
    for mode, results in attacks.items():
        best_rival = np.maximum(*(results[rival]["throughput"] for rival in RIVALS))
        lead = mean(
            f"{mode}, lead in throughput", paired_difference(results["POL"]["throughput"], best_rival)
        )
        pol, *rivals = (median(name, results[name]["estimation_error"]) for name in POLICIES)
        measures.append(lead)
        checks[f'in mode "{mode}"'] = lead.low > 0 and all(pol.high < rival.low for rival in rivals)
    return Claim(
        "Fig. 6",
        "POL is effective in other attack modes: it beats SM and RP on both counts",
        measures,
        checks,
    )


def _theorem_1(contest: Contest) -> Claim:
    period, violations = len(contest.scenario.jammer.pattern or ()), 0
    for quantity in ("covariance", "reward"):
        lead = contest.curves["lead in the slot", quantity]
        # Twice the margin, four standard errors, since 142 intervals are looked at.
        violations += int((2 * lead.high - lead.mean < 0)[period::period].sum())
    *_, (slot, records) = side_by_side(_COUNTER_EXAMPLE, 10 * contest.runs)
    pol, softmax = records["POL"].covariance, records["SM"].covariance
    excess = mean("POL less SM", paired_difference(pol, softmax))
    return Claim(
        "Theorem 1",
        "In the first slot of each period, POL's expected covariance and reward are no worse than SM's",
        [
            Measure(f"periods where it is worse, {HERE}", violations),
            mean(f"counter-example, POL's covariance in slot {slot}", pol),
            mean("SM's", softmax),
            excess,
        ],
        {HERE: violations == 0, "for the pattern 01, 10, 00 with means 2,000 and 20,000": excess.low <= 0},
    )


def _avoids_the_attack(contest: Contest, runs: int) -> Claim:
    cases = {"with ideal sensing": {}, **_FAULTS}
    results = metrics_of([case | {"slots": _LONG_SLOTS} for case in cases.values()], runs)
    regrets = [share(f"regret {name}", found["regret"]) for name, found in zip(cases, results, strict=True)]
    lost = round((1 - results[0]["delivered"].min()) * _LONG_SLOTS)
    cells = int(np.sum(contest.scenario.jammer.pattern or ()))
    return Claim(
        "Section 4",
        f"POL avoids the attack and finds the best channel (our test: regret under {_SMALL_REGRET:.0%})",
        [*regrets, Measure(f"most slots lost with ideal sensing, to {cells} jammed cells", lost)],
        {name: regret.high < _SMALL_REGRET for name, regret in zip(cases, regrets, strict=True)},
    )


def _bounded_regret(runs: int) -> Claim:
    measures, checks, short = [], {}, _LONG_SLOTS // 4
    for name, case in {HERE: {}, "with rewards 1,000 times as large": _OTHER_UNITS}.items():
        early, late = (
            found["regret"]
            for found in metrics_of([case | {"slots": short}, case | {"slots": _LONG_SLOTS}], runs)
        )
        growth = Measure(
            f"growth from slot {short} to {_LONG_SLOTS:,}, {name}", float(4 * late.mean() / early.mean())
        )
        measures += [share(f"regret {name}", late), growth]
        checks[name] = growth.value < (math.log(_LONG_SLOTS) / math.log(short)) ** 3
    return Claim(
        "Section 3.3",
        "POL's total regret is polylogarithmic (our test: it grows less than log^3)",
        measures,
        checks,
    )


def _bounded_outage(attacks: AttackResults) -> Claim:
    measures, checks = [], {}
    for mode in ("the paper's", "no rest"):
        active = int(np.any(attack(mode)["jammer.pattern"], axis=1).sum())
        longest = int(attacks[mode]["POL"]["longest_outage"].max())
        measures.append(Measure(f'POL\'s longest outage in mode "{mode}", T_a = {active}', longest))
        checks[f'in mode "{mode}"'] = longest <= active
    return Claim("Section 3.1", "No outage is longer than the jammer's active period T_a", measures, checks)


def _step_5(contest: Contest) -> Claim:
    steady, running = solve_hopping(contest.scenario)["steady_error"], 0.0
    for slot in range(1, contest.scenario.slots + 1):
        running = (running + steady) / slot
    measures = [Measure("its value with no packet lost", running), Measure("eq. 6", steady)]
    return Claim(
        "Step 5", "The running J_Es is the mean of eq. 6", measures, {HERE: math.isclose(running, steady)}
    )


def _overflow(contest: Contest) -> Claim:
    sensor, best = contest.scenario.sensor, max(contest.scenario.channels.mean)
    coldest = best / math.log(sys.float_info.max)
    slot = math.ceil(1 + math.log(coldest / sensor.temperature, sensor.cooling))
    return Claim(
        "Section 4",
        "The denominator of eq. 10 grows too large to compute as printed",
        [Measure("it overflows float64 in slot", slot)],
        {HERE: slot <= contest.scenario.slots},
    )

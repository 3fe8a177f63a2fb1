"""What the HQLA paper says of its learners, on the `secrecy` scenario and on random layouts."""

import itertools

import numpy as np

from rfduel.agents.secrecy.dynamics import learning_dynamics
from rfduel.agents.secrecy.equilibria import VALID_MARGIN, Equilibria
from rfduel.agents.secrecy.modes import read_modes
from rfduel.agents.secrecy.payoffs import profile_of
from rfduel.reproduction.claims import Claim, mean, median, share
from rfduel.reproduction.hqla_runs import HOLD_SLOTS, LISTEN_COSTS, SHORT_HOLD_SLOTS, Arena
from rfduel.sweeps.statistics import paired_difference

HERE, ANYWHERE = "on the secrecy scenario", "on random layouts"
_PAPER_MODES = {0.8: "jjj", 0.5: "jej", 0.2: "eee"}
_CONSTANT_TEMPERATURES = (0.5, 0.05, 0.005)
_ABOUT = 0.25
_ODE_LAYOUTS = 100


def learning_claims(scenario: Arena, layouts: Arena) -> list[Claim]:
    checks = (_ranking, _convergence, _pure_power, _utility_by_cost, _modes_by_cost, _proposition_5, _ode)
    return [*(check(scenario, layouts) for check in checks), _constant_temperature(scenario)]


def _ranking(scenario: Arena, layouts: Arena) -> Claim:
    played = {"SAQL": scenario.saql, "HQLA": scenario.hqla, "RS": scenario.rs}
    gaps = [
        mean(f"{upper} less {lower}", paired_difference(played[upper].utility, played[lower].utility))
        for upper, lower in itertools.pairwise(played)
    ]
    ordered = (layouts.saql.utility > layouts.hqla.utility) & (layouts.hqla.utility > layouts.rs.utility)
    anywhere = share("random layouts in that order", ordered)
    return Claim(
        "Fig. 2",
        "Alice's utility ranks SAQL > HQLA > RS",
        [*(mean(name, runs.utility) for name, runs in played.items()), *gaps, anywhere],
        {HERE: all(gap.low > 0 for gap in gaps), ANYWHERE: anywhere.nearly_always},
    )


def _convergence(scenario: Arena, layouts: Arena) -> Claim:
    hqla, saql, short_hqla, short_saql = (
        median(f"{name}'s median slot, holding for {hold}", played.convergence_slot[hold])
        for hold in (HOLD_SLOTS, SHORT_HOLD_SLOTS)
        for name, played in (("HQLA", scenario.hqla), ("SAQL", scenario.saql))
    )
    faster = layouts.hqla.convergence_slot[HOLD_SLOTS] < layouts.saql.convergence_slot[HOLD_SLOTS]
    anywhere = share("random layouts where HQLA is faster", faster)
    about = abs(hqla.value / 500 - 1) < _ABOUT and abs(saql.value / 1000 - 1) < _ABOUT
    return Claim(
        "Fig. 3",
        "HQLA converges in about 500 slots, and SAQL in about 1,000",
        [hqla, saql, short_hqla, short_saql, anywhere],
        {
            f"{HERE}, if a power must hold for {HOLD_SLOTS} slots": about and hqla.high < saql.low,
            f"if {SHORT_HOLD_SLOTS} slots are enough": short_hqla.high < short_saql.low,
            ANYWHERE: anywhere.nearly_always,
        },
    )


def _pure_power(scenario: Arena, layouts: Arena) -> Claim:
    powers, ends = np.array(scenario.scenario.alice.powers), []
    for cost in (0.8, 0.5):
        (rules,), played = scenario.rules_with({"eavesdroppers.listen_cost": cost}), scenario.by_cost[cost]
        best = Equilibria(rules.payoffs()).weak.level
        ends.append(
            share(f"runs pure at P = {powers[best]:g}, C_e = {cost}", played.pure & (played.level == best))
        )
    anywhere = share("runs pure on random layouts", layouts.hqla.pure)
    return Claim(
        "Fig. 4",
        "Alice ends on a pure strategy: the highest power in (a), a lower one in (b)",
        [*ends, anywhere],
        {HERE: all(end.nearly_always for end in ends), ANYWHERE: anywhere.nearly_always},
    )


def _utility_by_cost(scenario: Arena, layouts: Arena) -> Claim:
    utilities = [mean(f"C_e = {cost}", played.utility) for cost, played in scenario.by_cost.items()]
    dear, middle, cheap = (layouts.by_cost[cost].utility for cost in LISTEN_COSTS)
    least_rise = np.minimum(dear - middle, middle - cheap)
    weakly = share(f"random layouts where it never falls by {VALID_MARGIN}", least_rise > -VALID_MARGIN)
    strictly = share("where it rises by that at both steps", least_rise > VALID_MARGIN)
    rising = all(upper.low > lower.high for upper, lower in itertools.pairwise(utilities))
    return Claim(
        "Fig. 5(a)",
        "Alice's utility rises with the cost of listening",
        [*utilities, weakly, strictly],
        {HERE: rising, f"{ANYWHERE} if ties count": weakly.nearly_always, "strictly": strictly.nearly_always},
    )


def _modes_by_cost(scenario: Arena, layouts: Arena) -> Claim:
    profiles = {cost: profile_of(read_modes(modes)) for cost, modes in _PAPER_MODES.items()}
    ends = [
        share(f"runs at {modes}, C_e = {cost}", scenario.by_cost[cost].profile == profiles[cost])
        for cost, modes in _PAPER_MODES.items()
    ]
    # The numbering of a random layout's eavesdroppers means nothing, so only the jammers are counted.
    alike = [
        np.bitwise_count(layouts.by_cost[cost].profile) == modes.count("j")
        for cost, modes in _PAPER_MODES.items()
    ]
    anywhere = share("random layouts with 3, 2 and 0 jammers", np.all(alike, axis=0))
    return Claim(
        "Fig. 5(b-d)",
        "The modes end at jjj, jej and eee for C_e = 0.8, 0.5 and 0.2",
        [*ends, anywhere],
        {HERE: all(end.nearly_always for end in ends), ANYWHERE: anywhere.nearly_always},
    )


def _proposition_5(scenario: Arena, layouts: Arena) -> Claim:
    here, there = (
        arena.ends_in(arena.hqla, [game.valid for game in arena.games]) for arena in (scenario, layouts)
    )
    differ = np.array([not (game.valid & game.nash).any() for game in layouts.games])
    at_nash = layouts.ends_in(layouts.hqla, [game.nash for game in layouts.games])
    on_scenario, anywhere = share("runs that end valid", here), share("on random layouts", there)
    return Claim(
        "Proposition 5",
        "HQLA finds a Stackelberg equilibrium",
        [
            on_scenario,
            anywhere,
            share("on those where no Nash point is valid", there[differ]),
            share("runs on random layouts that end at a Nash point", at_nash),
        ],
        {HERE: on_scenario.nearly_always, ANYWHERE: anywhere.nearly_always},
    )


def _ode(scenario: Arena, layouts: Arena) -> Claim:
    agreements = []
    for arena in (scenario, layouts):
        settings, played = arena.scenario, arena.hqla
        games = arena.games[:_ODE_LAYOUTS]
        rests = [learning_dynamics(game.payoffs, settings.learning, settings.slots)[1] for game in games]
        level = np.array([rest.power_probability.argmax() for rest in rests])
        profile = profile_of(np.array([rest.jam_probability > 0.5 for rest in rests]))
        runs = slice(None if arena is scenario else _ODE_LAYOUTS)
        agreements.append((played.level[runs] == level) & (played.profile[runs] == profile))
    here, anywhere = share("runs that end at their rest point", agreements[0]), share(ANYWHERE, agreements[1])
    return Claim(
        "Eqs. 38-42",
        "The differential equations tell where Algorithm 1 ends",
        [here, anywhere],
        {HERE: here.nearly_always, ANYWHERE: anywhere.nearly_always},
    )


def _constant_temperature(scenario: Arena) -> Claim:
    measures, checks = [], {}
    for temperature in _CONSTANT_TEMPERATURES:
        played = scenario.play({"learning.temperature": temperature, "learning.cooling": 1})
        found = played.pure & scenario.ends_in(played, [scenario.games[0].nash])
        measures.append(share(f"runs pure at the Nash point, tau = {temperature}", found))
        checks[f"at tau = {temperature}"] = measures[-1].nearly_always
    measures.append(
        share(f"runs stuck on their first power, tau = {temperature}", played.level == played.first_level)
    )
    return Claim(
        "Eqs. 33, 35",
        "Algorithm 1 as printed, at one temperature, ends on a pure Nash point",
        measures,
        checks,
    )

"""How often, and how soon, the secrecy game's learners reach a valid outcome on random layouts.

An outcome is valid when the modes are an equilibrium of the eavesdroppers and Alice has her weak
Stackelberg value. It is kept from the slot after which nine slots in ten are valid.
"""

import sys

import numpy as np

import rfduel
from rfduel.agents.secrecy.equilibria import Judge
from rfduel.backends import Setup
from rfduel.sweeps.batch import play
from rfduel.sweeps.statistics import summarise
from rfduel.sweeps.watchers import Settling

FIRST_SEED = 2_000_000  # none of these layouts was used in designing the learners
SLOTS, LAYOUTS = 2000, 300
ADAPTIVE = {"alice.policy": "adaptive", "eavesdroppers.policy": "adaptive", "random_layout.eavesdroppers": 3}
SIXTEEN_POWERS = {"alice.powers": np.geomspace(0.1, 4, 16).round(3).tolist()}
BOB_MOVES = {"node": "bob", "depart_slot": 1000, "slot": 1001, "position": [100, 100, 100]}
CHANGED = {"slots": 1000 + SLOTS}
# Alice often cannot see this change, and slot 1,001 comes just before she looks, which would flatter her.
BETWEEN_REVISITS = {"slots": 1150 + SLOTS, "cost_changes": [{"slot": 1151, "listen_cost": 0.8}]}
CONDITIONS = {
    "both `adaptive`": {},
    "both `hqla`": {"alice.policy": "hqla", "eavesdroppers.policy": "hqla"},
    "only Alice `adaptive`": {"eavesdroppers.policy": "hqla"},
    "only the eavesdroppers `adaptive`": {"alice.policy": "hqla"},
    "one eavesdropper `hqla`": {"eavesdroppers.policy": ["adaptive", "hqla", "adaptive"]},
    "rate noise 0.03": {"impairments.rate_noise": 0.03},
    **{f"{count} eavesdropper(s)": {"random_layout.eavesdroppers": count} for count in (1, 2, 5, 8)},
    "16 powers": SIXTEEN_POWERS,
    "8 eavesdroppers, 16 powers": SIXTEEN_POWERS | {"random_layout.eavesdroppers": 8},
    "after `listen_cost` falls to 0.2": CHANGED | {"cost_changes": [{"slot": 1001, "listen_cost": 0.2}]},
    "after `listen_cost` rises to 0.8": BETWEEN_REVISITS,
    "after `power_cost` rises to 0.5": CHANGED | {"cost_changes": [{"slot": 1001, "power_cost": 0.5}]},
    "after Bob moves": CHANGED | {"waypoints": [BOB_MOVES]},
    "after Bob flies for 200 slots": CHANGED | {"waypoints": [BOB_MOVES | {"depart_slot": 800}]},
}


def slots_until_kept(
    overrides: dict, seeds: np.ndarray, backend: str = "link"
) -> tuple[np.ndarray, np.ndarray]:
    """For each run: that slot, counted from any change (infinite if never), and Alice's late utility."""
    scenario = rfduel.load_scenario("secrecy", ADAPTIVE | overrides)
    before = max(scenario.slots - SLOTS, 0)
    slots = scenario.slots - before
    judge, settling = Judge.of_validity(scenario, seeds, scenario.slots), Settling(seeds.size)
    utility = np.zeros(seeds.size)
    for slot, record in play(Setup(scenario=scenario, backend=backend), seeds):
        if slot > before:
            settling.add_slot(slot - before, judge(record.power, record.modes))
        if slot > scenario.slots - slots // 4:
            utility += np.nan_to_num(record.utility) / (slots // 4)
    return np.where(settling.columns(slots)["converged"], settling.since, np.inf), utility


def print_row(name: str, kept_from: np.ndarray, utility: np.ndarray) -> None:
    shares = [summarise(kept) for kept in (kept_from <= 100, np.isfinite(kept_from))]
    cells = [f"{share.mean:.1%} ({100 * share.ci95[0]:.0f}-{100 * share.ci95[1]:.0f})" for share in shares]
    median = np.median(kept_from)
    cells += [f"{median:.0f}" if np.isfinite(median) else "never", f"{utility.mean():.2f}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(iq_layouts: int = LAYOUTS) -> None:
    seeds = FIRST_SEED + np.arange(LAYOUTS)
    print("| Condition | Kept by slot 100 | Kept in the end | Median slot | Alice's utility |")
    print("|---" * 5 + "|")
    for name, overrides in CONDITIONS.items():
        print_row(name, *slots_until_kept(overrides, seeds))
    if iq_layouts:
        print_row("on `iq`", *slots_until_kept({}, seeds[:iq_layouts], "iq"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

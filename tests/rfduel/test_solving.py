import math

import numpy as np
import pytest

from rfduel.agents.secrecy.continuous import continuous_optimum
from rfduel.agents.secrecy.payoffs import Rules
from rfduel.cli.solve import solve as solve_command
from rfduel.core.errors import InputError
from rfduel.scenario import load_scenario
from rfduel.solving import solve
from tests.support import command, golden, strict_json

HQLA, POL = golden("hqla"), golden("pol")
CASES = {
    f"listen cost {cost}": found | {"parameters": HQLA["parameters"] | {"c_e": float(cost)}}
    for cost, found in HQLA["equilibria"].items()
} | HQLA["extra_cases"]


def overrides_of(given):
    return {
        "propagation.reference_snr_db": 10 * math.log10(given["omega0"]),
        "alice.position": given["alice"],
        "alice.powers": given["powers"],
        "bob.position": given["bob"],
        "eavesdroppers.positions": given["aes"],
        "eavesdroppers.jam_power": given["p_j"],
        "eavesdroppers.listen_cost": given["c_e"],
    }


@pytest.mark.parametrize("name", CASES)
def test_equilibria_match_the_independent_implementation(name):
    case = CASES[name]
    answer = solve("secrecy", overrides_of(case["parameters"]))
    assert {str(level["power"]): level["equilibria"] for level in answer["followers"]} == case[
        "follower_nash"
    ]
    assert all(bool(level["mixed"]) != bool(level["equilibria"]) for level in answer["followers"])
    assert [[point["power"], point["modes"]] for point in answer["nash"]] == case["simultaneous_nash"]
    for kind in ("weak", "strong"):
        ours, theirs = answer[kind], case[kind]
        assert (ours["power"], ours["modes"]) == (theirs["P"], theirs["profile"])
        assert ours["utility"] == pytest.approx(theirs["U_a"], rel=1e-8)


def test_continuous_optima_match_the_independent_implementation():
    best = continuous_optimum(Rules.in_slot(load_scenario("secrecy"), 1))
    np.testing.assert_allclose(
        best.power, list(HQLA["continuous_optimum_fixed_profile_pmax_4"].values()), 1e-6
    )


@pytest.mark.parametrize(("cost", "regime"), [(0, "highest"), (0.1, "interior"), (1e6, "silent")])
def test_alice_is_silent_when_power_is_dear_and_loudest_when_it_is_free(cost, regime):
    optima = solve("secrecy", {"alice.power_cost": cost})["continuous"]
    assert {best["modes"]: best["regime"] for best in optima}["jej"] == regime


@pytest.mark.parametrize("slots", POL["exact"])
def test_hopping_values_match_the_independent_implementation(slots):
    answer = solve("hopping", {"slots": int(slots)})
    assert answer["steady_covariance"] == [[pytest.approx(POL["P_bar"])]]
    assert answer["critical_loss_rate"] == pytest.approx(1 / 1.5**2)
    for ours, theirs in ((answer["genie"], "genie"), (answer["random"], "RP")):
        exact = POL["exact"][slots][theirs]
        found = [ours["estimation_error"], ours["throughput"], ours["delivered"]]
        assert found == pytest.approx([exact["J_Es"], exact["J_Th"], exact["delivered"]], rel=1e-6)


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ({"jammer.kind": "follower"}, "no fixed schedule"),
        ({"jammer.drift_ppm": 200}, "drifts"),
        ({"jammer.change_every": 100}, "pattern changes"),
        ({"channels.change_every": 100}, "means change"),
    ],
)
def test_a_hopping_game_that_does_not_repeat_says_so(overrides, reason):
    answer = solve("hopping", overrides)
    assert answer["genie"] is answer["random"] is None
    assert reason in answer["notes"][0]


def test_a_changing_game_is_solved_in_the_slot_asked_for():
    change = {"cost_changes": [{"slot": 100, "listen_cost": 0.8}]}
    assert [solve("secrecy", change, slot=slot)["weak"]["modes"] for slot in (99, None)] == ["jej", "jjj"]
    for scenario, slot in (("secrecy", 0), ("secrecy", 2001), ("hopping", 1)):
        with pytest.raises(InputError, match="--slot"):
            solve(scenario, slot=slot)


def test_with_no_eavesdroppers_alice_takes_her_best_power():
    answer = solve("secrecy", {"eavesdroppers.positions": []})
    assert (answer["weak"]["power"], answer["weak"]["modes"]) == (4, "")


@pytest.mark.parametrize("count", [12, pytest.param(16, marks=pytest.mark.slow)])
def test_large_games_are_solved_and_those_above_the_limit_are_refused(count):
    overrides = {"random_layout.eavesdroppers": count, "alice.powers": np.geomspace(0.05, 5, 16).tolist()}
    answer = solve("secrecy", overrides)
    assert len(answer["weak"]["modes"]) == count
    assert answer["weak"]["utility"] <= answer["strong"]["utility"] <= answer["commitment"]["utility"]
    with pytest.raises(InputError, match="too large to solve exactly"):
        solve("secrecy", overrides | {"random_layout.eavesdroppers": 17})


def test_the_command_prints_json_or_text(capsys):
    assert strict_json(command("solve", "secrecy", "--json").stdout) == solve("secrecy")
    solve_command("hopping", ["jammer.kind=sweep"])
    assert "diverges" in capsys.readouterr().out.splitlines()[-1]
    mixed = overrides_of(CASES["no_pure_follower_equilibrium_at_P4"]["parameters"])
    solve_command("secrecy", [f"{key}={value}" for key, value in mixed.items()])
    text = capsys.readouterr().out
    assert "power 4  none pure; mixed: jamming" in text
    assert "power 5, jej, utility 2.5450" in text


def test_nodes_that_meet_in_flight_are_solved_as_they_are_played():
    crossing = {"node": "bob", "slot": 17, "position": [200, 280, 110]}  # through Alice, half way
    met = solve("secrecy", {"waypoints": [crossing]}, slot=9)["weak"]["utility"]
    assert solve("secrecy")["weak"]["utility"] < met < np.inf

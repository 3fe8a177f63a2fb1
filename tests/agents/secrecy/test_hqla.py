import numpy as np
import pytest

from rfduel.agents.secrecy.modes import spell_modes
from rfduel.backends import Setup
from rfduel.match import inline_match
from rfduel.scenario import load_scenario
from tests.support import golden, play

GOLDEN = golden("hqla")
OTHER = GOLDEN["extra_cases"]["stackelberg_is_not_nash"]


def play_table(scenario, table):
    """Every row of a golden table as one run of a single slot."""
    with inline_match(Setup(scenario=scenario), np.arange(len(table))) as match:
        match.loop.lead(1, np.array([scenario.alice.powers.index(row["P"]) for row in table]))
        modes = [np.array([int(row["profile"][index] == "j") for row in table]) for index in range(3)]
        return match.loop.follow(1, modes)


@pytest.mark.parametrize("case", [GOLDEN, OTHER])
@pytest.mark.parametrize("measured", [False, True])
def test_rates_and_utilities_match_the_independent_implementation_to_nine_digits(case, measured):
    given = case["parameters"]
    layout = {
        "alice.position": given["alice"],
        "bob.position": given["bob"],
        "eavesdroppers.positions": given["aes"],
    }
    if measured:
        nodes = np.array([given["alice"], given["bob"], *given["aes"]])
        layout = {
            "propagation.gains_db": 80
            - 20 * np.log10(np.linalg.norm(nodes[:, None] - nodes, axis=2) + np.eye(5))
        }
    record = play_table(load_scenario("secrecy", layout), case["table"])
    ours = [
        record.bob_rate,
        record.eve_rate,
        record.secrecy_rate,
        record.utility,
        *record.eavesdropper_utility.T,
    ]
    for values, name in zip(ours, ["R_ab", "R_ae", "R_a", "U_a", "U_1", "U_2", "U_3"], strict=True):
        np.testing.assert_allclose(values, [row[name] for row in case["table"]], rtol=1e-9, err_msg=name)


def test_each_eavesdropper_has_its_own_power_and_costs():
    own = {"jam_power": [0.05, 0, 0.05], "jam_cost": [2, 0, 4], "listen_cost": [0, 3, 0]}
    scenario = load_scenario("secrecy", {f"eavesdroppers.{key}": value for key, value in own.items()})
    record = play_table(scenario, [{"P": 2, "profile": "jej"}, {"P": 2, "profile": "jjj"}])
    assert record.bob_rate[0] == record.bob_rate[1]
    costs = -record.eavesdropper_utility[0] - record.secrecy_rate[0]
    np.testing.assert_allclose(costs, [0.1, 3 * record.eve_rate[0], 0.2])


@pytest.mark.parametrize(
    ("listen_cost", "power", "modes"), [(0.8, 4, "jjj"), (0.5, 2, "jej"), (0.2, 0.1, "eee")]
)
def test_hqla_ends_where_figures_4_and_5_do(listen_cost, power, modes):
    trace, _ = play("secrecy", {"eavesdroppers.listen_cost": listen_cost}, runs=200)
    assert ((trace["power"][-1] == power) & (spell_modes(trace["modes"][-1]) == modes)).mean() > 0.9


def test_saql_beats_hqla_beats_rs_as_in_figure_2():
    changes = [{"eavesdroppers.policy": "random"}, {}, {"alice.policy": "random"}]
    utilities = [play("secrecy", change, runs=200)[1]["utility"].mean() for change in changes]
    assert utilities == pytest.approx([2.617, 2.514, 2.237], abs=0.03)


def test_each_eavesdropper_has_its_own_policy():
    trace, _ = play("secrecy", {"eavesdroppers.policy": ["hqla", "random", "hqla"]})
    assert (trace["jam_probability"][:, 0, 1] == 0.5).all()
    assert trace["jam_probability"][-1, 0, 0] > 0.99


def test_without_eavesdroppers_the_secrecy_rate_is_bobs():
    trace, _ = play("secrecy", {"eavesdroppers.positions": [], "slots": 20})
    assert (trace["secrecy_rate"] == trace["bob_rate"]).all()

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import rfduel
from rfduel.agents.secrecy.geometry import Geometry, snapshot


def test_random_layouts_fill_the_box_and_keep_apart():
    scenario = rfduel.load_scenario(
        "secrecy", {"random_layout": {"eavesdroppers": 6, "min_separation_m": 30}}
    )
    positions_m = Geometry(scenario, np.arange(300)).positions_m(1)
    assert positions_m.min(axis=(0, 1)) == pytest.approx([0, 0, 50], abs=1)
    assert positions_m.max(axis=(0, 1)) == pytest.approx([200, 200, 150], abs=1)
    assert min(pdist(layout).min() for layout in positions_m) >= 30


def test_a_node_waits_flies_and_stays():
    waypoints = [
        {"node": "bob", "depart_slot": 10, "slot": 20, "position": [100, 20, 50]},
        {"node": "bob", "slot": 30, "position": [0, 20, 50]},
    ]
    geometry = Geometry(rfduel.load_scenario("secrecy", {"waypoints": waypoints}), np.arange(1))
    east_m = [geometry.positions_m(slot)[0, 1, 0] for slot in (1, 10, 15, 20, 25, 30, 99)]
    assert east_m == [200, 200, 150, 100, 50, 0, 0]


def test_a_snapshot_has_the_gains_and_costs_of_its_slot():
    changes = {
        "random_layout.eavesdroppers": 2,
        "waypoints": [{"node": "alice", "slot": 11, "position": [0, 0, 0]}],
        "cost_changes": [{"slot": 6, "listen_cost": 0.9}],
    }
    scenario, seeds = rfduel.load_scenario("secrecy", changes), np.arange(3)
    still = snapshot(scenario, 6, seed=2)
    assert (
        Geometry(still, seeds).gains_to(1, 1)[:, 0] == Geometry(scenario, seeds).gains_to(6, 1)[:, 2]
    ).all()
    assert (snapshot(scenario, 5).eavesdroppers.listen_cost, still.eavesdroppers.listen_cost) == (0.5, 0.9)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"random_layout.min_separation_m": 150}, "too little room"),
        ({"waypoints": [{"node": "bobb", "slot": 5, "position": [0, 0, 0]}]}, "did you mean 'bob'"),
        ({"waypoints": [{"node": "bob", "slot": 5, "depart_slot": 5, "position": [0, 0, 0]}]}, "depart_slot"),
        ({"cost_changes": [{"slot": 5, "jam_cost": [1, 2]}]}, "2 entries for 3"),
    ],
)
def test_refusals(overrides, message):
    with pytest.raises(rfduel.InputError, match=message):
        rfduel.load_scenario("secrecy", overrides)

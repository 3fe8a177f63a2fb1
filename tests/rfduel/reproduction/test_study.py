import csv

import numpy as np
import pytest

from rfduel.cli.reproduce import reproduce as reproduce_command
from rfduel.core.errors import InputError
from rfduel.reproduction.claims import CONDITIONAL, FAILS, HOLDS, Claim, share
from rfduel.reproduction.hqla_runs import play_secrecy, secrecy_scenario
from rfduel.reproduction.study import reproduce
from tests.support import golden, play, strict_json

# An independent simulation of both papers reached these.
VERDICTS = {
    ("HQLA", "Fig. 2"): [CONDITIONAL],
    ("HQLA", "Fig. 3"): [CONDITIONAL],
    ("HQLA", "Fig. 4"): [CONDITIONAL],
    ("HQLA", "Fig. 5(b-d)"): [CONDITIONAL],
    ("HQLA", "Eq. 15"): [FAILS],
    ("HQLA", "Eqs. 33, 35"): [FAILS],
    ("HQLA", "Proposition 1"): [CONDITIONAL],
    ("HQLA", "Propositions 2, 3"): [HOLDS],
    ("HQLA", "Proposition 5"): [CONDITIONAL],
    ("POL", "Fig. 3"): [FAILS],
    ("POL", "Fig. 3(a)"): [HOLDS],
    ("POL", "Fig. 3(b)"): [HOLDS],
    ("POL", "Fig. 4"): [FAILS, HOLDS, HOLDS],
    ("POL", "Step 5"): [FAILS],
    ("POL", "Theorem 1"): [CONDITIONAL],
}


def test_the_command_writes_every_figure_and_reaches_the_independent_verdicts(tmp_path, capsys):
    reproduce_command(tmp_path, runs=100, as_json=True)
    claims, verdicts = strict_json(capsys.readouterr().out)["claims"], {}
    for claim in claims:
        verdicts.setdefault((claim["paper"], claim["where"]), []).append(claim["verdict"])
    assert {key: verdicts[key] for key in VERDICTS} == VERDICTS

    errors = next(claim for claim in claims if claim["where"] == "Fig. 3(a)")["measures"][1:]
    for ours, name in zip(errors, ("POL/skip/stable", "SM/skip/stable", "RP"), strict=True):
        theirs = golden("pol")["results"][name]["500"]["J_Es"]
        assert abs(ours["value"] - theirs["mean"]) < 4 * np.hypot(theirs["se"], theirs["sd"] / 1000**0.5)

    for paper, numbers in (("hqla", range(2, 6)), ("pol", range(3, 7))):
        for number in numbers:
            assert (tmp_path / f"{paper}-figure-{number}.png").read_bytes().startswith(b"\x89PNG")
            pdf = (tmp_path / f"{paper}-figure-{number}.pdf").read_bytes()
            assert pdf.startswith(b"%PDF")
            assert b"/Type3" not in pdf
    assert strict_json((tmp_path / "claims.json").read_text())["claims"] == claims
    rows = list(csv.DictReader((tmp_path / "claims.csv").read_text().splitlines()))
    assert [float(row["value"]) for row in rows] == [
        found["value"] for claim in claims for found in claim["measures"]
    ]
    assert (tmp_path / "report.html").read_text().count("<img") == 8


def test_earlier_work_is_kept_and_an_interrupted_folder_can_be_used_again(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reproduce(tmp_path, runs=100, progress=interrupt)
    assert not any(tmp_path.iterdir())
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="never overwritten"):
        reproduce(tmp_path)
    with pytest.raises(InputError, match="--runs"):
        reproduce(tmp_path / "new", runs=1)


def test_convergence_is_the_first_slot_from_which_one_power_holds():
    scenario = secrecy_scenario({"eavesdroppers.policy": "random", "slots": 800})
    probability = play(scenario, runs=12)[0]["power_probability"]
    held = np.lib.stride_tricks.sliding_window_view(probability >= 0.9, 100, axis=0).all(axis=-1).any(axis=-1)
    expected = np.where(held.any(axis=0), held.argmax(axis=0) + 1, np.inf)
    np.testing.assert_array_equal(play_secrecy(scenario, 12).convergence_slot[100], expected)
    assert np.isfinite(expected).any()


def test_a_verdict_follows_its_checks_and_a_share_needs_its_whole_interval():
    checks = ({"a": True, "b": True}, {"a": True, "b": False}, {"a": False})
    assert [Claim("", "", [], found).verdict for found in checks] == [HOLDS, CONDITIONAL, FAILS]
    assert share("", [True] * 100).nearly_always
    assert not share("", [True] * 10).nearly_always

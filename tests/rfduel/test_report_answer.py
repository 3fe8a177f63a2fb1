import dataclasses

import pytest

import rfduel
from rfduel.report.answer import answer_sections


@pytest.fixture
def play(tmp_path):
    return lambda scenario, overrides=None: rfduel.run(scenario, overrides, inline=True, out=tmp_path / "run")


def test_a_secrecy_run_is_placed_among_the_equilibria(play):
    run = play("secrecy", {"eavesdroppers.listen_cost": 0.2, "slots": 20})
    for power, modes, standing in (
        (2.0, "jej", "a Stackelberg outcome"),
        (4.0, "eee", "could guarantee herself more at another power"),
        (2.0, "jjj", "would gain by switching"),
    ):
        metrics = {"power": power, "modes": modes, "utility": 0.0502}
        (section,) = answer_sections(dataclasses.replace(run, summary=run.summary | {"metrics": metrics}))
        assert standing in section.text
        assert "0.1000 nats below" in section.text
        assert [row["modes"] for row in section.rows] == [modes, "eee", "jej"]


def test_an_unfinished_hopping_run_is_compared_over_the_slots_it_played(play):
    run = play("hopping", {"slots": 70, "sensor.policy": "genie"})
    (section,) = answer_sections(dataclasses.replace(run, scenario=rfduel.load_scenario("hopping")))
    assert "missed 0.0%" in section.text
    assert section.rows[1]["throughput"] == 240
    assert section.rows[0]["estimation error"] == pytest.approx(section.rows[1]["estimation error"])
    empty = dataclasses.replace(run, summary=run.summary | {"slots": 0, "metrics": {}})
    assert "No slot was played" in answer_sections(empty)[0].text


@pytest.mark.parametrize(
    ("scenario", "overrides", "words"),
    [
        ("secrecy", {"random_layout.eavesdroppers": 30}, "too large to solve exactly"),
        ("secrecy", {"eavesdroppers.positions": []}, "guarantee"),
        ("secrecy", {"cost_changes": [{"slot": 5, "listen_cost": 0.8}]}, "costs of slot 40"),
        ("hopping", {"jammer.kind": "markov"}, "no fixed schedule"),
        ("hopping", {"plant.a": 1e6, "impairments.false_alarm": 1}, "mean error was inf"),
    ],
)
def test_every_run_gets_an_answer_or_a_reason(play, scenario, overrides, words):
    run = play(scenario, overrides | {"slots": 40})
    assert words in answer_sections(rfduel.open_run(run.folder))[0].text

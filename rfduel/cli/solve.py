"""`rfduel solve`"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

import rfduel
from rfduel.cli.common import JsonOption, ScenarioArgument, SetOption, print_fields, print_json

_MOST_SHOWN = 8


def solve(
    scenario: ScenarioArgument,
    assignments: SetOption = None,
    slot: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Where nodes move or costs change: the slot to solve.  [default: last]"
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Work out a scenario's exact answer.

    For secrecy that is its equilibria, and for hopping the genie's schedule.
    """
    from rfduel.scenario import parse_overrides

    answer = rfduel.solve(scenario, parse_overrides(assignments or ()), slot=slot)
    if as_json:
        print_json(answer)
        return
    blocks = _hopping(answer) if answer["game"] == "hopping" else _secrecy(answer)
    for heading, fields in blocks.items():
        print(heading)
        print_fields(fields)
    for note in answer["notes"]:
        print(note)


def _hopping(answer: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    critical = answer["critical_loss_rate"]
    blocks = {
        "Estimator": {
            "steady error": f"{answer['steady_error']:.6g} (trace of P, when every packet arrives)",
            "diverges": f"once {critical:.2%} of packets are lost, independently" if critical else "never",
        }
    }
    for name, heading in (("genie", "Genie"), ("random", "Random policy")):
        if fields := answer[name]:
            if "schedule" in fields:
                channels = ["-" if channel is None else str(channel) for channel in fields["schedule"]]
                fields = fields | {"schedule": f"channels {_listed(channels, 32)}"}
            if math.isinf(fields["long_run_error"]):
                fields = fields | {"long_run_error": "diverges"}
            blocks[f"{heading}, expected over {answer['slots']:,} slots"] = fields
    return blocks


def _secrecy(answer: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    powers, rest = [level["power"] for level in answer["followers"]], answer["rest_point"]
    continuous = sorted(answer["continuous"], key=lambda best: (not best["nash"], -best["utility"]))
    blocks = {
        "Stackelberg equilibria: the eavesdroppers answer Alice's power": {
            "weak (her guarantee)": _outcome(answer["weak"]),
            "strong (her best case)": _outcome(answer["strong"]),
            "best mixed commitment": _mixture(answer["commitment"], powers),
        },
        "The eavesdroppers' equilibria (j jams, e listens), with Alice's utility": {
            f"power {level['power']:.12g}": _answers(level) for level in answer["followers"]
        },
        "Pure Nash points: all move at once": _first(
            {str(number): _outcome(point) for number, point in enumerate(answer["nash"], start=1)}
        ),
        f"Alice's best power from 0 to {max(powers):g}, against fixed modes": _first(
            {best["modes"] or "alone": _optimum(best) for best in continuous}
        ),
        f"HQLA's mean dynamics, at temperature {rest['temperature']:.3g}": {
            "come to rest at" if rest["reached"] else "have not settled; rest point": _mixture(rest, powers)
        },
    }
    return {heading: fields or {"none": ""} for heading, fields in blocks.items()}


def _outcome(outcome: Mapping[str, Any]) -> str:
    modes = _modes(outcome["jam_probability"]) if outcome.get("mixed") else outcome["modes"]
    return f"power {outcome['power']:g}, {modes or 'alone'}, utility {outcome['utility']:.4f}"


def _mixture(mixture: Mapping[str, Any], powers: Sequence[float]) -> str:
    chances = zip(powers, mixture["power_probability"], strict=True)
    played = [
        f"{power:g}" + f" ({chance:.1%})" * (chance < 0.9995) for power, chance in chances if chance >= 5e-4
    ]
    modes = _modes(mixture["jam_probability"]) or "alone"
    return f"power {_listed(played)}, {modes}, utility {mixture['utility']:.4f}"


def _modes(jam_probability: Sequence[float]) -> str:
    if all(min(chance, 1 - chance) < 5e-4 for chance in jam_probability):
        return "".join("ej"[round(chance)] for chance in jam_probability)
    return "jamming " + " ".join(f"{chance:.1%}" for chance in jam_probability)


def _answers(level: Mapping[str, Any]) -> str:
    if mixed := level["mixed"]:
        return f"none pure; mixed: {_modes(mixed['jam_probability'])} ({mixed['utility']:.4f})"
    ranked = sorted(zip(level["utilities"], level["equilibria"], strict=True))
    return _listed([f"{modes or 'alone'} ({utility:.4f})" for utility, modes in ranked], 3)


def _optimum(best: Mapping[str, Any]) -> str:
    power = "silent" if best["regime"] == "silent" else f"power {best['power']:.5g}"
    return f"{power}, utility {best['utility']:.4f}" + ", a Nash point" * bool(best["nash"])


def _listed(items: Sequence[str], most: int = _MOST_SHOWN) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def _first(fields: dict[str, str]) -> dict[str, str]:
    hidden = {"...": f"{len(fields) - _MOST_SHOWN:,} more with --json"} if len(fields) > _MOST_SHOWN else {}
    return dict(list(fields.items())[:_MOST_SHOWN]) | hidden

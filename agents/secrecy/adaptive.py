"""The `adaptive` players of the secrecy game. Each sees its own action and utility, and the sensed power.

Slots come in pairs. In the odd one every eavesdropper plays the mode that it holds. The even one belongs
to one of them in turn, which may test its other mode, so a test differs from the slot before in one
action only. Alice judges a power by its odd slots, once they have stopped changing.
"""

import math
from typing import Any

import numpy as np

from rfduel.agents.choice import certain
from rfduel.agents.secrecy.beliefs import BELIEF, NOISE, TOLERANCE, add_sample, is_outlier, observe
from rfduel.agents.secrecy.policy import SecrecyBrief, SecrecyPolicy
from rfduel.core.arrays import Floats, Ints
from rfduel.core.jit import slot_kernel

_TESTS_AFTER_CHANGE = 2  # the second finds what another's switch has changed unseen
_TESTS_IN_DOUBT = 12
_STANDARD_ERRORS = 2.5
_ROUTINE_TURNS = (17, 19)
"""One turn in so many is always a test. The first that shares no factor with the turns' cycle is used."""
# In slots for each player in the game:
_FORGET_SLOTS, _CALM_SLOTS, _REVISIT_SLOTS = 25, 25, 80
_SURVEY_SHIFT = 0.05  # of the spread between the powers' utilities

_ANSWER = np.dtype([("mode", "i8"), ("tests_due", "i8"), ("seen_slot", "i8")], align=True)
_TRIAL = np.dtype([("pairs_left", "i8"), ("steady_pairs", "i8"), ("surveyed_mean", "f8")], align=True)
_AGENDA = np.dtype(
    [("survey_slot", "i8"), ("revisits", "i8"), ("revisiting", "?"), ("mean_before", "f8")], align=True
)


class AdaptiveEavesdropper(SecrecyPolicy):
    """Holds one mode for each sensed power, and switches when a test shows the other to be better.

    It meets a new power with the mode that it held last. Under noise its first tests are slow to tell, and
    Alice, who sees no change, would judge the power by modes that were about to be dropped.
    """

    def __init__(self, brief: SecrecyBrief) -> None:
        runs, levels = brief.keys.size, len(brief.powers) + 1  # the last is for a power that was not sensed
        self._place, self._eavesdroppers = brief.eavesdropper, brief.eavesdroppers
        self._routine_turns = next(turns for turns in _ROUTINE_TURNS if brief.eavesdroppers % turns)
        self._answers = np.zeros((runs, levels), _ANSWER)
        self._answers["tests_due"] = _TESTS_AFTER_CHANGE
        self._beliefs, self._noise = np.zeros((runs, levels, 2), BELIEF), np.zeros(runs, NOISE)
        self._level, self._last_held, self._mode = np.zeros((3, runs), dtype=np.int64)

    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        turn, may_test = divmod(slot - 1, 2)
        own_turn = bool(may_test) and turn % self._eavesdroppers == self._place
        routine = turn % self._routine_turns == self._routine_turns - 1
        forget_slots = _FORGET_SLOTS * (self._eavesdroppers + 1)
        self._level[:] = sensed_level
        _choose_mode(
            slot,
            own_turn,
            routine,
            forget_slots,
            self._level,
            self._answers,
            self._beliefs,
            self._noise,
            self._last_held,
            self._mode,
        )
        self.probabilities = certain(self._mode, 2)
        return self._mode

    def learn(self, slot: int, action: Ints, utility: Floats) -> None:
        _learn_mode(slot % 2 == 1, self._level, action, utility, self._answers, self._beliefs, self._noise)


class AdaptiveAlice(SecrecyPolicy):
    """Holds each power until the eavesdroppers have answered it, then plays the best.

    She surveys them all again when her utility shifts, and one now and then in case it shifted unseen.
    If that one has become the best, the others are stale too.
    """

    def __init__(self, brief: SecrecyBrief) -> None:
        shape, self._players = (brief.keys.size, brief.actions), brief.eavesdroppers + 1
        self._trials, self._agenda = np.zeros(shape, _TRIAL), np.zeros(brief.keys.size, _AGENDA)
        self._trials["pairs_left"] = _longest_trial(self._players)
        self._beliefs, self._noise = np.zeros(shape, BELIEF), np.zeros(brief.keys.size, NOISE)
        self._level = np.zeros(brief.keys.size, dtype=np.int64)
        self.probabilities = certain(self._level, brief.actions)

    def choose(self, slot: int, sensed_level: Ints) -> Ints:
        if slot % 2 == 1:
            _choose_power(
                slot, self._players, self._agenda, self._trials, self._beliefs, self._noise, self._level
            )
            self.probabilities = certain(self._level, self._trials.shape[1])
        return self._level

    def learn(self, slot: int, action: Ints, utility: Floats) -> None:
        if slot % 2 == 1:
            _learn_power(
                slot, self._players, action, utility, self._agenda, self._trials, self._beliefs, self._noise
            )


@slot_kernel
def _standard_error(held: Any, other: Any, noise: Any) -> float:
    return float(noise.deviation * math.sqrt(1 / max(held.count, 1) + 1 / max(other.count, 1)))


@slot_kernel
def _choose_mode(
    slot: int,
    own_turn: bool,
    routine: bool,
    forget_slots: int,
    level: Ints,
    answers: Any,
    beliefs: Any,
    noise: Any,
    last_held: Ints,
    mode: Ints,
) -> None:
    for run in range(level.size):
        answer = answers[run, level[run]]
        if answer.seen_slot == 0:
            answer.mode = last_held[run]
        last_held[run] = answer.mode
        held, other = beliefs[run, level[run], answer.mode], beliefs[run, level[run], 1 - answer.mode]
        if slot - answer.seen_slot > forget_slots:
            answer.tests_due = _TESTS_AFTER_CHANGE
        answer.seen_slot, mode[run] = slot, answer.mode
        if own_turn and held.count > 0:
            margin = _STANDARD_ERRORS * _standard_error(held, other, noise[run])
            in_doubt = other.count < _TESTS_IN_DOUBT and abs(held.mean - other.mean) < margin
            if routine or in_doubt or answer.tests_due > 0:
                mode[run] = 1 - answer.mode


@slot_kernel
def _learn_mode(
    all_hold: bool, level: Ints, mode: Ints, utility: Floats, answers: Any, beliefs: Any, noise: Any
) -> None:
    for run in range(level.size):
        answer = answers[run, level[run]]
        held, other = beliefs[run, level[run], answer.mode], beliefs[run, level[run], 1 - answer.mode]
        if math.isnan(utility[run]):
            continue
        if mode[run] != answer.mode:
            if is_outlier(other, noise[run], utility[run]):
                other.count = 0
            add_sample(other, utility[run])
            answer.tests_due = max(answer.tests_due - 1, 0)
            better = other.mean - held.mean > _standard_error(held, other, noise[run]) + TOLERANCE
            if held.doubted:
                answer.tests_due = max(answer.tests_due, 1)
            elif better:
                answer.mode, answer.tests_due = mode[run], 1
        elif all_hold and observe(held, noise[run], utility[run]):
            other.count, answer.tests_due = 0, max(answer.tests_due, 1)


@slot_kernel
def _longest_trial(players: int) -> int:
    """In pairs of slots. Eavesdroppers with no pure equilibrium never settle."""
    return 4 * players


@slot_kernel
def _choose_power(
    slot: int, players: int, agenda: Any, trials: Any, beliefs: Any, noise: Any, level: Ints
) -> None:
    levels = trials.shape[1]
    for run in range(level.size):
        if trials[run, level[run]].pairs_left > 0:
            continue
        plan, favourite = agenda[run], level[run]
        best, highest, lowest, untried = -math.inf, -math.inf, math.inf, -1
        for candidate in range(levels - 1, -1, -1):
            belief = beliefs[run, candidate]
            hope = belief.mean + _STANDARD_ERRORS * noise[run].deviation / math.sqrt(max(belief.count, 1))
            if hope >= best:
                best, favourite = hope, candidate
            highest, lowest = max(highest, belief.mean), min(lowest, belief.mean)
            if trials[run, candidate].pairs_left > 0:
                untried = candidate
        trial, belief = trials[run, level[run]], beliefs[run, level[run]]
        calm_slots, shift = slot - plan.survey_slot, abs(belief.mean - trial.surveyed_mean)
        margin = _SURVEY_SHIFT * (highest - lowest) + _STANDARD_ERRORS * noise[run].deviation + TOLERANCE
        overtook = plan.revisiting and favourite == level[run] and belief.mean > plan.mean_before + margin
        plan.revisiting = False
        if calm_slots < _CALM_SLOTS * players and not overtook:
            trial.surveyed_mean = belief.mean  # a late answer to the survey is no new change
        elif overtook or shift > margin:
            for candidate in range(levels):
                _start_trial(trials[run, candidate], players)
                beliefs[run, candidate].count = 0
        elif calm_slots > _REVISIT_SLOTS * players:
            plan.revisits += 1 + ((plan.revisits + 1) % levels == favourite)
            untried = plan.revisits % levels
            plan.revisiting, plan.mean_before = True, beliefs[run, untried].mean
            _start_trial(trials[run, untried], players)
        if trial.pairs_left == 0:
            level[run] = favourite if untried < 0 else untried


@slot_kernel
def _start_trial(trial: Any, players: int) -> None:
    trial.pairs_left, trial.steady_pairs = _longest_trial(players), 0


@slot_kernel
def _learn_power(
    slot: int, players: int, level: Ints, utility: Floats, agenda: Any, trials: Any, beliefs: Any, noise: Any
) -> None:
    for run in range(level.size):
        if math.isnan(utility[run]):
            continue
        trial, belief = trials[run, level[run]], beliefs[run, level[run]]
        changed = observe(belief, noise[run], utility[run])
        trial.steady_pairs = 1 if changed else trial.steady_pairs + 1
        if trial.pairs_left > 0:
            # Each eavesdropper has had a turn since the last change.
            answered = trial.steady_pairs >= players and not belief.doubted
            trial.pairs_left = 0 if answered else trial.pairs_left - 1
            trial.surveyed_mean, agenda[run].survey_slot = belief.mean, slot

import pytest

from rfduel.pacing import paced_slots


@pytest.fixture
def timetable(monkeypatch):
    """When each slot starts, on a clock that only sleep and the given durations move."""

    def play(durations_s, last, **options):
        now_s, starts_s = [0.0], {}
        monkeypatch.setattr("rfduel.pacing.monotonic", lambda: sum(now_s))
        for slot in paced_slots(last, 1.0, sleep=now_s.append, **options):
            starts_s[slot] = sum(now_s)
            now_s.append(durations_s.get(slot, 0.25))
        return starts_s

    return play


def test_a_slot_whose_time_has_passed_is_skipped_and_the_rest_keep_theirs(timetable):
    assert timetable({2: 2.5}, 6) == {1: 0, 2: 1, 4: 3.5, 5: 4, 6: 5}


def test_without_skipping_the_clock_is_set_back(timetable):
    assert timetable({2: 2.5}, 4, skipping=False) == {1: 0, 2: 1, 3: 3.5, 4: 4.5}


def test_the_first_slot_may_overrun(timetable):
    assert timetable({7: 30}, 9, first=7) == {7: 0, 8: 30, 9: 31}

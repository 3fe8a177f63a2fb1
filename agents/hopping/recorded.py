"""A jammer that is busy when and where a recording was."""

import numpy as np

from rfduel.agents.hopping.policy import JammerBrief, JammerPolicy
from rfduel.core.arrays import Bools
from rfduel.core.errors import InputError
from rfduel.core.settings import SettingError

_BUSY_SHARE = 0.1  # a burst that fills one slot spills less than this into the next


class RecordedJammer(JammerPolicy):
    """Channel k is jammed when slice k of the recording's band was busy, as `rfduel sense` judges it.

    Only that pattern is played, in the lab's own waveform: recorded signals are never sent. It repeats.
    """

    def __init__(self, brief: JammerBrief) -> None:
        settings = brief.settings
        if settings.recording is None:
            raise SettingError("jammer.recording", "missing; give the path of an IQ recording")
        try:
            self._pattern = _pattern(
                settings.recording, settings.recording_rate, settings.slot_s, brief.channels
            )
        except InputError as error:
            raise SettingError(
                "jammer.recording", str(error).replace("--rate ", "recording_rate = ")
            ) from None
        self._runs = brief.keys.size

    def choose(self, slot: int) -> Bools:
        return np.tile(self._pattern[(slot - 1) % len(self._pattern)], (self._runs, 1))


def _pattern(path: str, sample_rate: float | None, slot_s: float, channels: int) -> Bools:
    from rfduel.radio.occupancy import busy_shares
    from rfduel.radio.recording import open_recording

    recording = open_recording(path, sample_rate)
    slot_samples = round(slot_s * recording.sample_rate)
    segments = [segment for segment in recording.segments if segment.center_hz == recording.center_hz]
    samples = sum(segment.samples for segment in segments)
    if not 64 * channels <= slot_samples <= samples:
        shortest_s, longest_s = 64 * channels / recording.sample_rate, samples / recording.sample_rate
        raise InputError(
            f"it needs a jammer.slot_s from {shortest_s:.3g} to {longest_s:.3g} s, not {slot_s:g}"
        )
    return busy_shares(lambda: recording.chunks(segments), channels, slot_samples) > _BUSY_SHARE

"""The settings of the signal chain, which every backend but `link` uses."""

from typing import Annotated

from msgspec import Meta

from rfduel.core.settings import SettingError, Settings
from rfduel.radio.detector import Threshold
from rfduel.radio.waveforms import Waveform

_Snr = Annotated[float, Meta(ge=6, le=45)]


class SignalSettings(Settings, kw_only=True):
    false_alarm: Annotated[float, Meta(gt=0, lt=1)] = Threshold.false_alarm
    """The energy detector's, in each window and before its margin."""
    margin_db: Annotated[float, Meta(ge=0, le=100)] = Threshold.margin_db
    sensing_samples: Annotated[int, Meta(ge=32, le=16384)] = 128
    """The length of the detector's window, in one channel's samples."""
    waveform: Waveform = "noise"
    jammer_level_db: Annotated[float, Meta(ge=-100, le=0)] = 0.0
    """The interferer's digital level, below the most that leaves room for its peaks."""
    lowest_snr_db: _Snr = 10.0
    highest_snr_db: _Snr = 30.0
    """Hopping: the scenario's range of rewards is laid over these two SNRs."""
    sounding_symbols: Annotated[int, Meta(ge=128, le=4096)] = 1024
    """Secrecy: the known symbols of Alice's burst, from which rates are measured."""
    record_megabytes: Annotated[int, Meta(ge=1)] = 1000
    """Each role's IQ recording ends with the slot that takes it past this size."""

    def __post_init__(self) -> None:
        if self.highest_snr_db <= self.lowest_snr_db:
            raise SettingError(
                "highest_snr_db", f"must be above lowest_snr_db, which is {self.lowest_snr_db:g}"
            )

"""The settings of the hopping game."""

from typing import Annotated, Literal

from msgspec import Meta, field

from rfduel.agents.game import MAX_SLOTS, GameSettings
from rfduel.core.settings import FilePath, Name, NonNegative, Positive, Probability, SettingError, Settings

MAX_CHANNELS = 256
MAX_PERIOD = 4096
MAX_PLANT_STATES = 256

_Row = Annotated[list[float], Meta(min_length=1, max_length=MAX_PLANT_STATES)]
Matrix = float | Annotated[list[float | _Row], Meta(min_length=1, max_length=MAX_PLANT_STATES)]
Pattern = Annotated[
    list[Annotated[list[bool], Meta(max_length=MAX_CHANNELS)]], Meta(min_length=1, max_length=MAX_PERIOD)
]
Period = Annotated[int, Meta(ge=1, le=MAX_PERIOD)]
Slots = Annotated[int, Meta(ge=1, le=MAX_SLOTS)]


class PlantSettings(Settings, kw_only=True):
    """x' = A x + w and y = C x + v (POL eqs. 1 and 2). A number stands for that multiple of I."""

    a: Matrix = 1.5
    c: Matrix = 1.0
    process_noise: Matrix = 1.0
    measurement_noise: Matrix = 0.5


class ChannelSettings(Settings, kw_only=True):
    """The throughput of each channel, drawn anew in each slot from N(mean, std^2)."""

    mean: Annotated[list[float], Meta(min_length=1, max_length=MAX_CHANNELS)]
    std: NonNegative | list[NonNegative] = 1.0
    spread: NonNegative = 0.0
    """Each run draws its own means, uniformly within this distance of `mean`."""
    change_every: Slots | None = None
    """After this many slots the means are shuffled among the channels, and `spread` is drawn again."""

    def __post_init__(self) -> None:
        if isinstance(self.std, list) and len(self.std) != self.count:
            raise SettingError("std", f"has {len(self.std)} entries, but mean has {self.count}")

    @property
    def count(self) -> int:
        return len(self.mean)

    @property
    def mean_range(self) -> tuple[float, float]:
        """The lowest and the highest mean that any channel can have, in any run and slot."""
        return min(self.mean) - self.spread, max(self.mean) + self.spread


class JammerSettings(Settings, kw_only=True):
    kind: Name = Name("periodic")
    pattern: Pattern | None = None
    """One row for each slot of the period, and in it one flag for each channel. Drawn if not given."""
    period: Period = 7
    """Of a pattern that is drawn."""
    share: Probability | Annotated[list[Probability], Meta(min_length=2, max_length=2)] = 0.4
    """How much of the band is jammed, or the range from which each run draws that."""
    change_every: Slots | None = None
    """After this many slots a new pattern is drawn."""
    later_period: Period | None = None
    """Of the patterns after the first. By default the period stays."""
    drift_ppm: Annotated[float, Meta(ge=-500_000, le=500_000)] = 0.0
    """How much faster than the slots a pattern or a sweep runs."""
    dwell_slots: Annotated[int, Meta(ge=1, le=MAX_PERIOD)] = 1
    """How long a sweep stays before it moves on by one channel."""
    burst_slots: Annotated[float, Meta(ge=1)] = 20.0
    """The mean length of a Markov jammer's bursts."""
    memory_slots: Slots = 2
    """How long a follower stays on a channel where it heard the sensor."""
    hidden: bool = False
    """The sensor cannot hear this jammer, though the estimator does."""
    recording: FilePath | None = None
    """The IQ file whose occupancy the kind "recording" plays."""
    recording_rate: Positive | None = None
    """Its sample rate, if the file does not give one."""
    slot_s: Positive = 0.01
    """How much of the recording makes one slot."""

    def __post_init__(self) -> None:
        if isinstance(self.share, list) and self.share[0] > self.share[1]:
            raise SettingError("share", f"a range is [lowest, highest], got {self.share}")


class SensorSettings(Settings, kw_only=True):
    policy: Name = Name("adaptive")
    period: Period | None = None
    """The jammer's period as the sensor is told it. Unless given, all but `adaptive` know the true one."""
    temperature: Positive = 500.0
    cooling: Annotated[float, Meta(gt=0, le=1)] = 0.95
    jammed_update: Literal["skip", "zero"] = "skip"
    """Whether a busy slot leaves the channel's average alone (step 4) or counts as 0 (eqs. 3 and 9)."""
    exploration: NonNegative | None = None
    """How much a textbook learner explores. Each has a meaning and a default of its own."""
    memory: Annotated[int, Meta(ge=1, le=MAX_PERIOD)] | None = None
    """Over how many visits to a phase a textbook learner forgets, if it does."""


class HoppingImpairments(Settings, kw_only=True):
    """The chance of each fault in a slot, on top of whatever the backend does."""

    false_alarm: Probability = 0.0
    miss: Probability = 0.0
    feedback_loss: Probability = 0.0


class HoppingSettings(GameSettings, kw_only=True):
    plant: PlantSettings = field(default_factory=PlantSettings)
    channels: ChannelSettings
    jammer: JammerSettings = field(default_factory=JammerSettings)
    sensor: SensorSettings = field(default_factory=SensorSettings)
    impairments: HoppingImpairments = field(default_factory=HoppingImpairments)

    def __post_init__(self) -> None:
        for phase, row in enumerate(self.jammer.pattern or ()):
            if len(row) != self.channels.count:
                raise SettingError(
                    f"jammer.pattern[{phase}]",
                    f"has {len(row)} entries, but channels.mean has {self.channels.count} channels",
                )
        longest_dwell = MAX_PERIOD // self.channels.count
        if self.jammer.kind == "sweep" and self.jammer.dwell_slots > longest_dwell:
            raise SettingError(
                "jammer.dwell_slots",
                f"must be at most {longest_dwell:,} with {self.channels.count} channels, "
                f"for a period of at most {MAX_PERIOD:,}",
            )

    @property
    def roles(self) -> list[str]:
        return ["sensor", "estimator", "jammer"]

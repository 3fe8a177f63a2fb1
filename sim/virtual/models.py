"""What each kind of virtual radio is like.

Buffers, formats, ranges and error codes follow the drivers' source. The analogue figures are plausible
ones, and were not measured. The adapter has a table of its own and never reads this one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rfduel.core.errors import InputError

Range = tuple[float, float]

ATTENUATION_DB = 40.0
"""Between every two virtual radios, unless a bench file says otherwise."""

_WORKING_INPUT_DBM = -50.0
_WORKING_LEVEL_DBFS = -9.0


@dataclass(frozen=True, kw_only=True)
class Model:
    """Sizes are in samples. Gain tables have the overall gain under "", then each element."""

    name: str
    driver_key: str
    bits: int
    native: tuple[str, int]
    frequency_hz: Range
    rates: tuple[Range, ...]
    rx_gains_db: Mapping[str, Range]
    tx_gains_db: Mapping[str, Range] = field(default_factory=dict)
    rx_antennas: tuple[str, ...] = ("RX",)
    """The first is the default. All of them reach the ether."""
    tx_antennas: tuple[str, ...] = ("TX",)
    has_agc: bool = False
    stream_args: tuple[str, ...] = ()
    failed_tune: Literal["throws", "logs", "silent"] = "throws"
    timed: bool = False
    """Whether it stamps samples, and honours the times and counts that it is given."""

    rx_block: int
    rx_blocks: int
    rx_fills: bool = False
    """Whether a read waits for all that it asks for, and does not stop at the edge of a block."""
    rx_overflow: Literal["drops all", "drops oldest", "drops newest"]
    rx_reports_loss: bool = True
    rx_junk: int = 0
    """Samples of an earlier run that come first."""

    tx_block: int = 1
    """A shorter tail is held back."""
    tx_blocks: int = 0
    tx_in_flight: int = 0
    """Room behind the driver's own buffers."""
    tx_latency: int = 400
    tx_mtu: int = 1 << 17
    tx_acks: bool = False
    tx_reports_underflow: bool = True
    carrier: Literal["in burst", "active", "set up", "open"] = "active"
    """While the transmitter is in this state, its oscillator leaks."""

    ppm: float
    """The largest error of the reference."""
    max_output_dbm: float = 0.0
    full_scale_dbm: float
    """The input that fills the converter at a gain of 0 dB."""
    noise_figure_db: float = 8.0
    converter_noise_dbfs: float = -66.0
    dc_dbfs: float = -50.0
    image_dbc: float = -55.0
    leakage_dbc: float = -50.0


MODELS = {
    model.name: model
    for model in (
        Model(
            name="uhd",
            driver_key="b200",
            bits=12,
            native=("CS16", 32768),
            frequency_hz=(50e6, 6e9),
            rates=((31_250, 61.44e6),),
            rx_gains_db={"": (0, 76), "PGA": (0, 76)},
            tx_gains_db={"": (0, 89.75), "PGA": (0, 89.75)},
            rx_antennas=("RX2", "TX/RX"),
            tx_antennas=("TX/RX",),
            has_agc=True,
            stream_args=("spp",),
            failed_tune="silent",
            timed=True,
            rx_block=2040,
            rx_blocks=16,
            rx_fills=True,
            rx_overflow="drops newest",
            tx_in_flight=1 << 16,
            tx_acks=True,
            carrier="in burst",
            ppm=2,
            max_output_dbm=15,
            full_scale_dbm=-5,
            dc_dbfs=-70,
        ),
        Model(
            name="hackrf",
            driver_key="HackRF",
            bits=8,
            native=("CS8", 128),
            frequency_hz=(0, 7.25e9),
            rates=tuple((mhz * 1e6, mhz * 1e6) for mhz in range(1, 21)),
            rx_gains_db={"": (0, 116), "LNA": (0, 40), "VGA": (0, 62), "AMP": (0, 14)},
            tx_gains_db={"": (0, 61), "VGA": (0, 47), "AMP": (0, 14)},
            rx_antennas=("TX/RX",),
            tx_antennas=("TX/RX",),
            stream_args=("buffers",),
            failed_tune="logs",
            rx_block=1 << 17,
            rx_blocks=15,
            rx_overflow="drops oldest",
            tx_block=1 << 17,
            tx_blocks=15,
            tx_in_flight=4 << 17,
            tx_latency=(3 << 17) + 1,
            ppm=20,
            max_output_dbm=10,
            full_scale_dbm=5,
            noise_figure_db=11,
            converter_noise_dbfs=-47,
            dc_dbfs=-25,
            image_dbc=-40,
            leakage_dbc=-45,
        ),
        Model(
            name="rtlsdr",
            driver_key="RTLSDR",
            bits=8,
            native=("CS8", 128),
            frequency_hz=(24e6, 1764e6),
            rates=((225_001, 300_000), (900_001, 3.2e6)),
            rx_gains_db={"": (0, 49.6), "TUNER": (0, 49.6)},
            has_agc=True,
            stream_args=("bufflen", "buffers", "asyncBuffs"),
            rx_block=1 << 17,
            rx_blocks=15,
            rx_overflow="drops all",
            ppm=20,
            full_scale_dbm=-10,
            noise_figure_db=6,
            converter_noise_dbfs=-47,
            dc_dbfs=-40,
            image_dbc=-50,
        ),
        Model(
            name="pluto",
            driver_key="PlutoSDR",
            bits=12,
            native=("CS16", 2048),
            frequency_hz=(70e6, 6e9),
            rates=((65_105, 61.44e6),),
            rx_gains_db={"": (0, 73), "PGA": (0, 73)},
            tx_gains_db={"": (0, 89), "PGA": (0, 89)},
            rx_antennas=("A_BALANCED",),
            tx_antennas=("A",),
            has_agc=True,
            failed_tune="silent",
            rx_block=1 << 16,
            rx_blocks=4,
            rx_overflow="drops newest",
            rx_reports_loss=False,
            tx_block=4096,
            tx_blocks=4,
            tx_mtu=4096,
            carrier="set up",
            ppm=20,
            max_output_dbm=5,
            full_scale_dbm=0,
        ),
        Model(
            name="bladerf",
            driver_key="bladeRF",
            bits=12,
            native=("CS16", 2048),
            frequency_hz=(70e6, 6e9),
            rates=((520_834, 61.44e6),),
            rx_gains_db={"": (-15, 60), "full": (-15, 60)},
            tx_gains_db={"": (-23.75, 66), "dsa": (-89.75, 0)},
            has_agc=True,
            stream_args=("buffers", "buflen", "transfers"),
            timed=True,
            rx_block=4096,
            rx_blocks=32,
            rx_fills=True,
            rx_overflow="drops newest",
            rx_junk=9728,
            tx_block=4096,
            tx_blocks=32,
            tx_in_flight=1 << 14,
            tx_mtu=4096,
            tx_acks=True,
            tx_reports_underflow=False,
            carrier="set up",
            ppm=1,
            max_output_dbm=6,
            full_scale_dbm=-5,
        ),
        Model(
            name="lime",
            driver_key="FT601",
            bits=12,
            native=("CS16", 32767),
            frequency_hz=(0, 3.8e9),
            rates=((1e5, 61.44e6),),
            rx_gains_db={"": (-12, 61), "LNA": (0, 30), "TIA": (0, 12), "PGA": (-12, 19)},
            tx_gains_db={"": (-12, 64), "PAD": (0, 52), "IAMP": (-12, 12)},
            rx_antennas=("LNAL", "LNAH", "LNAW"),
            tx_antennas=("BAND1", "BAND2"),
            stream_args=("bufferLength", "latency", "skipCal"),
            timed=True,
            rx_block=2040,
            rx_blocks=2056,
            rx_fills=True,
            rx_overflow="drops oldest",
            rx_reports_loss=False,
            tx_block=1020,
            tx_blocks=4112,
            tx_in_flight=32 * 1020,
            carrier="open",
            ppm=4,
            max_output_dbm=10,
            full_scale_dbm=-5,
            dc_dbfs=-45,
            image_dbc=-45,
        ),
    )
}


def model_named(like: str) -> Model:
    if like not in MODELS:
        raise InputError(f'There is no virtual radio like "{like}". Choose from {", ".join(MODELS)}.')
    return MODELS[like]


def working_gains(like: str, attenuation_db: float) -> tuple[float | None, float]:
    """Transmit and receive gains at which full scale from any virtual radio arrives at -9 dBFS.

    The transmit gain is None for a radio that only receives, and stops at the ends of its range.

    >>> working_gains("hackrf", 40), working_gains("rtlsdr", 40)
    ((41.0, 46.0), (None, 31.0))
    """
    model = model_named(like)
    rx_gain_db = model.full_scale_dbm + _WORKING_LEVEL_DBFS - _WORKING_INPUT_DBM
    if not model.tx_gains_db:
        return None, rx_gain_db
    least, most = model.tx_gains_db[""]
    tx_gain_db = math.floor(most - model.max_output_dbm + _WORKING_INPUT_DBM + attenuation_db)
    return float(min(max(tx_gain_db, least), most)), rx_gain_db

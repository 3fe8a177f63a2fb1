"""What the adapter must know about each driver, and cannot ask it. Read from the drivers' source."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from rfduel.core.errors import InputError

VIRTUAL_DRIVER = "rfduel"


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Sizes are in samples. The defaults are for a driver that we know nothing of: slow, and safe.

    Queue sizes are upper bounds, with room for the USB transfers and FIFOs behind the driver's own buffers.
    """

    name: str
    transmits: bool = True
    half_duplex: bool = False
    clock_ppm: float = 50.0

    tx_gain_db: tuple[float, float] | None = None
    """The overall gain's true range. None means that only the opened driver can tell."""
    max_output_dbm: float = 25.0
    max_input_dbm: float = -15.0
    """More than this may damage the receiver."""

    device_args: Mapping[str, str] = field(default_factory=dict)
    rx_args: Mapping[str, str] = field(default_factory=dict)
    tx_args: Mapping[str, str] = field(default_factory=dict)

    rx_queue_blocks: int = 64
    rx_latency_s: float = 0.1
    """How long a finished block may take to reach the host."""
    rx_startup: int = 1 << 16
    rx_empties: bool = False
    rx_may_block: bool = False
    """Whether a read may wait for samples even when given no time to."""
    rx_loss: Literal["reported", "stamps", "silent"] = "reported"
    """How lost samples show: as an error, perhaps only as a jump in the timestamps, or not at all."""

    tx_pacing: Literal["queue", "radio clock", "host clock"] = "host clock"
    """What keeps the writer from running ahead: a short queue that fills, or a clock."""
    tx_block: int = 1 << 17
    tx_queue: int = 0
    tx_by_block: bool = False
    """Whether a write takes only one block."""
    tx_lead_s: float = 0.4
    """With a clock: how far the writer may run ahead of the antenna."""
    tx_latency_s: float = 0.15
    """With a clock: how long a sample may take to reach the antenna through an empty queue."""

    failed_write: int | None = None
    """A count that a write returns when it has failed."""
    reports_lock: bool = False
    """Whether a `lo_locked` sensor, if it has one, can be believed."""
    tx_on_at_open: bool = False
    one_per_process: bool = False

    @property
    def tx_preroll(self) -> int:
        """As `PortTraits.tx_preroll`."""
        return self.tx_queue if self.tx_by_block else 0

    def output_dbm(self, gain_db: float) -> float:
        """The most that a full-scale signal can put out at this gain."""
        return self.max_output_dbm - (self.tx_gain_db[1] - gain_db if self.tx_gain_db else 0)

    def lease_s(self, sample_rate: float) -> float:
        """This radio's share of a lease: a lease that sums these over a bench's radios outlasts a slot."""
        queue_s = self.tx_queue / sample_rate if self.tx_pacing == "queue" else self.tx_lead_s
        return 0.1 + 2 * (queue_s * self.transmits + self.rx_latency_s) + self.rx_startup / sample_rate


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            name="uhd",
            clock_ppm=2.5,
            tx_gain_db=(0.0, 89.75),
            max_output_dbm=20.0,
            device_args={"num_recv_frames": "512"},
            rx_args={"spp": "256"},
            rx_queue_blocks=512,
            rx_latency_s=0.0003,
            rx_startup=1 << 14,
            rx_empties=True,
            rx_loss="stamps",
            tx_pacing="radio clock",
            tx_block=1,
            tx_lead_s=0.002,
            tx_latency_s=0.0004,
            reports_lock=True,
        ),
        Profile(
            name="hackrf",
            half_duplex=True,
            clock_ppm=20.0,
            tx_gain_db=(0.0, 61.0),
            max_output_dbm=15.0,
            max_input_dbm=-5.0,
            tx_args={"buffers": "2"},
            rx_queue_blocks=15,
            rx_latency_s=0.005,
            tx_pacing="queue",
            tx_queue=6 << 17,  # libhackrf keeps four more blocks in flight
        ),
        Profile(
            name="rtlsdr",
            transmits=False,
            rx_args={"bufflen": "32768", "buffers": "64"},
            rx_latency_s=0.005,
        ),
        Profile(
            name="pluto",
            clock_ppm=25.0,
            tx_gain_db=(0.0, 89.0),
            max_output_dbm=10.0,
            rx_queue_blocks=4,
            rx_latency_s=0.005,
            rx_may_block=True,
            rx_loss="silent",
            tx_pacing="queue",
            tx_block=4096,
            tx_by_block=True,
            tx_queue=1 << 15,
            failed_write=3,
            one_per_process=True,
        ),
        Profile(
            name="bladerf",
            clock_ppm=2.5,
            tx_gain_db=(-23.75, 66.0),
            max_output_dbm=8.0,
            tx_args={"buffers": "4"},
            rx_queue_blocks=40,
            rx_latency_s=0.005,
            rx_may_block=True,
            rx_loss="stamps",
            tx_pacing="queue",
            tx_block=4096,
            tx_by_block=True,
            tx_queue=3 << 14,
        ),
        Profile(
            name="lime",
            clock_ppm=4.0,
            tx_gain_db=(-12.0, 64.0),
            max_output_dbm=20.0,
            rx_args={"bufferLength": "522240"},
            tx_args={"bufferLength": "16320"},
            rx_queue_blocks=512,
            rx_latency_s=0.005,
            rx_loss="stamps",
            tx_pacing="queue",
            tx_block=1020,
            tx_queue=1 << 16,
            tx_on_at_open=True,
        ),
    )
}
UNKNOWN = Profile(name="unknown")


def split_args(text: str) -> dict[str, str]:
    """Split SoapySDR's "key=value,key=value".

    >>> split_args("driver=hackrf, serial=a1")
    {'driver': 'hackrf', 'serial': 'a1'}
    """
    pairs = (item.partition("=") for item in text.split(",") if item.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def join_args(args: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in args.items())


def parse_args(device: str) -> dict[str, str]:
    """The arguments of a device, which must name its driver."""
    args = split_args(device)
    if not args.get("driver"):
        raise InputError(f'The device "{device}" names no driver. Write it like "driver=hackrf,serial=...".')
    return args


def profile_for(device: str) -> Profile:
    """The profile of the driver that `device` names, without opening it.

    >>> profile_for("driver=plutosdr").name, profile_for("driver=rfduel,like=lime").name
    ('pluto', 'lime')
    """
    args = parse_args(device)
    driver = args.get("like", "uhd") if args["driver"] == VIRTUAL_DRIVER else args["driver"]
    if args["driver"] == "uhd" and args.get("type") != "b200":  # other USRPs have other gains and powers
        return replace(PROFILES["uhd"], tx_gain_db=None, max_output_dbm=UNKNOWN.max_output_dbm)
    return PROFILES.get({"plutosdr": "pluto"}.get(driver, driver), UNKNOWN)

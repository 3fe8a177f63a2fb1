"""The radios of one ether: finding and opening them, and the controls that tests use."""

from collections.abc import Mapping

from rfduel.radio.soapy.profiles import VIRTUAL_DRIVER
from rfduel.sim.virtual.air import FOREVER, Air
from rfduel.sim.virtual.clock import Clock
from rfduel.sim.virtual.driver import Driver
from rfduel.sim.virtual.ether import Radiation, ServerSettings
from rfduel.sim.virtual.hardware import Hardware
from rfduel.sim.virtual.models import model_named
from rfduel.sim.virtual.quirks import DRIVERS
from rfduel.sim.virtual.wire import DriverError
from rfduel.sim.virtual.witness import Witness

_RELEASE_S = 0.3  # time for the ether to notice that a radio's last owner has died
_TIDY_EVERY = 1 << 15


class Bench:
    """A radio appears when it is first opened, and stays. The caller holds the clock's lock."""

    def __init__(self, settings: ServerSettings) -> None:
        self.clock = Clock(settings.clock)
        self.drivers: dict[str, Driver] = {}
        self._seed = settings.seed
        self._air = Air(settings.attenuation_db)
        self._witness = Witness(self._air, self.clock) if settings.witness else None
        self._radios: dict[str, Hardware] = {}
        self._plutos: dict[int, Driver] = {}  # by process
        self._tidied = 0

    def find(self, args: Mapping[str, str]) -> list[dict[str, str]]:
        """The radios that match, or else the one that opening would create."""
        known = [
            _description(radio.name, radio.model.name)
            for radio in self._radios.values()
            if args.get("id", radio.name) == radio.name
            and args.get("like", radio.model.name) == radio.model.name
        ]
        if not known and (args.get("driver") == VIRTUAL_DRIVER or not self._radios):
            like = args.get("like", "uhd")
            known = [_description(args.get("id") or args.get("serial") or like, like)]
        return [
            radio
            for radio in known
            if all(radio[key] == args[key] for key in ("serial", "uri") if key in radio and key in args)
            and (radio["id"] not in self._radios or self._radios[radio["id"]].plugged)
        ]

    def open(self, args: Mapping[str, str], process: int) -> Driver:
        model = model_named(args.get("like", "uhd"))
        first_pluto = self._plutos.get(process)
        if model.name == "pluto" and first_pluto in self.drivers.values():
            assert first_pluto
            return first_pluto  # libiio's context is one for the whole process
        name = args.get("id", model.name)
        if name not in self._radios:
            ppm = float(args["ppm"]) if "ppm" in args else None
            self._radios[name] = Hardware(name, model, self.clock, self._air, self._seed, ppm)
        radio = self._radios[name]
        if radio.model is not model or not radio.plugged:
            raise DriverError(f'no radio like {model.name} has the id "{name}"')
        if not self.clock.changed.wait_for(lambda: name not in self.drivers, _RELEASE_S):
            raise DriverError(f'the radio "{name}" is in use')
        driver = self.drivers[name] = DRIVERS[model.name](radio, args)
        if model.name == "pluto":
            self._plutos[process] = driver
        return driver

    def release(self, driver: Driver, closed: bool) -> None:
        if self.drivers.get(driver.hardware.name) is driver:
            if closed:
                driver.close()
            else:
                driver.abandon()
            del self.drivers[driver.hardware.name]
            self.clock.changed.notify_all()

    def tidy(self) -> None:
        """Forget what no receiver can read any more, which keeps the memory flat."""
        now = self.clock.now
        if now - self._tidied < _TIDY_EVERY:
            return
        self._tidied = oldest = now
        for driver in self.drivers.values():
            if driver.receiver and driver.receiver.expects_more:
                driver.receiver.overflow()
                oldest = min(oldest, driver.receiver.position)
        if self._witness:
            self._witness.observe()
        for radio in self._radios.values():
            radio.forget(oldest)

    def now_s(self) -> float:
        return self.clock.seconds(self.clock.now)

    def advance(self, seconds: float) -> None:
        self.clock.wait_until(self.clock.after(seconds))

    def set_gain(self, transmitter: str, receiver: str, gain_db: float) -> None:
        self._air.gains_db[transmitter, receiver] = gain_db

    def radiated(self) -> list[Radiation]:
        if not self._witness:
            raise DriverError("this ether was started without a witness")
        return self._witness.report()

    def transmitting(self) -> list[str]:
        now = self.clock.now
        return [name for name, antenna in self._air.antennas.items() if any(antenna.during(now, FOREVER))]

    def unplug(self, name: str) -> None:
        radio = self._radio(name)
        radio.plugged = False
        if name in self.drivers:
            self.drivers[name].abandon()
        radio.leak(False, self.clock.now)

    def drop_samples(self, name: str, count: int) -> None:
        if name not in self.drivers:
            raise DriverError(f'the radio "{name}" is not open')
        self.drivers[name].rx.drop(count)

    def fail_tune(self, name: str) -> None:
        self._radio(name).failing_tunes += 1

    def _radio(self, name: str) -> Hardware:
        if name not in self._radios:
            raise DriverError(f'no radio has the id "{name}"')
        return self._radios[name]


def _description(name: str, like: str) -> dict[str, str]:
    # A Pluto's driver does not match on its serial.
    address = {"uri": f"usb:{name}"} if like == "pluto" else {"serial": name}
    return {"id": name, "like": like, "label": f"virtual {like} {name}", **address}

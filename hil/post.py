"""One role's radio on a bench: opened through the interlock, watched, and tuned to the others."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from rfduel.hil.bench import Bench
from rfduel.hil.calibration import Station
from rfduel.hil.interlock import Interlock
from rfduel.hil.watchdog import Watchdog
from rfduel.radio.permit import Permit
from rfduel.radio.port import Port
from rfduel.radio.soapy.tuning import RadioSettings
from rfduel.radio.stream_device import StreamDevice

OpenPort = Callable[[Bench, RadioSettings, Permit | None], Port]


class Post:
    """`radio` is replaced when the post is retuned. Transmissions are appended to `log`."""

    radio: StreamDevice

    def __init__(self, interlock: Interlock, role: str, log: Path, open_port: OpenPort) -> None:
        self.interlock, self.role = interlock, role
        self._log, self._open_port = log, open_port
        self._faults: Counter[str] = Counter()
        self._watchdog: Watchdog | None = None
        self._closed = False
        settings, permit = interlock.clear(role, log)
        if permit or interlock.bench.radios[role].profile.tx_on_at_open:
            self._watchdog = Watchdog(settings.device)
        self._open(settings, permit)

    @property
    def station(self) -> Station:
        radio = self.interlock.bench.radios[self.role]
        return Station(
            device=radio.device,
            virtual=radio.virtual,
            transmits=self.interlock.transmits(self.role),
            clock_ppm=radio.profile.clock_ppm,
            tx_gain_db=self.radio.traits.tx_gain_db,
        )

    def retune(self, offset_ppm: float) -> None:
        """Open the radio anew, so that the interlock judges the new tuning as it did the first."""
        settings, permit = self.interlock.clear(self.role, self._log, offset_ppm)
        self._close_radio()
        self._open(settings, permit)

    def check_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.check()

    def close(self) -> dict[str, int]:
        """Returns the counts of overflows, underflows and overruns.

        If the shutdown is cut short, as by a second Ctrl-C, the watchdog finishes it.
        """
        if not self._closed:
            self._closed = True
            try:
                self._close_radio()
            finally:
                self._leave_watchdog(self.radio.shut_down)
        return dict(self._faults)

    def _leave_watchdog(self, shut_down: bool) -> None:
        watchdog, self._watchdog = self._watchdog, None
        if watchdog:
            watchdog.leave(shut_down)

    def _open(self, settings: RadioSettings, permit: Permit | None) -> None:
        try:
            self.radio = StreamDevice(self._open_port(self.interlock.bench, settings, permit), permit)
        except BaseException as error:
            self._leave_watchdog(shut_down=not isinstance(error, KeyboardInterrupt))
            raise

    def _close_radio(self) -> None:
        faults = self.radio.faults
        self.radio.close()
        self._faults.update(msgspec.structs.asdict(faults))

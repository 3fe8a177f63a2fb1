"""A tuned radio inside a flowgraph's process."""

import dataclasses
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import zmq

from rfduel.core.errors import RfduelError
from rfduel.flowgraphs.graphs import compiled
from rfduel.flowgraphs.process import STALL_S, FlowgraphProcess
from rfduel.radio.permit import Permit
from rfduel.radio.soapy import tuning
from rfduel.radio.soapy.binding import RX, TX
from rfduel.radio.soapy.devices import turn_off
from rfduel.radio.soapy.discovery import named_errors, select
from rfduel.radio.soapy.profiles import join_args, parse_args, profile_for
from rfduel.radio.soapy.streams import RxStream
from rfduel.radio.soapy.tuning import RadioSettings

_SHORTEST_READ_S, _LONGEST_READ_S = 0.001, 0.005  # each read wakes five threads
_LINGER_MS = 20  # for the zeros that end an open burst


class FlowgraphRadio:
    """Builds `flowgraph`, which is `like` or an edited copy, and starts neither half.

    The transmitting half is built only against a permit. `parameters` go to the receiving half.
    """

    def __init__(
        self, flowgraph: Path, like: Path, settings: RadioSettings, permit: Permit | None, **parameters: Any
    ) -> None:
        tuning.check_permit(settings, permit)
        folder = compiled(flowgraph, like)
        select(settings.device)
        self.settings, self._permit = settings, permit
        profile = profile_for(settings.device)
        # A USRP's packets keep their full size: short ones would only wake more threads.
        rx_args = {key: value for key, value in profile.rx_args.items() if key != "spp"}
        self.profile = dataclasses.replace(profile, rx_args=rx_args)
        self._context = zmq.Context[zmq.Socket[bytes]]()
        self.process = FlowgraphProcess(folder, f"flowgraph {flowgraph.name} on {settings.device}")
        with ExitStack() as opened:
            opened.callback(self._end_process)
            # First, or the graph would wait a second for us to take what it still has to send.
            opened.callback(self._context.destroy, linger=_LINGER_MS)
            with named_errors(settings.device, f"could not be set up in {flowgraph.name}"):
                self._set_up(parameters)
            self._opened = opened.pop_all()
        self.process.timeout_s = STALL_S

    def socket(self, kind: int) -> "zmq.Socket[bytes]":
        """It is closed with the radio."""
        return self._context.socket(kind)

    def close(self) -> None:
        """Safe to call twice."""
        self._opened.close()

    def _set_up(self, parameters: dict[str, Any]) -> None:
        settings, profile, host = self.settings, self.profile, self.process.host
        arguments = {**profile.device_args, **parse_args(settings.device)}
        device = self.device = host.open(join_args(arguments))
        self.process.heed_log()
        self.gains_db = tuning.configure(device, settings, self._permit)
        probe = RxStream(device, settings.device, profile, settings.sample_rate)
        device.closeStream(probe.stream)
        self.rx_queue = probe.block * profile.rx_queue_blocks
        read_s = max(_SHORTEST_READ_S, min(profile.rx_latency_s, _LONGEST_READ_S))
        self.rx_block = probe.block * max(1, round(read_s * settings.sample_rate / probe.block))
        self.half_duplex = bool(self._permit) and (profile.half_duplex or not device.getFullDuplex(TX, 0))
        shared = {
            "driver": arguments["driver"],
            "dev_args": join_args(arguments),
            "samp_rate": settings.sample_rate,
            "center_hz": settings.center_hz,
        }
        receiver = self._parameters("rx", RX) | {"dc_removal": device.hasDCOffsetMode(RX, 0)}
        host.build("receiver", shared | receiver | parameters)
        if self._permit:
            host.build("transmitter", shared | self._parameters("tx", TX))
        tuning.configure(device, settings, self._permit)  # the blocks have set it all again, unchecked

    def _parameters(self, side: str, direction: int) -> dict[str, Any]:
        return {
            f"{side}_address": self.process.endpoint(side),
            f"{side}_antenna": self.device.getAntenna(direction, 0),
            f"{side}_args": join_args(self.profile.rx_args if direction == RX else self.profile.tx_args),
            f"{side}_gain_db": self.gains_db[direction],
        }

    def _end_process(self) -> None:
        if not self.process.close() and (self._permit or self.profile.tx_on_at_open):
            with suppress(RfduelError):  # the radio is gone, and that is the error to report
                turn_off(self.settings.device)

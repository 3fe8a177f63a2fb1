"""Radios through SoapySDR: open one as a `Device`, or turn one off from outside."""

from rfduel.radio.permit import Permit
from rfduel.radio.soapy.binding import TX
from rfduel.radio.soapy.discovery import named_errors, open_device, shut_down
from rfduel.radio.soapy.port import SoapyPort
from rfduel.radio.soapy.tuning import RadioSettings, quieten
from rfduel.radio.stream_device import StreamDevice


def open_radio(settings: RadioSettings, permit: Permit | None = None) -> StreamDevice:
    """Without a permit, no transmitter is opened."""
    return StreamDevice(SoapyPort(settings, permit), permit)


def turn_off(device: str) -> None:
    """Silence a radio whose program has died, which can leave its carrier on. No samples are sent."""
    handle = open_device(device)
    try:
        with named_errors(device, "could not be turned off"):
            if handle.getNumChannels(TX):
                quieten(handle)
                # Only closeStream powers a Pluto's oscillator down.
                shut_down(handle, handle.setupStream(TX, "CF32"))
    finally:
        handle.close()

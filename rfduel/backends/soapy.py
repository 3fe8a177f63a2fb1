"""The `soapy` backend: the signal chain on SoapySDR's radios, real or virtual."""

from rfduel.backends.bench import BenchBackend
from rfduel.hil.bench import Bench
from rfduel.radio.permit import Permit
from rfduel.radio.port import Port
from rfduel.radio.soapy import binding
from rfduel.radio.soapy.port import SoapyPort
from rfduel.radio.soapy.tuning import RadioSettings


class SoapyBackend(BenchBackend):
    def check_software(self) -> None:
        binding.load()

    def open_port(self, bench: Bench, settings: RadioSettings, permit: Permit | None) -> Port:
        return SoapyPort(settings, permit)


BACKEND = SoapyBackend

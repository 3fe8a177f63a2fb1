"""Building the SoapySDR module on the user's machine, so that it matches their SoapySDR."""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rfduel.core.errors import InputError
from rfduel.core.places import cache_folder
from rfduel.radio.soapy import binding

_SOURCE = Path(__file__).with_name("module.cpp")
_BUILD_TIMEOUT_S = 300


def build_module() -> Path:
    """The module's file, in the user's cache folder. The first call compiles it."""
    soapy = binding.load()
    identity = _SOURCE.read_bytes() + f"{soapy.getLibVersion()} {soapy.__file__}".encode()
    cache = cache_folder()
    module = cache / f"soapy-{hashlib.sha256(identity).hexdigest()[:16]}" / "librfduel.so"
    if not module.exists():
        try:
            module.parent.mkdir(parents=True, exist_ok=True)
            # The rename is atomic, so runs that start together never load half a file.
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _compile(Path(scratch, module.name)).replace(module)
        except (OSError, subprocess.SubprocessError) as error:
            reason = getattr(error, "stderr", None) or error
            raise InputError(
                f"The virtual radios' SoapySDR module could not be built in {cache}: {reason}\n"
                f"{binding.INSTALL_HELP}"
            ) from error
    return module


def _compile(output: Path) -> Path:
    prefix = [f"-I{sys.prefix}/include", f"-L{sys.prefix}/lib"]  # where conda keeps SoapySDR
    flags = ["-std=c++17", "-O1", "-shared", "-fPIC", *prefix]
    command = [os.environ.get("CXX", "c++"), *flags, str(_SOURCE), "-o", str(output), "-lSoapySDR"]
    subprocess.run(command, check=True, capture_output=True, text=True, timeout=_BUILD_TIMEOUT_S)
    return output

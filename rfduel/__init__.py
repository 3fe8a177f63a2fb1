"""Learning radios against learning adversaries.

Names load on first use, so that `rfduel --help` does not wait for numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rfduel.core.errors import InputError as InputError
    from rfduel.core.errors import RunError as RunError
    from rfduel.iq_replay import replay as replay
    from rfduel.report.page import write_report as write_report
    from rfduel.results import Run as Run
    from rfduel.results import open_run as open_run
    from rfduel.runner import run as run
    from rfduel.scenario import load_scenario as load_scenario
    from rfduel.sensing import sense as sense

__version__ = "0.1.0"

_MODULE_OF = {
    "InputError": "core.errors",
    "Run": "results",
    "RunError": "core.errors",
    "load_scenario": "scenario",
    "open_run": "results",
    "replay": "iq_replay",
    "run": "runner",
    "sense": "sensing",
    "write_report": "report.page",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'rfduel' has no attribute {name!r}")
    return getattr(importlib.import_module(f"rfduel.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

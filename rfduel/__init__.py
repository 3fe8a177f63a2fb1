"""Learning radios against learning adversaries.

Names load on first use, so that `rfduel --help` does not wait for numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rfduel.core.release import VERSION

if TYPE_CHECKING:
    from rfduel.calibrator import calibrate as calibrate
    from rfduel.core.errors import InputError as InputError
    from rfduel.core.errors import RunError as RunError
    from rfduel.hosts import Remote as Remote
    from rfduel.hosts import join as join
    from rfduel.iq_replay import replay as replay
    from rfduel.live.show import LiveView as LiveView
    from rfduel.policies.base import AlicePolicy as AlicePolicy
    from rfduel.policies.base import Brief as Brief
    from rfduel.policies.base import EavesdropperPolicy as EavesdropperPolicy
    from rfduel.policies.base import Feedback as Feedback
    from rfduel.policies.base import JammerPolicy as JammerPolicy
    from rfduel.policies.base import SensorPolicy as SensorPolicy
    from rfduel.policies.conformance import check_policy as check_policy
    from rfduel.policies.registry import register as register
    from rfduel.report.page import write_report as write_report
    from rfduel.reproduction.study import reproduce as reproduce
    from rfduel.results import Run as Run
    from rfduel.results import open_run as open_run
    from rfduel.runner import run as run
    from rfduel.scenario import load_scenario as load_scenario
    from rfduel.sensing import sense as sense
    from rfduel.solving import solve as solve
    from rfduel.sweeps.results import Sweep as Sweep
    from rfduel.sweeps.results import open_sweep as open_sweep
    from rfduel.sweeps.study import sweep as sweep
    from rfduel.tournaments.play import tournament as tournament

__version__ = VERSION

_MODULE_OF = {
    "AlicePolicy": "policies.base",
    "Brief": "policies.base",
    "EavesdropperPolicy": "policies.base",
    "Feedback": "policies.base",
    "InputError": "core.errors",
    "JammerPolicy": "policies.base",
    "LiveView": "live.show",
    "Remote": "hosts",
    "Run": "results",
    "RunError": "core.errors",
    "SensorPolicy": "policies.base",
    "Sweep": "sweeps.results",
    "calibrate": "calibrator",
    "check_policy": "policies.conformance",
    "join": "hosts",
    "load_scenario": "scenario",
    "open_run": "results",
    "open_sweep": "sweeps.results",
    "register": "policies.registry",
    "replay": "iq_replay",
    "reproduce": "reproduction.study",
    "run": "runner",
    "sense": "sensing",
    "solve": "solving",
    "sweep": "sweeps.study",
    "tournament": "tournaments.play",
    "write_report": "report.page",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'rfduel' has no attribute {name!r}")
    return getattr(importlib.import_module(f"rfduel.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

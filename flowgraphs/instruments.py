"""The two flowgraphs that only listen: the energy sensor and the waterfall monitor."""

import math
import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rfduel.core.arrays import Bools, Floats
from rfduel.core.errors import InputError
from rfduel.flowgraphs.graphs import MONITOR, SENSOR
from rfduel.flowgraphs.radio import FlowgraphRadio
from rfduel.flowgraphs.receiver import Inlet
from rfduel.radio.detector import Threshold
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.soapy.tuning import RadioSettings

LONGEST_SENSING_S = 3600.0

_POINTS = 32  # of the transform in each bin, as in the graph
_FFTS = 64
_INDEPENDENT_SAMPLES = 8 * _FFTS  # of the 24 points that are kept, the taper leaves a third independent
_FLOOR_S = 0.1
_LONGEST_WINDOW_S = 1.0


class Readings(NamedTuple):
    """`power` and `busy` are [windows, channels]. A full-scale tone has a power of 1."""

    power: Floats
    busy: Bools
    threshold: float
    overflows: int


def read_sensor(
    settings: RadioSettings, channels: int, duration_s: float, flowgraph: Path | None = None
) -> Readings:
    """Judge the channels of a `ChannelPlan` with GNU Radio's own blocks.

    The threshold is our detector's, over the quietest channel's median power in a short first pass.
    """
    plan = ChannelPlan(channels, settings.sample_rate)
    if not 0 < duration_s <= LONGEST_SENSING_S:
        raise InputError(f"The sensor listens for up to {LONGEST_SENSING_S:g} s, not {duration_s:g}.")
    if _window_s(plan) > _LONGEST_WINDOW_S:
        raise InputError(f"The sensor needs a higher sample rate for {channels} channels.")
    first = _read(flowgraph or SENSOR, settings, plan, _FLOOR_S, 1.0)
    floor = float(np.median(first.power, axis=0).min())
    threshold = floor * Threshold().over_floor(_INDEPENDENT_SAMPLES)
    return _read(flowgraph or SENSOR, settings, plan, duration_s, threshold)


def show_monitor(settings: RadioSettings, flowgraph: Path | None = None) -> None:
    """Show a radio's spectrum and waterfall, until the window is closed."""
    if not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        raise InputError("The monitor needs a display, and DISPLAY is not set.")
    with closing(FlowgraphRadio(flowgraph or MONITOR, MONITOR, settings, None)) as radio:
        radio.process.host.start_receiver(radio.rx_block)
        radio.process.timeout_s = math.inf
        radio.process.host.show()


def _window_s(plan: ChannelPlan) -> float:
    return _FFTS * _POINTS / plan.channel_rate


def _read(
    flowgraph: Path, settings: RadioSettings, plan: ChannelPlan, duration_s: float, threshold: float
) -> Readings:
    parameters = {"bins": plan.bins, "ffts": _FFTS, "threshold": threshold}
    with closing(FlowgraphRadio(flowgraph, SENSOR, settings, None, **parameters)) as radio:
        junk = math.ceil(radio.profile.rx_startup / plan.sample_rate / _window_s(plan))
        items = np.empty((junk + math.ceil(duration_s / _window_s(plan))) * plan.bins, np.complex64)
        inlet, filled = Inlet(radio), 0
        inlet.start()
        while filled < len(items):
            if frame := inlet.next(wait=True):
                piece = frame.samples[: len(items) - filled]
                items[filled : filled + len(piece)] = piece
                filled += len(piece)
        radio.process.check()
        windows = items.reshape(-1, plan.bins)[junk:, (plan.channel_bins - 1) % plan.bins]
        return Readings(
            windows.real.astype(np.float64), windows.imag > 0, threshold, radio.process.marks["sO"]
        )

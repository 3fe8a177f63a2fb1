"""The waterfall of a run that recorded IQ: what the estimator or Bob heard in each slot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rfduel.core.arrays import Floats, Samples
from rfduel.core.errors import InputError
from rfduel.radio.plan import ChannelPlan
from rfduel.radio.receiver_log import RECORDINGS_FOLDER, LoggedWindow, read_log
from rfduel.radio.recording import open_recording
from rfduel.radio.spectrum import BINS, FLOOR_DBFS, STEP_DB, spectrum_of
from rfduel.report.html import Section
from rfduel.report.style import new_figure
from rfduel.results import Run

_PANEL_SLOTS = 42


def waterfall_sections(run: Run) -> list[Section]:
    """Empty unless the run recorded IQ."""
    for role, name in (("estimator", "the estimator"), ("bob", "Bob")):
        path = run.folder / RECORDINGS_FOLDER / f"{role}.sigmf-meta"
        if path.exists():
            text = f"The spectrum that {name} received in each slot. A blank slot had missing samples."
            try:
                spec, windows = read_log(path)
                if any(window.count for window in windows):
                    return [Section("Waterfall", text, _figure(path, spec.plan, windows))]
            except InputError as error:  # the large data files are the first to be deleted
                return [Section("Waterfall", f"The recording cannot be read. {error}")]
    return []


def _figure(path: Path, plan: ChannelPlan, windows: list[LoggedWindow]) -> Figure:
    """The first and the last recorded slots, side by side."""
    recording = open_recording(path)
    panels = (
        [windows] if len(windows) <= 2 * _PANEL_SLOTS else [windows[:_PANEL_SLOTS], windows[-_PANEL_SLOTS:]]
    )
    spectra = [np.array([_spectrum_db(recording.read(w.start, w.count)) for w in panel]) for panel in panels]
    low_db, high_db = np.nanpercentile(np.concatenate(spectra), [1, 99.9])
    center_mhz = (recording.center_hz or 0) / 1e6
    frequencies_mhz = center_mhz + np.fft.fftshift(np.fft.fftfreq(BINS, 1e6 / plan.sample_rate))

    figure = new_figure(height_in=3.6)
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel, spectrum in zip(all_axes, panels, spectra, strict=True):
        slots = [window.slot for window in panel]
        image = axes.pcolormesh(
            slots, frequencies_mhz, spectrum.T, vmin=low_db, vmax=high_db, rasterized=True
        )
        decoded = [window for window in panel if window.decision.outcome == "decoded"]
        heights = center_mhz + plan.offsets_hz[[window.decision.channel or 0 for window in decoded]] / 1e6
        marks = axes.scatter(
            [window.slot for window in decoded], heights, 14, "white", edgecolors="black", lw=0.6
        )
        axes.set_xlabel("Slot")
        axes.locator_params("x", integer=True)
    all_axes[0].set_ylabel("Frequency (MHz)")
    all_axes[0].ticklabel_format(useOffset=False)
    figure.colorbar(image, ax=all_axes, label="Density (dBFS over the band)")
    figure.legend([marks], ["packet decoded"], loc="outside upper right")
    return figure


def _spectrum_db(window: Samples) -> Floats:
    """NaN for a window that was missing."""
    spectrum = spectrum_of(window, center_hz=0.0, sample_rate=1.0)
    if spectrum is None:
        return np.full(BINS, np.nan)
    levels: Floats = np.frombuffer(spectrum.levels, np.uint8).astype(float)
    return FLOOR_DBFS + STEP_DB * levels

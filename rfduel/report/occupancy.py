"""The figure of `rfduel sense`."""

import numpy as np
from matplotlib.figure import Figure

from rfduel.radio.occupancy import Occupancy
from rfduel.report.style import as_text, new_figure


def occupancy_figure(measured: Occupancy, name: str, tuning_known: bool) -> Figure:
    """Call it inside `plot_style()`."""
    unit, scale = (
        ("MHz", 1e6) if abs(measured.center_hz).max() + measured.bandwidth_hz >= 1e6 else ("kHz", 1e3)
    )
    centers, width = measured.center_hz / scale, measured.bandwidth_hz / scale
    low, high = centers[0] - width / 2, centers[-1] + width / 2
    figure = new_figure(height_in=6.5)
    bars, waterfall = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    drawn = bars.bar(centers, 100 * measured.occupancy, 0.9 * width)
    bars.set(ylabel="Busy (% of time)", ylim=(0, 112), yticks=range(0, 101, 25))
    bars.set_title(as_text(name))
    if len(centers) <= 16:
        bars.bar_label(drawn, fmt="%.1f", fontsize="small")
        waterfall.vlines(centers[1:] - width / 2, 0, measured.duration_s, "white", linewidth=0.6, alpha=0.6)
    floor_db = np.median(np.nan_to_num(measured.floor_db))
    top_db = np.nanmax(measured.waterfall_db, initial=floor_db + 20)
    image = waterfall.imshow(
        measured.waterfall_db,
        extent=(low, high, measured.duration_s, 0),
        aspect="auto",
        vmin=max(floor_db - 5, top_db - 90),
        vmax=top_db,
    )
    axis = "Frequency" if tuning_known else "Offset from the tuning"
    waterfall.set(xlabel=f"{axis} ({unit})", ylabel="Time (s)", xlim=(low, high))
    figure.colorbar(image, ax=waterfall, label="Power in a channel's width (dBFS)")
    return figure

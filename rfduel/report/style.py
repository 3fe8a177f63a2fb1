"""One look for every plot: Okabe and Ito's colours, which colour-blind readers can tell apart."""

from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#222222", "#999999"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY)

LARGEST_DRAWN = 1e100  # matplotlib cannot place its ticks near overflow

_STYLE: Any = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "font.size": 9.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def plot_style() -> Any:
    """A context to draw and save figures in. It leaves the user's own matplotlib settings alone."""
    return mpl.rc_context(_STYLE)


def new_figure(width_in: float = 9.0, height_in: float = 3.0) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="constrained")


def as_text(label: str) -> str:
    """Users' text for a label, with its dollar signs kept from starting mathematics."""
    return label.replace("$", r"\$")

"""Writes sections of text, tables and figures as one page that needs nothing else."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

_FIGURE_DPI = 150


@dataclass(frozen=True)
class Section:
    """All text is escaped."""

    title: str
    text: str = ""
    figure: Figure | None = None
    rows: Sequence[Mapping[str, Any]] = ()
    """A table, whose headings are the keys of the first row."""
    code: str = ""
    """Shown as typed, and folded away at first."""


def write_page(
    folder: Path,
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    headline: Mapping[str, Any] | None = None,
) -> Path:
    """Write the folder's report.html. Call it inside `plot_style()`. `headline` holds the figures on top."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("rfduel.report", "."), autoescape=True)
    pages.filters |= {"png": _png_url, "shown": shown}
    page = pages.get_template("page.html").render(
        title=title, subtitle=subtitle, sections=sections, headline=headline
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def shown(value: Any) -> str:
    """A value as a reader wants it.

    >>> [shown(value) for value in (0.123456, 1585.46, 20000, True, None)]
    ['0.1235', '1,585', '20,000', 'yes', 'n/a']
    """
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "n/a"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _png_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_FIGURE_DPI, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"

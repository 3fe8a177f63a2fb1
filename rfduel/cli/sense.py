"""`rfduel sense`"""

import io
import itertools
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rfduel.cli.common import AntennaOption, JsonOption, print_json, working
from rfduel.core.errors import InputError

if TYPE_CHECKING:
    from rfduel.sensing import Survey

_PLOT_FORMATS = (".png", ".svg", ".pdf")
_BAR_WIDTH = 20
_LIVE_RATE = 2e6


def sense(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RECORDING",
            help='A SigMF pair or archive, a .cu8, .cs8, .cs16 or .cf32, or a radio such as "driver=rtlsdr".',
        ),
    ],
    channels: Annotated[int, typer.Option(metavar="N", help="How many equal slices to cut the band into.")],
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="The sample rate. Raw files need it; a radio's is 2e6.")
    ] = None,
    center: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="A radio's or raw file's tuning, or which of several to sense."),
    ] = None,
    raw_format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="Read it as raw cu8, cs8, cs16 or cf32.")
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to listen to a radio.")] = 2.0,
    gain_db: Annotated[
        float | None, typer.Option(metavar="DB", help="A radio's receive gain.  [default: mid range]")
    ] = None,
    antenna: AntennaOption = None,
    false_alarm: Annotated[
        float, typer.Option(metavar="SHARE", help="How often noise counts as busy, before the margin.")
    ] = 1e-4,
    margin_db: Annotated[float, typer.Option(metavar="DB", help="Raise the threshold by this much.")] = 1.0,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A new .png, .svg or .pdf file.  [default: NAME-occupancy.png here, unless --json]",
        ),
    ] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Write no plot.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure how much of the time each channel is busy.

    It reads a recording or listens on a radio, and plots the result.
    """
    from rfduel import sensing

    live = not os.path.lexists(source) and bool(re.search(r"(^|,)\s*driver\s*=", os.fspath(source)))
    if plot:
        _check_plot_path(plot, no_plot)
    with working("Sensing") as progress:
        judging: dict[str, Any] = {"false_alarm": false_alarm, "margin_db": margin_db, "progress": progress}
        if not live:
            survey = sensing.sense(source, channels, rate, center_hz=center, raw_format=raw_format, **judging)
        elif center is None:
            raise InputError("Give --center, the frequency in Hz to tune the radio to.")
        else:
            rate = _LIVE_RATE if rate is None else rate
            survey = sensing.sense_radio(
                source,
                channels,
                center,
                rate,
                duration_s=seconds,
                gain_db=gain_db,
                antenna=antenna,
                **judging,
            )
    if as_json:
        print_json(survey.summary())
    else:
        _print_table(survey)
    for note in _notes(survey):
        print(note, file=sys.stderr)
    if not (plot or no_plot or as_json):
        plot = _default_plot_path(Path("radio" if live else source))
    if plot:
        _save_plot(survey, plot)
        print(f"Plot: {plot}", file=sys.stderr if as_json else sys.stdout)


def _check_plot_path(plot: Path, no_plot: bool) -> None:
    if no_plot:
        raise InputError("Give --plot or --no-plot, not both.")
    if plot.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"The plot's name must end in one of {', '.join(_PLOT_FORMATS)}, unlike {plot}.")
    if os.path.lexists(plot):
        raise InputError(f"{plot} exists already. Give --plot a new name.")
    if not plot.parent.is_dir():
        raise InputError(f"There is no folder {plot.parent} for the plot.")


def _default_plot_path(recording: Path) -> Path | None:
    """An unused name in the working folder, unless that folder is read-only."""
    # The mode is read too, because root passes every access check.
    if not (os.access(".", os.W_OK) and Path().stat().st_mode & 0o222):
        print("No plot, because this folder is read-only. Name a file with --plot.", file=sys.stderr)
        return None
    stem = recording.name.split(".sigmf")[0] if ".sigmf" in recording.name else recording.stem
    paths = (Path(f"{stem}-occupancy{f'-{n}' if n > 1 else ''}.png") for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _save_plot(survey: "Survey", path: Path) -> None:
    from rfduel.report.style import plot_style

    image = io.BytesIO()
    with plot_style():
        survey.figure().savefig(image, format=path.suffix[1:].lower(), dpi=120)
    with path.open("xb") as file:
        file.write(image.getvalue())


def _print_table(survey: "Survey") -> None:
    print(
        f"{survey.name}: {survey.duration_s:.4g} s in blocks of {survey.resolution_s * 1e3:.3g} ms, "
        f"channels {survey.bandwidth_hz / 1e3:g} kHz wide"
    )
    frequency = "offset (MHz)" if survey.tuning_hz is None else "centre (MHz)"
    print(f"channel  {frequency}  floor (dBFS)    busy")
    for channel, (center_hz, floor_db, share) in enumerate(
        zip(survey.center_hz, survey.floor_db, survey.occupancy, strict=True)
    ):
        bar = "#" * round(share * _BAR_WIDTH)
        print(f"{channel:7}  {center_hz / 1e6:12.6f}  {floor_db:12.1f}  {share:6.1%}  {bar}".rstrip())


def _notes(survey: "Survey") -> list[str]:
    """What the figures leave out."""
    notes = []
    if survey.other_tunings_hz:
        listed = ", ".join(f"{hz:.15g}" for hz in survey.other_tunings_hz[:20])
        notes.append(f"Captures at other tunings were left out. Sense one with --center: {listed}")
    if survey.streams > 1:
        notes.append(f"The recording interleaves {survey.streams} receivers. This is the first.")
    if survey.unknown_s:
        notes.append(f"{survey.unknown_s:.4g} s were left out, because their samples are not finite.")
    if survey.overflows:
        notes.append(f"The radio lost samples {survey.overflows} times. A lower --rate may help.")
    return notes

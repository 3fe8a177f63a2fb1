"""`rfduel doctor`"""

from pathlib import Path
from typing import Annotated

import typer

from rfduel.cli.common import JsonOption, print_json
from rfduel.core.errors import InputError


def doctor(
    bench: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also look for this bench's radios.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find SoapySDR, GNU Radio, drivers and radios.

    It says how to get what is missing.
    """
    from rfduel.hil.bench import load_bench
    from rfduel.hil.doctor import examine_bench, examine_computer

    of_bench = list(examine_bench(load_bench(bench))) if bench else []
    findings = [*examine_computer(), *of_bench]
    if as_json:
        print_json(findings)
    else:
        width = max(len(finding.subject) for finding in findings)
        for finding in findings:
            print(f"{'ok' if finding.found else 'missing':7}  {finding.subject:{width}}  {finding.detail}")
    if missing := [finding.subject for finding in of_bench if not finding.found]:
        raise InputError(f"{bench}: no radio is ready for {', '.join(missing)}")

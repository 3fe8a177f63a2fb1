"""Tables for the terminal."""

from collections.abc import Mapping, Sequence


def as_table(rows: Sequence[Mapping[str, object]]) -> str:
    """Indented columns, under the keys of the first row."""
    lines = [list(rows[0]), *(["-" if cell is None else str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

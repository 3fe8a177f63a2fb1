"""Finds the line at fault in a TOML file, and the likely cause."""

import re

DECIMAL_POINT = "write numbers with a decimal point and without separators, as in 1.5 or 2e6"
_CAUSES = (
    (r"=\s*[-+]?\d+,\d", DECIMAL_POINT),
    (r"[\u201c\u201d\u2018\u2019]", "use straight quotes, not typographic ones"),
    (r"[\u2212\u2013\u00a0]", "use a plain minus sign and plain spaces"),
    (r'"[^"]*\\', "a backslash needs single quotes, or write the path with /"),
    (r"\b(True|False|TRUE|FALSE)\b", "true and false are lower case"),
    (r"[=\[,]\s*[-+]?\.\d|\d\.(?!\d)", "a decimal point needs a digit on each side, as in 0.5 or 5.0"),
    (r"=\s*[-+]?[\d.]+\s*(?![eE][-+]?\d)[A-Za-z%]", "give the number alone, in the unit that the key names"),
    (r"=\s*[A-Za-z]", "text needs quotes"),
)


def explain_syntax(error: ValueError, text: str) -> str:
    """A message that quotes the line, so that it names the key."""
    place = re.search(r"at line (\d+)", str(error))
    lines = text.split("\n")
    number = int(place[1]) if place else len(text.rstrip().split("\n"))
    line = lines[number - 1].split(" #")[0].strip()[:120]
    causes = (cause for pattern, cause in _CAUSES if re.search(pattern, line))
    return f"line {number}, {line!r}: {next(causes, str(error))}"


def find_decimal_comma(text: str) -> str | None:
    """A message that quotes the first line of a file with a `doubtful_list`."""
    for number, written in enumerate(text.split("\n"), 1):
        if doubt := doubtful_list(line := written.split("#")[0].strip()):
            return f"line {number}, {line[:120]!r}: {doubt}"
    return None


def doubtful_list(line: str) -> str | None:
    """A list such as [0,25, 1, 4] is valid TOML, but more likely meant 0.25 than four numbers.

    >>> doubtful_list("pattern = [[1,0, 1,0]]") is None
    True
    """
    for items in re.findall(r"\[([-\d, ]+)\]", line):
        mixed = re.search(r"\d,\d", items) and re.search(r", +-?\d", items)
        if re.search(r"\d,0\d", items) or (mixed and re.search(r"[2-9]|\d\d", items)):
            return "a comma may be a decimal one; write 0.25 for that, or else put a space after every comma"
    return None

"""Wording that messages and reports share."""


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "run"), counted(2000, "run")
    ('1 run', '2,000 runs')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"

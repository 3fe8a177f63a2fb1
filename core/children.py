"""Saying what became of a child process."""

import signal


def cause_of_death(status: int) -> str:
    """Words for a `Popen.returncode`.

    >>> cause_of_death(-9), cause_of_death(1)
    ('killed by SIGKILL', 'exit status 1')
    """
    names = {number.value: number.name for number in signal.Signals}
    return f"killed by {names.get(-status, f'signal {-status}')}" if status < 0 else f"exit status {status}"

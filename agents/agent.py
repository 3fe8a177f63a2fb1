"""What all roles share. A role answers the phases of a slot, directly or over the wire."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from rfduel.core.arrays import Floats
from rfduel.radio.spectrum import Spectrum

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])

Findings = dict[str, Any]
"""What a role has to tell at the end of a run, as JSON values: a period found, overflows counted."""


def phase(method: Method) -> Method:
    """Mark a method that the conductor calls and waits for. Its annotations type the messages.

    Arguments are positional. Arrays that it takes or returns are valid until the next slot.
    """
    method.__dict__["awaited"] = True
    return method


def notice(method: Method) -> Method:
    """Mark a method that returns nothing and can wait: on the wire it rides with the next phase."""
    method.__dict__["awaited"] = False
    return method


class Gather(Protocol):
    """Runs the phase calls of a generator side by side. Inline, this is `list`."""

    def __call__(self, calls: Iterable[T], /) -> list[T]: ...


class Policy:
    """Chooses, then learns from what its own role could observe. No I/O, no clock, no ground truth."""

    probabilities: Floats
    """(runs, actions): the distribution that the latest choice was drawn from."""

    def rehearse(self) -> None:
        """Compile what takes seconds: now the other roles do so too, and no lease is running."""

    def findings(self) -> Findings:
        """What the first run has learned that belongs in its summary."""
        return {}


class FrontEnd:
    """What a role may do to the air. `mark` and `release` are called only where time is a radio's."""

    def prepare(self, request: bytes) -> bytes:
        """Answer one step of the backend's own preparation, before the first slot."""
        return b""

    def mark(self, slot: int) -> None:
        """Start listening: a burst is about to be sent."""

    def release(self, slot: int) -> None:
        """End this slot's interference, and return once the air is quiet."""

    def spectrum(self) -> Spectrum | None:
        """Of the samples received last, if there are any. Only the live view asks."""
        return None

    def close(self) -> Findings:
        """Stop transmitting and free the device."""
        return {}


class Agent:
    """A role: a front end, and for most roles a policy."""

    def __init__(self, front_end: FrontEnd, policy: Policy | None = None) -> None:
        self._any_front_end = front_end
        self._any_policy = policy
        self._findings: Findings | None = None
        if policy:
            policy.rehearse()

    @phase
    def prepare(self, request: bytes) -> bytes:
        return self._any_front_end.prepare(request)

    @phase
    def mark(self, slot: int) -> None:
        self._any_front_end.mark(slot)

    @phase
    def release(self, slot: int) -> None:
        self._any_front_end.release(slot)

    @phase
    def spectrum(self) -> Spectrum | None:
        return self._any_front_end.spectrum()

    @phase
    def close(self) -> Findings:
        """Leave the air. Safe to call twice."""
        if self._findings is None:
            self._findings = {}
            self._findings |= self._any_front_end.close()
            self._findings |= self._any_policy.findings() if self._any_policy else {}
        return self._findings

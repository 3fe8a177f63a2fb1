"""How far a writer that is paced by a clock runs ahead of the antenna."""

_LONGEST_S = 0.04
_GROWTH, _DECAY = 1.3, 0.997  # which settles with an underflow in about 1% of bursts


class TransmitLead:
    """A long lead makes every slot longer, and a short one runs dry on a busy computer.

    So `samples` grows after each burst that had an underflow, and shrinks slowly after the others.

    >>> lead = TransmitLead(0.005, 2e6)
    >>> lead.end_burst(underflows=1)
    >>> lead.samples
    13000
    """

    def __init__(self, shortest_s: float, sample_rate: float) -> None:
        self.samples = self._least = round(shortest_s * sample_rate)
        self._most = max(self._least, round(_LONGEST_S * sample_rate))
        self._underflows = 0

    def end_burst(self, underflows: int) -> None:
        """`underflows` counts from the opening of the stream."""
        samples = self.samples * (_GROWTH if underflows > self._underflows else _DECAY)
        self.samples = min(max(int(samples), self._least), self._most)
        self._underflows = underflows

"""Counter-based random streams.

A draw is a hash of (key, slot, index), and a key is a hash of (seed, name). Nothing has state, so a
run draws the same numbers alone, in a batch or in another process.
"""

import hashlib
import math

import numpy as np

from rfduel.core.arrays import Floats, Ints, Keys
from rfduel.core.jit import kernel

_INDEX_BITS = np.uint64(24)  # leaves 2**40 slots
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LAYERS = 256
_TAIL_START = 3.6541528853610088
_LAYER_AREA = 0.00492867323399


def stream_keys(seeds: Ints, name: str) -> Keys:
    """One key for each run, for the stream called `name`.

    >>> keys = stream_keys(np.array([1, 2]), "sensor.policy")
    >>> bool(keys[1] == stream_keys(np.array([2]), "sensor.policy")[0])
    True
    """
    hashes = (hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest() for seed in seeds.tolist())
    return np.frombuffer(b"".join(hashes), "<u8").astype(np.uint64)


def generator(key: np.uint64) -> np.random.Generator:
    """A numpy generator for one run's draws outside the slot loop."""
    return np.random.default_rng(int(key))


@kernel
def mix(word: np.uint64) -> np.uint64:
    """The SplitMix64 output function."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def bits(key: np.uint64, slot: int, index: int) -> np.uint64:
    """64 random bits: draw number `index` (below 2**24) of this slot."""
    return mix(key ^ mix((np.uint64(slot) << _INDEX_BITS) + np.uint64(index) + _GOLDEN))


@kernel
def _unit(word: np.uint64) -> float:
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@kernel
def uniform(key: np.uint64, slot: int, index: int) -> float:
    """A draw from [0, 1)."""
    return _unit(bits(key, slot, index))


def _ziggurat_edges() -> Floats:
    edges = [_LAYER_AREA / math.exp(-(_TAIL_START**2) / 2), _TAIL_START]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(_LAYER_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


@kernel
def _layer_point(word: np.uint64) -> tuple[np.uint64, float]:
    layer = word & np.uint64(_LAYERS - 1)
    return layer, (2.0 * _unit(word) - 1.0) * _EDGES[layer]


@kernel
def _normal_by_rejection(word: np.uint64) -> float:
    while True:
        layer, point = _layer_point(word)
        above = layer + np.uint64(1)
        if abs(point) < _EDGES[above]:
            return point
        while layer == 0:
            word = mix(word + _GOLDEN)
            excess = -math.log1p(-_unit(word)) / _TAIL_START
            word = mix(word + _GOLDEN)
            if -2.0 * math.log1p(-_unit(word)) > excess * excess:
                return math.copysign(_TAIL_START + excess, point)
        word = mix(word + _GOLDEN)
        if _HEIGHTS[layer] + _unit(word) * (_HEIGHTS[above] - _HEIGHTS[layer]) < math.exp(-point * point / 2):
            return point
        word = mix(word + _GOLDEN)


@kernel
def normal(key: np.uint64, slot: int, index: int) -> float:
    """A draw from N(0, 1), by Marsaglia and Tsang's ziggurat."""
    word = bits(key, slot, index)
    layer, point = _layer_point(word)
    # 99% of draws end here, in code short enough to be inlined.
    if abs(point) < _EDGES[layer + np.uint64(1)]:
        return point
    return _normal_by_rejection(word)

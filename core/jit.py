"""Typed decorators for numba functions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with IEEE arithmetic in the order written, so that a row has the same bits in any batch."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def slot_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing and returns no array, and so needs no reference counts.

    For a single run, counting references to the arguments would be a quarter of the slot's time.
    """
    return cast(Function, numba.njit(cache=True, error_model="numpy", _nrt=False)(function))


def simd_kernel(function: Function) -> Function:
    """Compile with sums reordered for SIMD. For the samples of one run, never across the runs axis."""
    reorder = {"reassoc", "contract", "arcp", "nsz"}
    return cast(Function, numba.njit(cache=True, error_model="numpy", nogil=True, fastmath=reorder)(function))

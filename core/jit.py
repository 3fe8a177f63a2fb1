"""Typed decorators for numba functions, cached on disk and compiled by one process at a time."""

import contextlib
import fcntl
import functools
import gc
import hashlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

_LOCK_TIMEOUT_S = 30.0
_locked_files: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile with IEEE arithmetic in the order written, so that a row has the same bits in any batch."""
    return _compiled(function)


def slot_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing and returns no array, and so needs no reference counts.

    For a single run, counting references to the arguments would be a quarter of the slot's time.
    """
    return _compiled(function, _nrt=False)


def simd_kernel(function: Function) -> Function:
    """Compile with sums reordered for SIMD. For the samples of one run, never across the runs axis.

    It is always inlined. A call would go to whichever copy the process had compiled or loaded first, and
    copies reorder their sums differently, so a first run would have other bits than the next.
    """
    return _compiled(function, nogil=True, forceinline=True, fastmath={"reassoc", "contract", "arcp", "nsz"})


def prepare_to_load() -> None:
    """Do now what numba does before its first kernel, which takes a third of a second."""
    with _collector_paused():
        cpu_target.target_context.refresh()


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(cache=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if numba.config.DISABLE_JIT:
        return function
    compile_or_load = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        # Agents that start together would each compile the same kernel, and race to write its cache.
        with global_compiler_lock:
            prepare_to_load()  # needs no turn
            dispatcher._cache._cache_file._source_stamp = _fingerprint(dispatcher)
            with _turn_at(function.__code__.co_filename), _collector_paused():
                return compile_or_load(signature)

    dispatcher.compile = compile_in_turn
    return cast(Function, dispatcher)


@functools.cache
def _fingerprint(dispatcher: Any) -> bytes:
    """Of a kernel's file, and of every kernel and constant that it uses from others.

    numba looks at the file alone, and after an upgrade would go on running the old code of the rest.
    """
    function = dispatcher.py_func
    digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
    digest.update(repr(sorted(dispatcher.targetoptions)).encode())
    names = function.__code__.co_names
    found = [function.__globals__.get(name) for name in names]
    modules = [item for item in found if isinstance(item, ModuleType) and item.__name__.startswith("rfduel.")]
    for used in found + [vars(module).get(name) for module in modules for name in names]:
        if isinstance(used, type(dispatcher)) and used is not dispatcher:
            digest.update(_fingerprint(used))
        elif isinstance(used, int | float | complex | np.generic | np.ndarray):
            digest.update(np.asarray(used).tobytes())
    return digest.digest()


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """numba makes so many objects that collecting garbage would be a tenth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextlib.contextmanager
def _turn_at(source: str) -> Iterator[None]:
    """Lock a source file against other processes. Imports form no cycle, so neither do these locks."""
    if source in _locked_files:
        yield
        return
    with Path(source).open("rb") as file:
        deadline_s = time.monotonic() + _LOCK_TIMEOUT_S  # its holder may be suspended
        while time.monotonic() < deadline_s:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.005)
                continue
            except OSError:  # some network file systems have no locks
                pass
            break
        _locked_files.add(source)
        try:
            yield
        finally:
            _locked_files.remove(source)

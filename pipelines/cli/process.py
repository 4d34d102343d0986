"""Settings of Python and the allocators, for a process that is ours alone."""

import atexit
import ctypes
import gc
import os
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process(*, has_stages: bool) -> None:
    """Work that `has_stages`, as on a corpus, frees much between them and needs it again."""
    # Imports create a million lasting objects. Searching them for garbage, as they arrive and once
    # more at exit, would take a third of a small run.
    gc.set_threshold(700_000)
    atexit.register(gc.freeze)
    # A thread that returns from a kernel waits this long for one that is running Python.
    sys.setswitchinterval(0.00005)
    # Arrow's own allocator keeps what each thread has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # We use the cores through threads of our own, and BLAS's would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError, OSError, TypeError):  # only glibc has it
        # Otherwise each batch's buffers are given back to the system and faulted in again.
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # so each thread reuses what the others freed
        if has_stages:
            ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 256 << 20)

"""Allocators keep what is freed for the next time, which after a large piece of work may be days away."""

import ctypes
import gc
import sys

import pyarrow as pa


def give_back_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    # Only glibc has this, and only it keeps so much.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

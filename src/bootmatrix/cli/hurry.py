"""Settings of the process for the commands that work through a whole lab's results and start no program."""

import gc
import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def hurried() -> Iterator[None]:
    """To be entered before numpy and polars are imported, which is when they read their settings."""
    # Our matrices are tiny, and idle BLAS threads spin on the cores that reading needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Fresh pages cost more than most steps on them, so polars' threads share the memory that they free.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:5000")
    # Next to nothing here makes cycles, and looking for them among many results is slow.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def importing_meanwhile(*modules: str) -> Iterator[None]:
    """For work that is mostly native code, and so leaves the interpreter free."""
    usual = sys.getswitchinterval()
    # The work waits this long for the interpreter after each of its native steps.
    sys.setswitchinterval(0.0002)
    importer = threading.Thread(target=lambda: list(map(importlib.import_module, modules)))
    importer.start()
    try:
        yield
    finally:
        importer.join()
        sys.setswitchinterval(usual)

"""Keeps NumPy's threads off the cores that the encoder needs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit = threading.Lock(), ExitStack()
_holders: list[None] = []  # the limit is the whole process's, so the last to leave lifts it


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The features' products are small, and after each one OpenBLAS's threads spin for a while."""
    with _lock:
        if not _holders:
            _limit.enter_context(_numpy_blas().limit(limits=1))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()


@cache
def _numpy_blas() -> ThreadpoolController:
    """Only the copy in NumPy's wheel, since PyTorch may share any other."""
    return ThreadpoolController().select(prefix="libscipy_openblas")

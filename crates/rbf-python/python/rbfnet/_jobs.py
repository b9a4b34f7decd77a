"""Threads, progress, Ctrl-C and warnings."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import TypeVar

from ._native import FitWarning, Job

T = TypeVar("T")


def job(n_jobs: int | None) -> Job:
    """Work on as many threads as `n_jobs` stands for."""
    if n_jobs is None:
        # joblib and Dask set this in their workers, so that those do not each take every core.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return Job(int(limit) if limit.isdigit() else 0)
    if n_jobs == 0:
        raise ValueError("n_jobs must be None, positive, or negative to leave cores free; it is 0")
    return Job(n_jobs if n_jobs > 0 else 0 if n_jobs == -1 else max(1, (os.cpu_count() or 1) + 1 + n_jobs))


def watched(work: Callable[[Job], T], n_jobs: int | None, verbose: bool) -> T:
    """Do long work on another thread, so that this one hears Ctrl-C and can show the progress."""
    own, outcome, shown = job(n_jobs), Future[T](), ""

    def run() -> None:
        try:
            outcome.set_result(work(own))
        except BaseException as error:  # noqa: BLE001 (the caller's thread raises it)
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([outcome], timeout=0.1).done:
            stage, share = own.progress()
            if verbose and shown != (line := f"{stage} {share:.0%}"):
                print(f"\r{line:{len(shown)}}", end="", file=sys.stderr, flush=True)
                shown = line
        return outcome.result()
    finally:
        own.stop()
        # Tools that `verify` started must be gone before the interpreter is.
        wait([outcome], timeout=0.5)
        if shown:
            print("\r" + " " * len(shown), end="\r", file=sys.stderr, flush=True)


def warn(messages: Iterable[str]) -> None:
    """Give each warning at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, FitWarning, stacklevel=level)

#!/usr/bin/env python3
"""Time XGBoost and pandas on whole tables, and C on any size of block. The last column is the target.

    python throughput.py xgboost-predict TRAIN.csv
    python throughput.py xgboost-fit TRAIN.csv SECONDS
    python throughput.py c-predict CENTRES INPUTS
    python throughput.py pandas-read TABLE.csv
    python throughput.py pandas-predict TABLE.csv OUT.csv CENTRES

Prints one JSON line. Importing the libraries is not timed.
"""

import json
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from accuracy import xgboost

Figures = dict[str, float]


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fitted(table: Any) -> Any:
    dev, train = np.split(table, [int(0.15 * len(table))])
    return xgboost((train[:, :-1], train[:, -1]), (dev[:, :-1], dev[:, -1]))[0]


def xgboost_predict(train: str) -> Figures:
    table = pd.read_csv(train).to_numpy()
    model, rows = fitted(table), np.resize(table[:, :-1], (16_384, table.shape[1] - 1))
    return {"ns_per_row": min(seconds(lambda: model.predict(rows)) for _ in range(3)) * 1e9 / len(rows)}


def xgboost_fit(train: str, limit: str) -> Figures:
    """From the file to a model, given up after `limit` seconds."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(int(limit))
    try:
        return {"seconds": seconds(lambda: fitted(pd.read_csv(train, dtype=np.float32).to_numpy()))}
    except TimeoutError:
        return {"seconds": float(limit)}


def c_predict(centres: str, inputs: str) -> Figures:
    """Nanoseconds a row of kernels.py's loop, compiled for this very size and processor."""
    # Here, because importing it sets the number of threads.
    from kernels import ROWS, c_loop, fastest, problem

    times = {}
    for dtype in (np.float64, np.float32):
        x, _, c, g, w = problem(int(centres), int(inputs), dtype)
        times[dtype.__name__] = fastest(c_loop("-O3 -march=native -ffast-math", x, c, g, w), 5) * 1e9 / ROWS
    return times


def pandas_read(table: str) -> Figures:
    return {"seconds": seconds(lambda: pd.read_csv(table))}


def pandas_predict(table: str, output: str, centres: str) -> Figures:
    """A normalized block of round bumps, in the fastest NumPy form of kernels.py."""

    def work() -> None:
        x = pd.read_csv(table).to_numpy()[:, :-1]
        rng = np.random.default_rng(0)
        c, w = rng.random((int(centres), x.shape[1])), rng.random(int(centres))
        parts = []
        for rows in np.array_split(x, max(1, len(x) // 4096)):
            d = (rows * rows).sum(1) - 2 * c @ rows.T + (c * c).sum(1)[:, None]
            e = np.exp(d.min(0) - d)
            parts.append((w @ e) / e.sum(0))
        pd.DataFrame({"y": np.concatenate(parts)}).to_csv(output, index=False)

    return {"seconds": seconds(work)}


if __name__ == "__main__":
    jobs: list[Callable[..., Figures]] = [xgboost_predict, xgboost_fit, c_predict, pandas_read, pandas_predict]
    job = {job.__name__.replace("_", "-"): job for job in jobs}[sys.argv[1]]
    print(json.dumps(job(*sys.argv[2:])))

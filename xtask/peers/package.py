"""Time the Python package beside its peers. Prints JSON lines.

python package.py speed FOLDER NAME     fit and predict on a data set
python package.py dask PARTITIONS ROWS  fit on two worker processes, and on one machine
"""

import json
import os
import pickle
import sys
import threading
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from rbfnet import FitWarning, RBFRegressor

BATCH_ROWS = 200_000


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    timer = timeit.Timer(work)
    count = timer.autorange()[0]
    return min(timer.repeat(repeats, count)) / count


def speed(folder: str, name: str) -> dict[str, float]:
    from sklearn.linear_model import Ridge
    from xgboost import XGBRegressor

    table = pd.read_csv(Path(folder, f"{name}_train.csv"))
    X, y = np.ascontiguousarray(table.iloc[:, :-1], float), table.iloc[:, -1].to_numpy(float)
    ours, dev = RBFRegressor(), len(y) * 15 // 100
    # Under the same names, the search takes the same path as in the crate.
    fit = min(timeit.repeat(lambda: ours.fit(table.iloc[:, :-1], table.iloc[:, -1]), number=1, repeat=3))
    # The settings of accuracy.py.
    trees = XGBRegressor(n_estimators=5000, learning_rate=0.05, max_depth=6, early_stopping_rounds=50)
    trees.fit(X[dev:], y[dev:], eval_set=[(X[:dev], y[:dev])], verbose=False)
    booster, ridge = trees.get_booster()[: trees.best_iteration + 1], Ridge().fit(X, y)
    batch, row = X[np.random.default_rng(0).integers(len(y), size=BATCH_ROWS)], X[:1]
    frame, narrow = pd.DataFrame(batch, columns=table.columns[:-1]), batch.astype(np.float32)
    return {
        "fit": fit,
        "batch": seconds(lambda: ours.predict(batch)),
        "frame": seconds(lambda: ours.predict(frame)),
        "xgboost": seconds(lambda: booster.inplace_predict(narrow), repeats=2),
        "row": seconds(lambda: ours.predict(row)),
        "ridge": seconds(lambda: ridge.predict(row)),
    }


def friedman(seed: int, rows: int) -> Any:
    """Eight inputs, and Friedman's first function of five of them with a noise of 1."""
    random = np.random.default_rng(seed)
    x = random.uniform(size=(8, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return np.column_stack([*x, y + random.normal(size=rows)])


def on_dask(partitions: int, rows: int) -> dict[str, float]:
    import dask.array as da
    import psutil
    from dask.delayed import delayed
    from distributed import Client, LocalCluster
    from rbfnet import _dask, _training

    parts = [delayed(friedman)(seed, rows) for seed in range(partitions)]
    table = da.concatenate([da.from_delayed(part, (rows, 9), float) for part in parts])
    test, sizes, sums = friedman(partitions, 200_000), {}, _dask.Parted.sums

    def measured(parted: Any, of_part: Any, shared: Any) -> bytes:
        sizes["model_bytes"] = len(pickle.dumps(shared))
        sizes["sums_bytes"] = len(_training._sum_part(shared, test[:, :8], test[:, 8], None, None))
        return bytes(sums(parted, of_part, shared))

    patch.object(_dask.Parted, "sums", measured).start()
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        peaks, done = [0], threading.Event()

        def watch() -> None:
            while not done.wait(0.01):
                peaks.append(max(worker.memory_info().rss for worker in workers))

        threading.Thread(target=watch).start()
        start = time.perf_counter()
        parted = RBFRegressor().fit(table[:, :8], table[:, 8])
        elapsed = time.perf_counter() - start
        done.set()
    whole = np.concatenate([friedman(seed, rows) for seed in range(partitions)])
    local = RBFRegressor().fit(whole[:, :8], whole[:, 8])
    rmse = [np.sqrt(np.mean((own.predict(test[:, :8]) - test[:, 8]) ** 2)) for own in (parted, local)]
    figures = {"seconds": elapsed, "worker_mb": max(peaks) / 1e6, "sample_rows": parted.summary_["rows"]}
    return figures | sizes | {"rmse": rmse[0], "local_rmse": rmse[1]}


if __name__ == "__main__":
    warnings.simplefilter("ignore", FitWarning)
    job, first, second = sys.argv[1:]
    print(json.dumps(speed(first, second) if job == "speed" else on_dask(int(first), int(second))))

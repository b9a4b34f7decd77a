#!/usr/bin/env python3
"""XGBoost with a constant conformal interval, and with monotone constraints.

    python assurance.py interval FOLDER NAME
    python assurance.py monotone FOLDER NAME SIGN ...

Reads FOLDER/NAME_train.csv and NAME_test.csv; the last column is the target. A random 15% of the
training rows stop the training, and set the interval's width. Prints one JSON line.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from xgboost import XGBRegressor


def main(job: str, folder: str, name: str, *signs: str) -> None:
    parts = [pd.read_csv(Path(folder, f"{name}_{part}.csv")) for part in ("train", "test")]
    table = pd.concat(parts, ignore_index=True)
    y = table.pop(table.columns[-1]).to_numpy(float)
    x = table.astype({column: "category" for column in table.select_dtypes(exclude="number")})
    dev, train = np.split(np.random.default_rng(0).permutation(len(parts[0])), [int(0.15 * len(parts[0]))])
    test = np.arange(len(parts[0]), len(table))
    mean, std = y[train].mean(), y[train].std()
    model = XGBRegressor(n_estimators=5000, learning_rate=0.05, max_depth=6, early_stopping_rounds=50,
                         enable_categorical=True,
                         monotone_constraints=tuple(map(int, signs)) if job == "monotone" else None)
    model.fit(x.iloc[train], (y[train] - mean) / std, eval_set=[(x.iloc[dev], (y[dev] - mean) / std)], verbose=False)
    errors = np.abs(mean + std * model.predict(x).astype(float) - y)
    reach = np.sort(errors[dev])[min(len(dev), math.ceil(0.9 * (len(dev) + 1))) - 1]
    rmse = math.sqrt(np.mean(errors[test] ** 2))
    print(json.dumps({"rmse": rmse, "width": 2 * reach, "held": np.mean(errors[test] <= reach)}))


if __name__ == "__main__":
    main(*sys.argv[1:])

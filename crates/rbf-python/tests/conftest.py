import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rbfnet import RBFRegressor


def surface(X):
    return np.sin(3 * X[:, 0]) * X[:, 1]


def simulated(rows, seed=0, noise=0.02):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 2))
    return X, surface(X) + noise * random.normal(size=rows)


def plant(rows, seed=0):
    """Numbers, a gap, text with a gap, whole numbers and a flag. The last two columns are targets."""
    random = np.random.default_rng(seed)
    X, y = simulated(rows, seed)
    site, gear, is_hot = (
        random.integers(3, size=rows),
        random.integers(5, size=rows),
        random.random(rows) < 0.5,
    )
    y = y + 0.5 * site + 0.1 * gear + 0.3 * is_hot
    return pd.DataFrame(
        {
            "speed": X[:, 0],
            "load, kN": np.where(random.random(rows) < 0.05, np.nan, X[:, 1]),
            "site": np.where(random.random(rows) < 0.03, None, np.array(["north", "East", "süd"])[site]),
            "gear": gear,
            "hot": is_hot,
            "wear": y,
            "state": np.array(["ok", "Worn", "broken"])[np.digitize(y, [0.9, 1.5])],
        }
    )


def rbf(*arguments):
    command = [sys.executable, "-m", "rbfnet", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def table():
    return plant(400)


@pytest.fixture(scope="session")
def X(table):
    return table.drop(columns=["wear", "state"])


@pytest.fixture(scope="session")
def model(table, X):
    return RBFRegressor().fit(X, table["wear"])

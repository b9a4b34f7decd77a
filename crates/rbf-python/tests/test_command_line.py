"""Python and the `rbf` command are one product."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rbfnet
from conftest import plant, rbf
from rbfnet import GMDHRegressor, RBFClassifier, RBFRegressor


def predicted(*arguments):
    return pd.DataFrame(pl.read_csv(io.StringIO(rbf("predict", *arguments))).to_dict(as_series=False))


@pytest.mark.parametrize(
    ("estimator", "command"),
    [
        (RBFRegressor(), "fit"),
        (
            RBFRegressor(limits=(0, None), effort="quick"),
            "fit --limits 0: --effort quick",
        ),
        (RBFRegressor(categorical=[3], max_flash=4000), "fit --categorical gear --max-flash 4000"),
        (RBFRegressor(rows_in_memory=200), "fit --rows-in-memory 200"),
        (RBFRegressor(centers=6, overrides=["shape=round"]), "fit --set centers=6 --set shape=round"),
        (GMDHRegressor(max_layer_count=2, centers=8), "grow --set train.max_layer_count=2 --set centers=8"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_the_same_table_gives_the_same_bits(table, X, estimator, command):
    table.drop(columns="state").to_csv("train.csv", index=False)
    new = plant(100, seed=1)
    new.to_csv("new.csv", index=False)
    name, *options = command.split()
    rbf(name, "train.csv", "-t", "wear", "-o", "theirs.rbf", *options)
    ours = estimator.fit(X, table["wear"]).predict(new)
    assert np.array_equal(ours, predicted("theirs.rbf", "new.csv")["wear"])
    assert np.array_equal(ours, rbfnet.load("theirs.rbf").predict(new))
    estimator.save(Path("ours.json"))
    assert np.array_equal(ours, predicted("ours.json", "new.csv")["wear"])
    assert estimator.score(new, new["wear"]) > 0.7


def test_classes_weights_and_groups_do_too(table, X):
    extras = {"w": 1.0 + np.arange(len(X)) % 3, "batch": [f"b{row // 10}" for row in range(len(X))]}
    table.drop(columns="wear").assign(**extras).to_csv("train.csv", index=False)
    summary = rbf(
        "fit", "train.csv", "-t", "state", "-o", "m.json", "--weight", "w", "--group", "batch", "--json"
    )
    ours = RBFClassifier().fit(X, table["state"], extras["w"], groups=extras["batch"])
    assert ours.summary_["held_out"] == json.loads(summary)["held_out"]
    assert ours.summary_["held_out"]["plan"] == "groups"
    theirs, loaded = predicted("m.json", "train.csv"), rbfnet.load("m.json")
    assert list(ours.classes_) == list(loaded.classes_) == ["Worn", "broken", "ok"]
    assert np.array_equal(ours.predict_proba(X), theirs[[f"p_{name}" for name in ours.classes_]])
    assert np.array_equal(ours.predict_proba(X), loaded.predict_proba(X))
    assert list(ours.predict(X)) == list(theirs["state"])


def test_intervals_coverage_and_bounds_do_too(model, X):
    model.save("m.json")
    X.to_csv("X.csv", index=False)
    theirs = predicted("m.json", "X.csv", "--interval", "0.8", "--coverage")
    assert np.array_equal([*model.predict_interval(X, 0.8), model.coverage(X)], theirs.to_numpy().T[1:])
    proof = model.bounds({"speed": (0.1, 0.3), "site": "north"}, monotone="gear", budget=500)
    words = ["bounds", "m.json", "--range", "speed=0.1:0.3", "--range", "site=north", "--monotone", "gear"]
    assert proof == json.loads(rbf(*words, "--budget", "500", "--json"))
    assert f"{proof}\n" == rbf(*words, "--budget", "500")


def test_the_command_has_its_version_and_its_exit_status():
    assert rbf("--version").split() == ["rbf", rbfnet.__version__]
    with pytest.raises(subprocess.CalledProcessError):
        rbf("show", "absent.json")

import os
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from conftest import plant, simulated
from distributed import Client, LocalCluster
from rbfnet import RBFClassifier, RBFRegressor

OPTIONS = {"rows_in_memory": 2500, "effort": "quick"}


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        yield client


def test_an_array_gives_the_model_of_one_machine(client):
    X, y = simulated(40_000, noise=0.3)
    weights = 1.0 + np.arange(len(y)) % 2
    parted = da.from_array(X, chunks=((1000, 0, 9000, *[3000] * 10), 1))
    model = RBFRegressor(**OPTIONS).fit(parted, da.from_array(y), da.from_array(weights))
    assert model.summary_["rows"] == 2500
    assert model.summary_["long_table"]["second_pass"]["fitted"] == 40_000
    assert np.allclose(model.predict(X), RBFRegressor(**OPTIONS).fit(X, y, weights).predict(X), atol=1e-6)
    assert np.array_equal(model.predict(parted).compute(), model.predict(X))


def test_a_frame_has_text_gaps_groups_and_classes(client):
    table = plant(20_000).assign(batch=lambda table: table.index // 100)
    parted, names = dd.from_pandas(table, npartitions=5), list(table.columns[:5])
    model = RBFClassifier(**OPTIONS).fit(parted[names], parted["state"], groups=parted["batch"])
    local = RBFClassifier(**OPTIONS).fit(table[names], table["state"], groups=table["batch"])
    probabilities = model.predict_proba(parted).compute()
    assert list(probabilities.columns) == list(local.classes_)
    assert np.allclose(probabilities, local.predict_proba(table), atol=1e-4)
    assert (model.predict(parted).compute() == table["state"]).mean() > 0.9


def test_a_short_table_is_fitted_whole_and_misfits_are_refused(client):
    X, y = simulated(300)
    parted = da.from_array(X, chunks=100)
    assert np.array_equal(
        RBFRegressor().fit(parted, da.from_array(y)).predict(X), RBFRegressor().fit(X, y).predict(X)
    )
    with pytest.raises(TypeError, match="Dask"):
        RBFRegressor().fit(parted, y)
    with pytest.raises(ValueError, match="partitioned alike"):
        RBFRegressor().fit(parted, da.from_array(y[1:], chunks=100))


@pytest.mark.parametrize("fatal_read", [2, 3], ids=["while sampling", "while summing"])
def test_a_lost_worker_changes_nothing(client, tmp_path, fatal_read):
    X, y = simulated(40_000, noise=0.3)
    log = str(tmp_path / "reads")

    def read(block, block_id=None):
        if block_id[0] == 11:
            with open(log, "a") as file:
                file.write("x")
            if os.path.getsize(log) == fatal_read:
                os._exit(1)
        return block

    parted, y = da.from_array(X, chunks=(2000, 2)), da.from_array(y)
    calm = RBFRegressor(**OPTIONS).fit(parted, y)
    shaken = RBFRegressor(**OPTIONS).fit(parted.map_blocks(read, meta=X[:0]), y)
    assert len(Path(log).read_text()) > 3, "the partition was not read again"
    assert np.array_equal(shaken.predict(X), calm.predict(X))

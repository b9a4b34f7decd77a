import inspect
import pickle

import numpy as np
import pytest
from conftest import simulated, surface
from rbfnet import GMDHRegressor, RBFClassifier, RBFRegressor
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

ESTIMATORS = [RBFRegressor(), RBFClassifier(), GMDHRegressor(centers=4, nbest_neurons=4, max_layer_count=2)]
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a weight says how much a row counts, and a repeat is one more measurement; "
        "the two are held out differently"
    ),
}


@pytest.mark.filterwarnings("ignore::rbfnet.FitWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda _: EXCEPTIONS)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_a_pipeline_is_searched_in_other_processes():
    X, y = simulated(300)
    pipeline = make_pipeline(StandardScaler(), RBFRegressor(effort="quick"))
    grid = {"rbfregressor__max_parameters": np.array([12, 200])}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"rbfregressor__max_parameters": 200}
    assert search.score(X, surface(X)) > 0.99


def test_a_pickle_is_the_whole_estimator_and_a_clone_is_unfitted(model, X):
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_interval(X), model.predict_interval(X))
    assert str(copy.summary_) == str(model.summary_)
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "summary_")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_every_parameter_and_method_is_documented(estimator):
    assert "{" + "common}" not in estimator.__doc__
    lines = [line.split(" : ")[0].strip() for line in estimator.__doc__.splitlines() if " : " in line]
    assert estimator.get_params().keys() <= {name for line in lines for name in line.split(", ")}
    methods = inspect.getmembers(type(estimator), inspect.isfunction)
    assert [name for name, method in methods if name[0] != "_" and not method.__doc__] == []

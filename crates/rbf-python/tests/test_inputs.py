"""Tables as they come in Python."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rbfnet
from conftest import simulated, surface
from rbfnet import FitWarning, RBFClassifier, RBFRegressor


def as_polars(X):
    return pl.DataFrame({name: [None if pd.isna(x) else x for x in X[name].tolist()] for name in X})


FORMS = {
    "polars": as_polars,
    "polars categories": lambda X: as_polars(X).cast({"site": pl.Categorical}),
    "polars enum": lambda X: as_polars(X).cast({"site": pl.Enum(["süd", "north", "unused", "East"])}),
    "categories": lambda X: X.astype({"site": "category"}),
    "nullable types": lambda X: X.convert_dtypes(),
    "objects": lambda X: X.astype(object),
    "numbers as text": lambda X: X.assign(speed=X["speed"].map(repr)),
    "flags as words": lambda X: X.assign(hot=np.where(X["hot"], "Yes", "no")),
    "another index": lambda X: X.set_axis(X.index[::-1]),
    "array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_model(table, X, model, form):
    other = FORMS[form](X)
    assert np.array_equal(model.predict(other), model.predict(X))
    y = pl.Series(table["wear"].tolist()) if "polars" in form else table["wear"]
    if form in ("array", "lists"):
        # A fit puts the columns in the order of their names.
        X = X.set_axis([f"x{at}" for at in range(5)], axis=1)
        model = RBFRegressor().fit(X, y)
    assert np.array_equal(RBFRegressor().fit(other, y).predict(other), model.predict(X))


def test_a_frame_is_matched_by_name(table, X, model):
    assert np.array_equal(model.predict(table[table.columns[::-1]]), model.predict(X))
    assert np.array_equal(model.predict(X.rename(columns=str.upper)), model.predict(X))
    with pytest.warns(FitWarning, match='"site" has 1 level.*"west"'):
        assert np.isfinite(model.predict(X.assign(site="west"))).all()
    with pytest.raises(ValueError, match='no column "speed"'):
        model.predict(X.drop(columns="speed"))


@pytest.mark.parametrize("rows", [1, 3, 50_000])
def test_every_layout_of_an_array_gives_the_same_bits(rows):
    model, X = RBFRegressor().fit(*simulated(200)), simulated(rows, seed=1)[0].astype(np.float32)
    plain = X.astype(np.float64)
    wide = np.repeat(plain, 2, axis=1)
    for other in (X, np.asfortranarray(plain), wide[:, ::2], plain.astype(">f8"), pd.DataFrame(plain)):
        assert np.array_equal(model.predict(other), model.predict(plain))
    assert np.array_equal(model.predict(plain[::-1])[::-1], model.predict(plain))
    assert np.abs(model.predict(plain) - surface(plain)).max() < 0.1


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame])
def test_floats_are_not_copied(form):
    model, X = RBFRegressor().fit(*simulated(200)), form(simulated(500_000)[0])
    model.predict(X[:5])
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_what_is_left_out_is_named_at_the_callers_line():
    X, y = simulated(300)
    y[17] = 999
    extras = {
        "id": np.arange(300),
        "when": pd.date_range("2024-01-01", periods=300),
        "note": [f"n{x}" for x in y],
    }
    frame = pd.DataFrame(X, columns=["a", "y"]).assign(**extras)
    with pytest.warns(FitWarning) as caught:
        model = RBFRegressor().fit(frame, y)
    text = " ".join(str(warning.message) for warning in caught)
    assert all(word in text for word in ('"id"', '"when"', '"note"', "position 17"))
    assert {warning.filename for warning in caught} == {__file__}
    assert model.inputs_ == ["a", "y"]
    assert list(model.feature_importances_ > 0) == [True, True, False, False, False]
    assert np.array_equal(model.predict(frame.to_numpy()), model.predict(frame[["y", "a"]]))
    assert not model.explain(frame).contributions[:, 2:].any()
    assert RBFRegressor(inputs=["a", "id"], keep_outliers=True).fit(frame, y).inputs_ == ["a", "id"]


def test_a_row_without_an_answer_is_not_passed_over_in_silence():
    X, y = simulated(200)
    with pytest.warns(FitWarning, match='1 of 2 rows.*"x0"'):
        outputs = RBFRegressor().fit(X, y).predict(np.array([[0.5, 0.5], [np.nan, 0.5]]))
    assert list(np.isnan(outputs)) == [False, True]
    with pytest.raises(ValueError, match="row 1 of X has no class"):
        RBFClassifier().fit(X, y > 0.3).predict([[0.5, 0.5], [np.nan, 0.5]])


@pytest.mark.parametrize(
    "classes", [["NA", "a", "A"], [10, -1, 2], [True, False], ["1", "1.0", "01"]], ids=str
)
def test_each_value_is_a_class_of_its_own(classes):
    X, _ = simulated(200)
    y = np.array(classes)[(X[:, 0] * len(classes)).astype(int)]
    model = RBFClassifier(effort="quick").fit(X, y)
    assert model.score(X, y) > 0.9
    if not isinstance(classes[0], str):
        model.save("m.rbf")
        loaded = rbfnet.load("m.rbf").predict(X)
        assert loaded.dtype == y.dtype
        assert np.array_equal(loaded, model.predict(X))


def test_several_targets_keep_their_names_and_their_order():
    X, y = simulated(200)
    targets = pd.DataFrame({"b, c": y, "a": 100 + 10 * X[:, 0]})
    model = RBFRegressor().fit(X, targets)
    low, high = model.predict_interval(X)
    assert np.abs(model.predict(X) - targets.to_numpy()).max() < 0.1
    assert (low <= model.predict(X)).all() and (model.predict(X) <= high).all()
    assert model.show()["outputs"] == ["b, c", "a"]
    assert np.allclose(model.explain(X).slopes[:, 0, 1], 10, atol=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "hard"}, "effort: .*quick"),
        ({"max_parameters": -1}, "max_parameters"),
        ({"centers": 1}, "centers"),
        ({"rises": ["x9"]}, 'no input "x9"'),
        ({"categorical": [5]}, "no column 5"),
        ({"overrides": ["centres_=3"]}, "centres_"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        RBFRegressor(**options).fit(*simulated(50))


@pytest.mark.parametrize("rows", [100, 20_000])
def test_bad_cells_are_named(rows):
    X, y = simulated(rows)
    words = pd.DataFrame(X, columns=["a", "b"]).astype(object)
    words.iloc[[rows - 2, rows - 1], 1] = ["Bad", "Error"]
    with pytest.raises(ValueError, match='"b" holds "Bad"'):
        RBFRegressor().fit(words, y)
    model = RBFRegressor().fit(X[:50], y[:50])
    X[-1, 1] = np.inf
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match='"x1" holds infinity'):
            call(X)


@pytest.mark.filterwarnings("error::rbfnet.FitWarning")
def test_a_level_is_the_same_in_every_type(table, X):
    X = X.assign(gear=X["gear"] / 10)
    model = RBFRegressor(categorical=["gear", "hot"], effort="quick").fit(X, table["wear"])
    for types in (
        {"hot": "category"},
        {"hot": object},
        {"hot": "boolean"},
        {"gear": "float32"},
        {"gear": str},
    ):
        assert np.array_equal(model.predict(X.astype(types)), model.predict(X))
    assert np.array_equal(model.predict(as_polars(X)), model.predict(X))


def test_columns_keep_their_meaning_in_any_order():
    X, y = simulated(200)
    X, targets = pd.DataFrame(X, columns=[10, 20]), pd.DataFrame({"a": y, "b": -2 * y})
    model = RBFRegressor().fit(X, targets, dev=(X[:50], targets[["b", "a"]][:50]))
    assert model.score(X[[20, 10]], targets) > 0.98
    with pytest.raises(TypeError, match="lazy"):
        model.coverage(pl.LazyFrame({"a": [1.0]}))

"""What a fitted estimator does besides predicting."""

import html
import os
import runpy
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import rbfnet
from conftest import plant, simulated
from rbfnet import FitWarning, RBFClassifier, RBFRegressor


def test_an_export_takes_the_raw_columns(model, X):
    [path] = model.export("python", "out", name="wear")
    exported, levels = runpy.run_path(str(path)), model.show()["levels"]["site"]
    coded = X.assign(site=X["site"].map(levels.index, na_action="ignore")).astype(float)
    assert np.allclose([exported["wear"](row)[0] for row in coded.to_numpy()], model.predict(X), atol=1e-10)


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc was not found")
def test_c_is_verified_as_it_was_fitted_or_as_asked():
    model = RBFRegressor(precision="fixed").fit(*simulated(200))
    assert [(own["status"], own["unit"]) for own in model.verify("c")] == [("pass", "lsb")]
    assert model.verify("c", precision="f32", layout="tables", interval=0.9)[0]["unit"] == "scale"
    assert {path.name for path in model.export(["c", "python"])} == {"model.c", "model.h", "model.py"}
    assert "double" not in Path("model.c").read_text().split("*/")[-1]


def test_a_check_that_fails_or_is_skipped_says_so(model, monkeypatch):
    with pytest.raises(RuntimeError, match='port_format="Q'):
        model.verify("vhdl", port_format="Q2.16")
    monkeypatch.setenv("PATH", "")
    with pytest.warns(FitWarning, match="skipped java"):
        assert model.verify("java")[0]["status"] == "skipped"


def test_errors_are_ordinary_exceptions(model):
    Path("model.py").write_text("mine")
    for call, kind, message in [
        (lambda: model.export("python"), ValueError, "no export of rbf"),
        (lambda: model.export("cobol"), ValueError, "cobol"),
        (lambda: model.export("c", lanes=2), ValueError, "fixed"),
        (lambda: model.verify("c", precison="f32"), ValueError, "precison"),
        (lambda: model.bounds({"sped": (0, 1)}), ValueError, "speed"),
        (lambda: model.save("absent/m.json"), FileNotFoundError, "absent"),
        (lambda: rbfnet.load("absent.json"), FileNotFoundError, "absent.json"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    assert Path("model.py").read_text() == "mine"


def test_intervals_hold_their_share_and_coverage_tells_far_rows(model):
    new = plant(3000, seed=2)
    low, high = model.predict_interval(new, 0.8)
    assert 0.72 < ((low <= new["wear"]) & (new["wear"] <= high)).mean() < 0.9
    assert np.median(model.coverage(new)) < 1 < model.coverage(new.assign(speed=9.0)).min()


def test_contributions_add_up_and_slopes_are_those_of_predict(table, X, model):
    classifier = RBFClassifier(effort="quick").fit(X, table["state"])
    for estimator, outputs in [(model, model.predict), (classifier, classifier.predict_proba)]:
        why = estimator.explain(X)
        assert why.names == list(X.columns)
        assert np.allclose(why.baseline + why.contributions.sum(axis=1), outputs(X))
        slope = (outputs(X.assign(speed=X["speed"] + 1e-7)) - outputs(X)) / 1e-7
        assert np.allclose(why.slopes[:, 0], slope, atol=1e-2)


def test_a_notebook_shows_the_report_and_names_stay_text(table, X, model):
    report = model.report(X, table["wear"], name='"><script>')
    report.save("page.html")
    assert Path("page.html").read_text(encoding="utf-8") == report.html
    assert "<svg" in report.html and "<script>" not in report.html
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html


def test_dev_rows_judge_and_threads_change_nothing():
    X, y = simulated(3000)
    one, three = (RBFRegressor(n_jobs=n, effort="quick").fit(X, y, dev=simulated(77, 1)) for n in (1, 3))
    assert one.summary_["held_out"]["rows"] == 77
    assert np.array_equal(one.predict(X), three.predict(X))


def test_ctrl_c_stops_a_fit_that_leaves_other_threads_running(capsys, monkeypatch, request):
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    X, estimator = (
        np.random.default_rng(0).uniform(size=(200_000, 20)),
        RBFRegressor(effort="thorough", verbose=True),
    )
    fit, was_cancelled = rbfnet._native.Fit, threading.Event()

    def watched_fit(*arguments):
        try:
            return fit(*arguments)
        except KeyboardInterrupt:
            was_cancelled.set()
            raise

    def interrupt_once_it_shows_progress():
        while "fitting" not in capsys.readouterr().err:
            time.sleep(0.05)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(rbfnet._native, "Fit", watched_fit)
    threading.Thread(target=interrupt_once_it_shows_progress, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, np.sin(9 * X).prod(axis=1))
    assert vars(estimator) == estimator.get_params()
    assert was_cancelled.wait(60), "the work went on in the background"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_forked_process_can_fit():
    program = """
import multiprocessing, numpy, rbfnet
X = numpy.random.default_rng(0).uniform(size=(100, 2))
def fit():
    rbfnet.RBFRegressor().fit(X, X[:, 0] ** 2)
fit()
child = multiprocessing.get_context("fork").Process(target=fit, daemon=True)
child.start()
child.join(60)
assert child.exitcode == 0
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_direction_that_is_asked_for_is_proven():
    X, y = simulated(200)
    proof = RBFRegressor(falls=[1]).fit(X, -y).bounds(monotone=1)
    assert proof["outputs"][0]["monotone"]["verdict"] == "falls"

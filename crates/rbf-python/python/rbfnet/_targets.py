"""What differs between quantities and classes."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from . import _columns, _dask, _jobs, _native
from ._columns import Floats, Part
from ._training import Trainable


class Regressor(RegressorMixin, Trainable):  # type: ignore[misc]
    """A model of one or more quantities."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = not self._grows
        return tags

    def predict(self, X: Any) -> Floats:
        """The output for each row of X, in the shape that y had. For X on Dask, it is on Dask too."""
        if self._takes_matrix and (outputs := self._model.predict_few(X, self._is_flat)) is not None:
            return outputs
        if _dask.is_lazy(X):
            check_is_fitted(self)
            names = None if self._is_flat else self._model.targets()
            return _dask.lazily(self, "predict", X, names, np.float64)  # type: ignore[no-any-return]
        return self._outputs(X)

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The low and the high ends of intervals that hold the share `level` of new measurements."""
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9, but is {level}")
        parts = self._parts(X)
        ends = np.stack(self._model.predict_with(_jobs.job(self.n_jobs), parts, level, False), axis=1)
        return self._by_class(ends[:, 0::2]), self._by_class(ends[:, 1::2])

    def _learn_targets(self, y: Any) -> None:
        # A grown network has one target, and for that scikit-learn expects a vector.
        self._is_flat = np.asarray(column_or_1d(y, warn=True) if self._grows else y).ndim == 1

    def _recall_targets(self, model: _native.Model) -> None:
        self._is_flat = len(model.targets()) == 1

    def _target_parts(self, y: Any, names: list[str]) -> list[Part]:
        if sorted(_columns.names_of(y) or []) == sorted(names):
            y = y[names]
        try:
            values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        except ValueError as error:
            if "convert string" not in str(error):
                raise
            raise ValueError(f"y: {error}; for classes, use RBFClassifier") from None
        return [(names, _columns.as_floats(values).reshape(len(values), -1))]


class Classifier(ClassifierMixin, Trainable):  # type: ignore[misc]
    """A model of classes. `_class_names` has the library's name for each of `classes_`."""

    _classifies = True
    classes_: NDArray[Any]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_` for each row of X. For X on Dask, it is on Dask too."""
        if self._takes_matrix and (outputs := self._model.predict_few(X, False)) is not None:
            return self._by_class(outputs)
        if _dask.is_lazy(X):
            check_is_fitted(self)
            return _dask.lazily(self, "predict_proba", X, list(self.classes_), np.float64)  # type: ignore[no-any-return]
        return self._outputs(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row of X. For X on Dask, it is on Dask too."""
        if _dask.is_lazy(X):
            check_is_fitted(self)
            return _dask.lazily(self, "predict", X, None, self.classes_.dtype)  # type: ignore[no-any-return]
        probabilities = self.predict_proba(X)
        if math.isnan(probabilities.sum()):
            row = np.isnan(probabilities).any(axis=1).argmax()
            raise ValueError(f"row {row} of X has no class: it has NaN in a column that had none in the fit")
        likeliest: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        return likeliest

    def _learn_targets(self, y: Any) -> None:
        y = _classes_of(y, warn=True)
        check_classification_targets(y)
        self.classes_, self._class_names, labels = np.unique(y), [], set()
        for at, name in enumerate(map(str, self.classes_)):
            # A file's classes ignore their case, and `NA` is none, but here each value is a class.
            if math.isnan(_native.label_of(name)) or _native.label_of(name) in labels:
                name = f"{name} (class {at})"
            labels.add(_native.label_of(name))
            self._class_names.append(name)

    def _recall_targets(self, model: _native.Model) -> None:
        self._class_names = model.classes() or []
        try:
            values = [json.loads(name.lower()) for name in self._class_names]
            are_plain = all(isinstance(value, int | float) for value in values)
        except ValueError:
            are_plain = False
        classes = np.array(values if are_plain else self._class_names)
        order = classes.argsort()
        self.classes_, self._class_names = classes[order], [self._class_names[at] for at in order]

    def _adopt(self, model: _native.Model, names: list[str], labels: list[Any]) -> None:
        super()._adopt(model, names, labels)
        own = {_native.label_of(name): at for at, name in enumerate(model.classes() or [])}
        self._order = np.array([own.get(_native.label_of(name), -1) for name in self._class_names])

    def _by_class(self, outputs: Floats) -> Floats:
        ordered: Floats = outputs.take(self._order, axis=-1)
        # The sample of a long table may lack a rare class.
        if len(self._order) > outputs.shape[-1]:
            ordered[..., self._order < 0] = 0.0
        return ordered

    def _target_parts(self, y: Any, names: list[str]) -> list[Part]:
        places, classes = _columns.factorized(_classes_of(y, warn=False))
        known = dict(zip(self.classes_.tolist(), self._class_names, strict=True))
        return [(names[0], places, [known.get(own, f"{own} (unknown)") for own in classes])]


def _classes_of(y: Any, warn: bool) -> NDArray[Any]:
    # scikit-learn would turn pandas' nullable booleans and integers into floats.
    y = y.to_numpy() if _columns.is_series(y) else y
    classes: NDArray[Any] = check_array(
        column_or_1d(y, warn=warn), ensure_2d=False, dtype=None, input_name="y"
    )
    return classes

"""From an estimator's parameters and the arguments of `fit` to a call of the library."""

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import check_array, check_random_state, column_or_1d

from . import _columns, _dask, _jobs, _native
from ._columns import Part
from ._fitted import Fitted, as_json, listed
from ._results import Findings

if TYPE_CHECKING:
    from typing_extensions import Self

# Where each parameter goes in `rbf::Options`, unless it is a field of that itself.
SECTIONS = {
    "/search": ["effort", "max_parameters", "max_flash", "precision", "goal_rmse"],
    "/families/0": ["centers", "shape", "normalize", "dim"],
    "/growth": ["nbest_neurons", "max_neuron_models", "max_layer_count", "selection", "finetune"],
}
COLUMN_LISTS = ["inputs", "categorical", "rises", "falls"]


class Rows(NamedTuple):
    """The arguments of `fit` that have a value for each row."""

    X: Any
    y: Any
    sample_weight: Any
    groups: Any


class Roles(NamedTuple):
    """The names under which the library sees those arguments."""

    columns: list[str]
    levels: list[str]
    targets: list[str]
    weight: str
    group: str
    # The place of each column of X that the library gets.
    passed: dict[str, int]


class Trainable(Fitted):
    """`fit`, for all three estimators."""

    _grows: ClassVar[bool] = False
    _classifies: ClassVar[bool] = False
    random_state: int | np.random.RandomState | None
    inputs: Sequence[str | int] | None
    categorical: Sequence[str | int] | None
    overrides: Sequence[str] | None
    rows_in_memory: int | None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        dev: tuple[Any, Any] | None = None,
    ) -> "Self":
        """Fit a model. What it leaves out, it names in a `FitWarning`.

        Parameters
        ----------
        X : array, or pandas, Polars or Dask frame, of shape (rows, columns)
            Raw columns, with no scaling or encoding. Text is a category, and NaN or None a gap.
        y : array, series or frame
            The target or targets. None may be missing.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            Numbers or text that are equal for rows which belong together. Each group is held out whole.
        dev : (X, y), optional
            Rows that stop training and choose among models, and are never fitted.

        Returns
        -------
        self
        """
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        before, rows = vars(self).copy(), Rows(X, y, sample_weight, groups)
        try:
            self._fit(rows, dev)
        except BaseException:
            # Ctrl-C must not leave the last model with this fit's classes.
            self.__dict__ = before
            raise
        return self

    def _fit(self, rows: Rows, dev: tuple[Any, Any] | None) -> None:
        parted = _dask.Parted(rows) if _dask.is_lazy(rows.X) else None
        rows = Rows(*parted.empty()) if parted else rows._replace(X=_columns.as_table(rows.X, fewest_rows=2))
        roles = self._roles(rows)
        options = self._options(rows, roles)
        if parted:
            extras = sum(own is not None for own in (rows.sample_weight, rows.groups))
            rows = Rows(*parted.sample(self.rows_in_memory, len(roles.passed) + len(roles.targets) + extras))
        self._learn_targets(rows.y)
        parts = self._training_parts(rows, roles)
        dev_parts = dev and self._training_parts(self._dev_rows(dev, roles), roles)
        length = parted.length if parted else None
        fit = _jobs.watched(
            lambda job: _native.Fit(job, options, self._grows, parts, dev_parts, length),
            self.n_jobs,
            self.verbose,
        )
        labels = list(rows.X.columns) if _columns.is_frame(rows.X) else []
        self._adopt(fit.model(), roles.columns, labels)
        if parted and (second_pass := fit.second_pass()):
            fit.finish(parted.sums(_sum_part, (self, roles.weight, second_pass)))
            self._adopt(fit.model(), roles.columns, labels)
        self.summary_ = Findings(*fit.summary())
        shares = self.summary_["importance"]
        self.feature_importances_ = np.array([shares.get(name) or 0.0 for name in roles.columns])
        _jobs.warn(self.summary_["notes"])
        if suspects := [line - 1 for line in self.summary_["suspect_lines"]]:
            shown = ", ".join(map(str, suspects[:12])) + (", ..." if len(suspects) > 12 else "")
            cure = "pass keep_outliers=True to fit them"
            _jobs.warn(
                [f"X: left out {len(suspects)} row(s) that look like glitches, at position {shown}; {cure}"]
            )

    def _learn_targets(self, y: Any) -> None:
        raise NotImplementedError

    def _roles(self, rows: Rows) -> Roles:
        names = _columns.names_of(rows.X) or [f"x{at}" for at in range(rows.X.shape[1])]
        if len(set(names)) < len(names):
            raise ValueError("X has two columns with the same name")
        columns = dict(zip(names, _columns.columns_of(rows.X), strict=True))
        used = [self._name(own, names) for own in listed(self.inputs)] or names
        levels = [self._name(own, names) for own in listed(self.categorical)]
        levels += [name for name in names if _columns.is_category(columns[name]) and name in used]
        times = [name for name in names if _columns.is_time(columns[name])]
        for name in (name for name in times if name in used):
            remark = f'"{name}" (dates or times; turn them into numbers to use them)'
            if self.inputs is not None:
                raise ValueError(f"X: this cannot be an input: {remark}")
            _jobs.warn([f"X: left out of the inputs: {remark}"])
        passed = {name: at for at, name in enumerate(names) if name not in times}

        y = rows.y if hasattr(rows.y, "shape") else np.asarray(rows.y)
        count = y.shape[1] if len(y.shape) > 1 and not self._classifies else 1
        own = getattr(y, "name", None)
        numbered = [f"y{k}" for k in range(count)] if count > 1 else ["y"]
        given = _columns.names_of(y) or ([own] if isinstance(own, str) and own else numbered)
        for shared in set(given if _columns.is_frame(y) else [own]) & set(used):
            _jobs.warn([f'X has a column "{shared}" like y; if it is the target, drop it from X'])
        taken = list(names)
        for name in [*given[:count], "sample_weight", "groups"]:
            taken.append(_columns.free_name(name, taken))
        *targets, weight, group = taken[len(names) :]
        return Roles(names, list(dict.fromkeys(levels)), targets, weight, group, passed)

    def _options(self, rows: Rows, roles: Roles) -> _native.Options:
        fields = {name: value for name, value in self.get_params().items() if value is not None}
        for name in ("n_jobs", "verbose", "overrides", "random_state"):
            fields.pop(name, None)
        for name in fields.keys() & COLUMN_LISTS:
            fields[name] = [self._name(column, roles.columns) for column in listed(fields[name])]
        seed = self.random_state
        if not (seed is None or isinstance(seed, numbers.Integral)):
            seed = check_random_state(seed).randint(2**31 - 1)
        fields |= {
            "seed": seed,
            "targets": roles.targets,
            "categorical": roles.levels,
            "classify": self._classifies,
            "weight": None if rows.sample_weight is None else roles.weight,
            "group": None if rows.groups is None else roles.group,
        }
        section = {name: pointer for pointer, names in SECTIONS.items() for name in names}
        placed = {f"{section.get(name, '')}/{name}": value for name, value in fields.items()}
        if isinstance(self.overrides, dict):
            raise TypeError('overrides must be a list, such as ["train.steps=100"]')
        return _native.Options(as_json(placed), listed(self.overrides))

    def _dev_rows(self, dev: tuple[Any, Any], roles: Roles) -> Rows:
        if len(dev) != 2:
            raise ValueError("dev must be one pair, (X, y)")
        X = _columns.as_table(dev[0])
        if X.shape[1] != len(roles.columns) or _columns.names_of(X) not in (None, roles.columns):
            raise ValueError("dev must have the columns of X, in their order")
        return Rows(X, dev[1], None, None)

    def _training_parts(self, rows: Rows, roles: Roles) -> list[Part]:
        parts = _columns.parts_of(rows.X, roles.passed, roles.levels)
        parts += self._target_parts(rows.y, roles.targets)
        parts += _weight_parts(rows, roles.weight)
        if rows.groups is not None:
            groups = rows.groups if _columns.is_series(rows.groups) else column_or_1d(rows.groups)
            parts.append(_columns.column_of(roles.group, groups, keep_text=True))
        if other := {len(part[1]) for part in parts} - {len(rows.X)}:
            lengths = f"X has {len(rows.X)} rows, but y, sample_weight or groups has {min(other)}"
            raise ValueError(f"inconsistent numbers of samples: {lengths}")
        return parts


def _weight_parts(rows: Rows, name: str) -> list[Part]:
    if rows.sample_weight is None:
        return []
    weights = (
        np.full(len(rows.X), rows.sample_weight) if np.isscalar(rows.sample_weight) else rows.sample_weight
    )
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one value for each row, but has the shape {weights.shape}")
    return [(name, _columns.as_floats(weights))]


def _sum_part(shared: tuple[Trainable, str, bytes], *arguments: Any) -> bytes:
    """The sums of the second pass over one partition. It runs on a worker."""
    (estimator, weight, second_pass), rows = shared, Rows(*arguments)
    parts = estimator._parts(rows.X) + estimator._target_parts(rows.y, estimator._model.targets())
    job = _jobs.job(estimator.n_jobs)
    return _native.sum_part(job, second_pass, parts + _weight_parts(rows, weight))

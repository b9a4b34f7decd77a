"""What every fitted estimator can do."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _columns, _jobs, _native
from ._columns import Floats, Part
from ._results import Explanation, Findings, Report

T = TypeVar("T")
Precision: TypeAlias = Literal["f64", "f32", "fixed"]
Layout: TypeAlias = Literal["unrolled", "tables"]


def as_json(fields: Mapping[str, object]) -> str:
    """Those that are set. NumPy's numbers, as a grid search passes them, count as Python's."""
    given = {key: value for key, value in fields.items() if value is not None}
    return json.dumps(given, default=lambda value: np.asarray(value).tolist(), allow_nan=False)


def listed(items: str | int | Sequence[Any] | None) -> list[Any]:
    return [] if items is None else [items] if isinstance(items, str | int | np.integer) else list(items)


def _labels_of(texts: Sequence[str]) -> Floats:
    return np.array([_native.label_of(text) for text in texts])


class Fitted(BaseEstimator):  # type: ignore[misc]
    """The methods of a finished model. `_model` is that model, and `_names` has a name for each column of X."""

    n_jobs: int | None
    verbose: bool
    n_features_in_: int
    _model: _native.Model
    _names: list[str]
    # The names of a frame's columns as they were given, which may be numbers.
    _labels: list[Any]
    # For each category, the numbers by which the library knows its levels.
    _levels: dict[str, Floats]
    _is_flat: bool
    _takes_matrix: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _adopt(self, model: _native.Model, names: list[str], labels: list[Any]) -> None:
        self._labels = labels
        self._model, self._names, self.n_features_in_ = model, names, len(names)
        inputs = model.inputs()
        self._takes_matrix = inputs == [(name, None) for name in names]
        self.inputs_ = [name for name, _ in inputs]
        self._levels = {name: _labels_of(levels) for name, levels in inputs if levels is not None}
        self.feature_names_in_ = np.array(names, dtype=object)
        if labels != names:
            del self.feature_names_in_

    def _parts(self, X: Any) -> list[Part]:
        """The columns of X that the model has: by name if both have names, else by place."""
        check_is_fitted(self)
        table = _columns.as_table(X)
        names = _columns.names_of(table) if hasattr(self, "feature_names_in_") else None
        if names is None and _columns.is_frame(table):
            given = list(table.columns)
            if given != self._labels and Counter(given) == Counter(self._labels):
                table = table[self._labels]
        if names is None and table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input."
            )
        places = {name: at for at, name in enumerate(names or self._names)}
        if names and len(places) < len(names):
            raise ValueError("X has two columns with the same name")
        # If a name is lacking, the library may find it in another spelling, or else says so.
        if all(name in places for name in self.inputs_):
            places = {name: places[name] for name in self.inputs_}
        levels = {name.casefold() for name in self._levels}
        return _columns.parts_of(table, places, [name for name in places if name.casefold() in levels])

    def _target_parts(self, y: Any, names: list[str]) -> list[Part]:
        raise NotImplementedError

    def _by_class(self, outputs: Floats) -> Floats:
        """The model's outputs, which are the last axis, in the order that callers get them."""
        return outputs[..., 0] if self._is_flat else outputs

    def _outputs(self, X: Any) -> Floats:
        parts = self._parts(X)
        outputs = self._model.predict(_jobs.job(self.n_jobs), parts)
        if np.isnan(outputs.sum()):
            needed, columns = self._model.needed(), _columns.named_columns(parts)
            gaps = [own[0] for own in columns if (np.isnan(own[1]) if len(own) == 2 else own[1] < 0).any()]
            where = ", ".join(f'"{name}"' for name in gaps if name in needed) or "an input"
            count = f"{np.isnan(outputs[:, 0]).sum()} of {len(outputs)} rows"
            _jobs.warn([f"{count} are NaN, as they lack {where}, which was never missing in the fit"])
        if self._levels:
            _jobs.warn(self._unseen_levels(parts))
        return self._by_class(outputs)

    def _unseen_levels(self, parts: list[Part]) -> Iterator[str]:
        for column in _columns.named_columns(parts):
            if (known := self._levels.get(column[0])) is not None:
                texts = column[2] if len(column) == 3 else list(map(str, np.unique(column[1])))
                labels = _labels_of(texts)
                if len(unseen := np.flatnonzero(~np.isin(labels, known) & ~np.isnan(labels))):
                    first = f'such as "{texts[unseen[0]]}"'
                    yield f'"{column[0]}" has {len(unseen)} level(s) that the fit never saw, {first}'

    def _watched(self, work: Callable[[_native.Job], T]) -> T:
        check_is_fitted(self)
        return _jobs.watched(work, self.n_jobs, self.verbose)

    def _name(self, column: str | int, names: Sequence[str] | None = None) -> str:
        names = self._names if names is None else names
        if not isinstance(column, str) and not -len(names) <= column < len(names):
            raise ValueError(f"there is no column {column}; X has {len(names)}")
        return column if isinstance(column, str) else names[column]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `load` and the `rbf` command read: `*.json`, or binary `*.rbf`."""
        check_is_fitted(self)
        self._model.save(path)

    def show(self) -> Findings:
        """Every centre, width and weight, in the data's own units."""
        check_is_fitted(self)
        return Findings(*self._model.show())

    def coverage(self, X: Any) -> Floats:
        """How far each row of X lies from the fitted data. Above 1 is outside."""
        parts = self._parts(X)
        return self._model.predict_with(_jobs.job(self.n_jobs), parts, None, True)[0]

    def explain(self, X: Any) -> Explanation:
        """What each column contributes to the output of each row of X, and the slope along it."""
        parts, count = self._parts(X), len(self.inputs_)
        flat = self._watched(lambda job: self._model.explain(job, parts))
        width = len(self._model.classes() or self._model.targets())
        own = self._by_class(flat.reshape(-1, width, flat.shape[1]).transpose(0, 2, 1))
        # A column that was left out contributes nothing.
        both = np.zeros((2, len(own), self.n_features_in_, *own.shape[2:]))
        places = [self._names.index(name) for name in self.inputs_]
        both[0][:, places], both[1][:, places] = own[:, 2 : 2 + count], own[:, 2 + count :]
        return Explanation(list(self._names), own[:, 0], own[:, 1], both[0], both[1])

    def bounds(
        self,
        ranges: Mapping[Any, Any] | None = None,
        *,
        monotone: str | int | None = None,
        tolerance: float | None = None,
        budget: int | None = None,
        precision: Literal["f64", "f32"] = "f64",
    ) -> Findings:
        """Prove the least and the greatest that the model can return.

        Parameters
        ----------
        ranges : dict, optional
            For some columns, by name or place: `(low, high)`, or one value or level. The others
            have their fitted ranges.
        monotone : str or int, optional
            Also decide whether each output only rises or only falls along this column.
        tolerance : float, optional
            Stop once the bounds are within this share of the output's range.
        budget : int, optional
            The most boxes to enclose for each bound. By default, about ten seconds' worth in all.
        precision : {"f64", "f32"}
            With "f32", the bounds include the rounding of an export in f32.

        Returns
        -------
        Findings
            `["outputs"][k]` has `"lower"`, `"upper"` and, if asked for, `["monotone"]["verdict"]`.
        """
        check_is_fitted(self)
        named = [(self._name(column), own) for column, own in (ranges or {}).items()]
        # One number, for an input that has no levels, is a range of its own.
        numeric = set(self.inputs_) - self._levels.keys()
        named = [
            (name, (float(own),) * 2 if name in numeric and not np.ndim(own) else own) for name, own in named
        ]
        if any(np.ndim(own) > 0 and (len(own) != 2 or None in own) for _, own in named):
            raise ValueError("a range must be (low, high), with both ends")
        options = as_json(
            {
                "ranges": [(name, own) for name, own in named if np.ndim(own) > 0],
                "levels": [(name, str(own)) for name, own in named if np.ndim(own) == 0],
                "monotone": None if monotone is None else self._name(monotone),
                "tolerance": tolerance,
                "budget": budget,
                "precision": precision,
            }
        )
        return Findings(*self._watched(lambda job: self._model.prove(job, options)))

    def report(self, X: Any, y: Any, *, name: str = "model") -> Report:
        """A page on how the model, which it calls `name`, does on these rows. A notebook shows it."""
        parts = self._parts(X) + self._target_parts(y, self._model.targets())
        page, notes = self._watched(lambda job: self._model.report(job, parts, name))
        _jobs.warn(notes)
        return Report(page)

    def export(
        self,
        languages: str | Sequence[str],
        folder: str | PathLike[str] = ".",
        *,
        name: str = "model",
        precision: Precision | None = None,
        layout: Layout | None = None,
        interval: float | None = None,
        coverage: bool = False,
        testbench: bool = False,
        word_bits: int | None = None,
        lanes: int | None = None,
        byte_ports: bool = False,
        port_format: str | None = None,
        package: str | None = None,
    ) -> list[Path]:
        """Write the model as source code that takes the raw columns in `inputs_`, and return the files.

        There a gap is NaN, and a level is its place in `show()["levels"]`, which has a named constant.

        Parameters
        ----------
        languages : str or list of str
            "c", "cpp", "rust", "java", "python", "matlab", "vhdl", "verilog", "systemverilog",
            "st", or "all" of those; "onnx", "fmu".
        folder : path
            It is made if need be. Only earlier exports are replaced.
        name : str
            Of the entry point and the files.
        precision : {"f64", "f32", "fixed"}, optional
        layout : {"unrolled", "tables"}, optional
            With neither given, each is as the model was fitted for, where the language has it.
        interval : float, optional
            Add the ends of the intervals that hold this share of new measurements.
        coverage : bool
            Add the coverage score as a last output.
        testbench : bool
            Add a program that checks the source against the model.
        word_bits, lanes : int, optional
            In fixed point: the word length, and the terms that an FPGA core works out in a clock.
        byte_ports : bool
            In fixed point: a core takes and gives rows a byte at a time.
        port_format : str, optional
            The ports of the HDLs in f64, such as "Q24.16".
        package : str, optional
            Of the Java class.
        """
        source = as_json(
            {
                "languages": listed(languages),
                "name": name,
                "precision": precision,
                "layout": layout,
                "interval": interval,
                "coverage": coverage,
                "testbench": testbench,
                "word_bits": word_bits,
                "lanes": lanes,
                "byte_ports": byte_ports,
                "port_format": port_format,
                "package": package,
            }
        )
        paths, warnings = self._watched(lambda job: self._model.export(job, source, folder))
        _jobs.warn(warnings)
        return paths

    def verify(
        self, languages: str | Sequence[str] = "all", *, timeout: float = 600, **options: Any
    ) -> list[dict[str, Any]]:
        """Build and run exports with the installed tools, and compare them with the model.

        Parameters
        ----------
        languages, **options
            As in `export`.
        timeout : float
            The seconds that each language may take.

        Returns
        -------
        list of dict
            For each language, its `"lang"`, `"max_error"` and `"status"`: "pass", or "skipped",
            with a warning, if its tool is missing.

        Raises
        ------
        RuntimeError
            If an export does not build, or does not agree.
        """
        source = as_json({"languages": listed(languages), **options})
        text = self._watched(lambda job: self._model.verify(job, source, timeout))
        verdicts: list[dict[str, Any]] = json.loads(text)

        def having(status: str) -> list[str]:
            return [f"{own['lang']}: {own['reason']}" for own in verdicts if own["status"] == status]

        _jobs.warn(f"skipped {line}" for line in having("skipped"))
        if failures := having("fail"):
            raise RuntimeError("\n".join(["an export failed", *failures]))
        return verdicts

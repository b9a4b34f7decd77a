"""NumPy, pandas and Polars data as named columns of numbers or of coded text."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._native import numbers_of

Floats: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]
Column: TypeAlias = tuple[str, Floats] | tuple[str, Places, list[str]]
Part: TypeAlias = Column | tuple[list[str], Floats]


def is_a(data: object, module: str, kind: str) -> bool:
    """Like `isinstance`, but it imports nothing: data cannot come from a library that is not loaded."""
    return isinstance(data, getattr(sys.modules.get(module), kind, ()))


def is_frame(data: object) -> bool:
    return is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame")


def is_series(data: object) -> bool:
    return is_a(data, "pandas", "Series") or is_a(data, "polars", "Series")


def as_table(X: Any, fewest_rows: int = 1) -> Any:
    """A frame as it is, and all else as a 2-D array."""
    if is_frame(X):
        return X
    if hasattr(X, "compute") or hasattr(X, "collect"):
        # As an array it would lose its names, and might not fit in memory.
        raise TypeError("X is lazy: compute or collect it first. fit, predict and predict_proba take Dask")
    if type(X) is dict or isinstance(X, list) and X and isinstance(X[0], dict):
        raise TypeError("X must be a frame or an array; for one row, pass pandas.DataFrame([row])")
    if isinstance(X, list | tuple):
        # NumPy would turn the numbers and gaps of rows that also hold text into text.
        plain = np.asarray(X)
        X = np.asarray(X, dtype=object) if plain.dtype.kind in "US" else plain
    return check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest_rows, input_name="X")


def names_of(table: Any) -> list[str] | None:
    """The names of a frame's columns, if all are text."""
    names: list[Any] = list(table.columns) if is_frame(table) else [None]
    return names if all(isinstance(name, str) for name in names) else None


def columns_of(table: Any, places: Iterable[int] | None = None) -> list[Any]:
    """The columns at these places, or all."""
    places = range(table.shape[1]) if places is None else places
    if is_a(table, "pandas", "DataFrame"):
        columns = [column for _, column in table.items()]
        return [columns[at] for at in places]
    return [table.to_series(at) if is_frame(table) else table[:, at] for at in places]


def is_category(column: Any) -> bool:
    """Whether its type says that it holds levels."""
    return str(column.dtype).startswith(("category", "Categorical", "Enum"))


def is_time(column: Any) -> bool:
    kinds = ("date", "time", "period", "duration")
    return str(column.dtype).lower().startswith(kinds)


def parts_of(table: Any, wanted: dict[str, int], levels: Collection[str]) -> list[Part]:
    """The `wanted` columns, by name and place. Those named in `levels` keep their text."""
    is_whole = list(wanted.values()) == list(range(table.shape[1]))
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and is_whole and not levels:
        order: Literal["C", "F"] = "F" if table.flags.f_contiguous else "C"
        return [(list(wanted), np.require(table, np.float64, [order, "A"]))]
    columns = columns_of(table, wanted.values())
    return [column_of(name, own, name in levels) for name, own in zip(wanted, columns, strict=True)]


def column_of(name: str, cells: Any, keep_text: bool = False) -> Column:
    """Numbers if every cell is a number or missing, as in a file; else text."""
    # As a level, True is a word in every type, and 0.1 is the same in float32.
    kind = str(cells.dtype).lower() if keep_text else ""
    if not kind.startswith("bool") and (numbers := _numbers(cells)) is not None:
        if kind == "float32":
            codes, places = np.unique(numbers.astype(np.float32), return_inverse=True)
            numbers = codes.astype(str).astype(np.float64)[places]
        return name, numbers
    places, levels = factorized(cells)
    texts = [str(level) for level in levels]
    if not keep_text and (values := numbers_of(texts)) is not None:
        return name, np.array([*values, np.nan])[places]
    return name, places, texts


def as_floats(values: Any) -> Floats:
    """Contiguous and aligned, as the library reads them. Such an array is not copied."""
    return np.require(values, np.float64, ["C", "A"])


def _numbers(cells: Any) -> Floats | None:
    if is_a(cells, "polars", "Series"):
        polars = sys.modules["polars"]
        if not (cells.dtype.is_numeric() or cells.dtype in (polars.Boolean, polars.Null)):
            return None
        cells = cells.cast(polars.Float64).to_numpy()
    elif cells.dtype.kind not in "biuf":
        return None
    elif is_series(cells):
        is_plain = isinstance(cells.dtype, np.dtype)
        cells = cells.to_numpy() if is_plain else cells.to_numpy(np.float64, na_value=np.nan)
    return as_floats(cells)


def factorized(cells: Any) -> tuple[Places, Sequence[Any]]:
    """The place of each cell among the different values, or -1 if it is missing; and those values."""
    if is_a(cells, "polars", "Series"):
        levels = cells.drop_nulls().unique(maintain_order=True)
        places = cells.replace_strict(levels, range(len(levels)), default=-1)
        return np.require(places.to_numpy(), np.intp, ["C", "A"]), levels.to_list()
    found: dict[Any, int] = {}
    try:
        if pandas := sys.modules.get("pandas"):
            places, levels = pandas.factorize(cells)
            return places, levels.tolist()
        # Only NaN differs from itself.
        numbered = [-1 if x is None or x != x else found.setdefault(x, len(found)) for x in cells.tolist()]  # noqa: PLR0124
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number: {error}") from None
    return np.array(numbered, np.intp), list(found)


def named_columns(parts: Iterable[Part]) -> Iterator[Column]:
    """Each column by itself."""
    for part in parts:
        if isinstance(part[0], str):
            yield part
        else:
            yield from zip(part[0], np.asarray(part[1], np.float64).T, strict=True)


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, with as many underscores as make it none of those."""
    while name in taken:
        name += "_"
    return name

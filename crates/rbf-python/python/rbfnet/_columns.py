"""NumPy, pandas and Polars data as named columns of numbers or of coded text."""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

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
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and is_whole:
        order: Literal["C", "F"] = "F" if table.flags.f_contiguous else "C"
        return [(list(wanted), np.require(table, np.float64, [order, "A"]))]
    columns = columns_of(table, wanted.values())
    return [column_of(name, own, name in levels) for name, own in zip(wanted, columns, strict=True)]


def column_of(name: str, cells: Any, keep_text: bool = False) -> Column:
    """Numbers if every cell is a number or missing, as in a file; else text."""
    if (numbers := _numbers(cells)) is not None:
        return name, numbers
    places, levels = factorized(cells)
    if not keep_text:
        try:
            values = [np.nan if isinstance(x, str) and not x.strip() else float(x) for x in levels]
            return name, np.array([*values, np.nan])[places]
        except ValueError:
            pass
    return name, places, [str(level) for level in levels]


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
    if pandas := sys.modules.get("pandas"):
        try:
            places, levels = pandas.factorize(cells)
            return places, levels.tolist()
        except TypeError as error:
            raise TypeError(f"each argument must be a string or a number: {error}") from None
    found: dict[Any, int] = {}
    # Only NaN differs from itself.
    numbered = (-1 if x is None or x != x else found.setdefault(x, len(found)) for x in cells.tolist())  # noqa: PLR0124
    return np.fromiter(numbered, np.intp, len(cells)), list(found)


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, with as many underscores as make it none of those."""
    while name in taken:
        name += "_"
    return name

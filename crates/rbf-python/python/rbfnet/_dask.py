"""Tables that lie in Dask's partitions. Dask schedules the work, and repeats what a lost worker held."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from . import _columns, _native

# So many sums merge in one task. The tree is fixed, so the bits do not depend on the workers.
FAN_IN = 8


def is_lazy(data: object) -> bool:
    return _is_array(data) or _columns.is_a(data, "dask.dataframe", "DataFrame")


def _is_array(data: object) -> bool:
    return _columns.is_a(data, "dask.array", "Array")


def _partitions(data: Any, like: Any) -> list[Any]:
    """Whole rows, parted as those of `like` are where their lengths are known."""
    if not hasattr(data, "to_delayed"):
        raise TypeError("where X is on Dask, y, sample_weight and groups must be so too")
    if not _is_array(data):
        return list(data.to_delayed())
    chunks: dict[int, Any] = dict.fromkeys(range(1, data.ndim), -1)
    if _is_array(like) and data.shape[0] == like.shape[0]:
        chunks[0] = like.chunks[0]
    return list((data.rechunk(chunks) if chunks else data).to_delayed().ravel())


class Parted:
    """The arguments of `fit`, partition by partition. Those that were not given are None."""

    def __init__(self, arguments: Sequence[Any]) -> None:
        self._arguments, self._lengths = arguments, list[int]()
        parted = [None if data is None else _partitions(data, arguments[0]) for data in arguments]
        counts = {len(parts) for parts in parted if parts is not None}
        if len(counts) > 1:
            raise ValueError(f"X and y must be partitioned alike, but have {sorted(counts)} partitions")
        self._parts = [[parts and parts[at] for parts in parted] for at in range(counts.pop())]

    @property
    def length(self) -> int:
        """The number of rows, once the sample is drawn."""
        return sum(self._lengths)

    def empty(self) -> list[Any]:
        """The arguments with their columns and types, but no rows."""
        return [
            np.empty((0, *data.shape[1:]), data.dtype) if _is_array(data) else getattr(data, "_meta", None)
            for data in self._arguments
        ]

    def sample(self, rows_in_memory: int | None, columns: int) -> list[Any]:
        """The rows that one machine would draw from the whole table, which has so many columns."""
        from dask.base import compute
        from dask.delayed import delayed

        self._lengths = list(compute(*(delayed(_length)(*part) for part in self._parts)))
        ends = accumulate(self._lengths)
        tasks = [
            delayed(_drawn)((rows_in_memory, (self.length, columns), end - length, end), *part)
            for part, length, end in zip(self._parts, self._lengths, ends, strict=True)
        ]
        return [_joined(pieces) for pieces in zip(*compute(*tasks), strict=True)]

    def sums(self, of_part: Callable[..., bytes], shared: object) -> bytes:
        """The merged results of `of_part(shared, *arguments)`."""
        from dask.delayed import delayed

        shared = delayed(shared, traverse=False)
        parts = (part for part, length in zip(self._parts, self._lengths, strict=True) if length)
        sums = [delayed(of_part)(shared, *part) for part in parts]
        while len(sums) > 1:
            sums = [delayed(_merged)(*sums[at : at + FAN_IN]) for at in range(0, len(sums), FAN_IN)]
        merged: bytes = sums[0].compute()
        return merged


def _length(*arguments: Any) -> int:
    lengths = {len(data) for data in arguments if data is not None}
    if len(lengths) > 1:
        raise ValueError(f"X and y must be partitioned alike, but a partition has {sorted(lengths)} rows")
    return lengths.pop()


def _drawn(draw: tuple[int | None, tuple[int, int], int, int], *arguments: Any) -> list[Any]:
    places = _native.draw(*draw)
    return [None if data is None else data.take(places, axis=0) for data in arguments]


def _joined(pieces: Sequence[Any]) -> Any:
    if pieces[0] is None or isinstance(pieces[0], np.ndarray):
        return None if pieces[0] is None else np.concatenate(pieces)
    import pandas

    return pandas.concat(pieces, ignore_index=True)


def _merged(*sums: bytes) -> bytes:
    return _native.merge_sums(list(sums))


def lazily(estimator: Any, method: str, X: Any, names: Sequence[Any] | None, dtype: Any) -> Any:
    """A method's result for each partition: one value a row, or one for each of the `names`."""
    from dask.delayed import delayed

    blank = np.empty((0,) if names is None else (0, len(names)), dtype)
    shared = delayed((estimator, method, blank, names), traverse=False)
    if not _is_array(X):
        return X.map_partitions(_applied, shared, meta=_labelled(blank, X._meta.index, names))
    X = X.rechunk({1: -1})
    if names is None:
        return X.map_blocks(_applied, shared, drop_axis=1, meta=blank)
    return X.map_blocks(_applied, shared, chunks=(X.chunks[0], (len(names),)), meta=blank)


def _applied(X: Any, shared: tuple[Any, str, Any, Sequence[Any] | None]) -> Any:
    estimator, method, blank, names = shared
    values = getattr(estimator, method)(X) if len(X) else blank
    return values if isinstance(X, np.ndarray) else _labelled(values, X.index, names)


def _labelled(values: Any, index: Any, names: Any) -> Any:
    import pandas

    return pandas.Series(values, index) if names is None else pandas.DataFrame(values, index, names)

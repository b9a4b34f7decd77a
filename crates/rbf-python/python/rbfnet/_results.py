"""What the estimators' methods return."""

import html
import json
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Findings(dict[str, Any]):
    """What a command of `rbf` gives with `--json`. It prints as that command's text."""

    def __init__(self, text: str, as_json: str) -> None:
        super().__init__(json.loads(as_json))
        self._text = text

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Explanation:
    """Why a model gave its outputs. With several targets, or classes, each array has them as a last axis.

    Attributes
    ----------
    names : list of str
        The columns of X.
    outputs : ndarray of shape (rows,)
        The predictions, or the probabilities.
    baseline : ndarray of shape (rows,)
        The output at a typical row.
    contributions : ndarray of shape (rows, columns)
        What each column contributes. With the baseline, they add up to the output.
    slopes : ndarray of shape (rows, columns)
        The exact slope along each column, in the data's units. It is 0 along a category.
    """

    names: list[str]
    outputs: NDArray[np.float64]
    baseline: NDArray[np.float64]
    contributions: NDArray[np.float64]
    slopes: NDArray[np.float64]


@dataclass(frozen=True)
class Report:
    """One self-contained page, whose text is `html`. A notebook shows it."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles cannot reach the notebook.
        style = "width:100%;height:80vh;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

"""Small Gaussian radial-basis-function models, as scikit-learn estimators that export source code.

>>> from rbfnet import RBFRegressor
>>> model = RBFRegressor().fit(X, y)  # doctest: +SKIP
>>> model.export("c", "firmware")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__
from ._native import FitWarning

if TYPE_CHECKING:
    from ._estimators import GMDHRegressor, RBFClassifier, RBFRegressor, load
    from ._results import Explanation, Findings, Report

__all__ = [
    "Explanation",
    "Findings",
    "FitWarning",
    "GMDHRegressor",
    "RBFClassifier",
    "RBFRegressor",
    "Report",
    "__version__",
    "load",
]


def __getattr__(name: str) -> object:
    # scikit-learn takes a second to import, which the `rbf` command must not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    is_result = name in ("Explanation", "Findings", "Report")
    return getattr(import_module("._results" if is_result else "._estimators", __name__), name)


def __dir__() -> list[str]:
    return __all__

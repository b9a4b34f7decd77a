"""The three estimators, and reading one from a model file."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _native
from ._fitted import Precision
from ._targets import Classifier, Regressor

Columns: TypeAlias = Sequence[str | int] | None
Effort: TypeAlias = Literal["quick", "normal", "thorough"]
RowOrder: TypeAlias = Literal["auto", "time", "none"]
Selection: TypeAlias = Literal["plain", "omp", "omp_mixed"]
Shape: TypeAlias = Literal["round", "axes", "rotated"]

# Parts of docstrings that several estimators have.
SEARCH = """
    effort : {"quick", "normal", "thorough"}
        How much time the search takes.
    max_parameters : int, optional
        The most numbers that the model may hold.
    max_flash : int, optional
        The most bytes that its C may take on a Cortex-M4.
    precision : {"f64", "f32", "fixed"}, optional
        The arithmetic that it must stay accurate in. By default f32 with `max_flash`, else f64.
    centers : int, optional
    shape : {"round", "axes", "rotated"}, optional
    normalize : bool, optional
        The number of bumps, their form, and whether they are divided by their sum. Each is
        searched for unless it is given.
"""
COMMON = """
    inputs : list of str or int, optional
        The columns to use. By default all, but for IDs, free text, dates and row counters.
    categorical : list of str or int, optional
        Columns whose numbers are codes. Text and a category's type say so anyway.
    row_order : {"auto", "time", "none"}
        Whether the rows are a log, which is held out in whole stretches.
    keep_outliers : bool
        Also fit the rows that look like glitches.
    dev_fraction : float, optional
        The share of the rows that only judge; 0 fits on every row. By default, as the table calls for.
    rows_in_memory : int, optional
        Of a longer table the search sees a sample, and the weights then see every row. By
        default 16 million cells' worth, up to 2 million.
    overrides : list of str, optional
        Any other key, as `rbf fit --set` takes it, such as "train.steps=100".
    random_state : int or RandomState, optional
        It reaches only k-means++ and the draw of a layer's candidates. With None, a fixed seed.
    n_jobs : int, optional
        Threads, which do not change the result. By default `OMP_NUM_THREADS`, or one for each core.
    verbose : bool
        Show the progress of long work on standard error.

    Attributes
    ----------
    summary_ : Findings
        What the fit read, tried and chose, and its held-out error.
    feature_importances_ : ndarray of shape (columns,)
        Each column's share of the effect on the outputs.
    inputs_ : list of str
        The columns that the model and its exports take. Those of an array are x0, x1 and so on.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        If X had names. Frames are then matched by name, and arrays by place.
"""


def _documented(estimator: type[Any]) -> None:
    parts = {"search": SEARCH.strip(), "common": COMMON.strip()}
    # Python 3.13 and later take a docstring's indentation off.
    text = estimator.__doc__ or ""
    if "\n    {common}" not in text:
        parts = {key: part.replace("\n    ", "\n") for key, part in parts.items()}
    for key, part in parts.items():
        text = text.replace("{" + key + "}", part)
    estimator.__doc__ = text


class RBFRegressor(Regressor):
    """One Gaussian radial-basis-function model over all inputs, whose size and shape are searched for.

    Parameters
    ----------
    {search}
    goal_rmse : float, optional
        Stop growing once the held-out RMSE is at most this.
    rises, falls : list of str or int, optional
        Columns along which the output must never fall, or never rise. The model is proven to keep that.
    limits : (float or None, float or None), optional
        The least and the greatest that the output may be.
    {common}
    """

    def __init__(
        self,
        *,
        effort: Effort = "normal",
        max_parameters: int | None = None,
        max_flash: int | None = None,
        precision: Precision | None = None,
        centers: int | None = None,
        shape: Shape | None = None,
        normalize: bool | None = None,
        goal_rmse: float | None = None,
        rises: Columns = None,
        falls: Columns = None,
        limits: tuple[float | None, float | None] | None = None,
        inputs: Columns = None,
        categorical: Columns = None,
        row_order: RowOrder = "auto",
        keep_outliers: bool = False,
        dev_fraction: float | None = None,
        rows_in_memory: int | None = None,
        overrides: Sequence[str] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.max_parameters = max_parameters
        self.max_flash = max_flash
        self.precision = precision
        self.centers = centers
        self.shape = shape
        self.normalize = normalize
        self.goal_rmse = goal_rmse
        self.rises = rises
        self.falls = falls
        self.limits = limits
        self.inputs = inputs
        self.categorical = categorical
        self.row_order = row_order
        self.keep_outliers = keep_outliers
        self.dev_fraction = dev_fraction
        self.rows_in_memory = rows_in_memory
        self.overrides = overrides
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


class RBFClassifier(Classifier):
    """The same for classes, with a softmax over the bumps' weighted sums.

    Parameters
    ----------
    {search}
    {common}
    classes_ : ndarray
        The classes, in the order of `predict_proba`.
    """

    def __init__(
        self,
        *,
        effort: Effort = "normal",
        max_parameters: int | None = None,
        max_flash: int | None = None,
        precision: Precision | None = None,
        centers: int | None = None,
        shape: Shape | None = None,
        normalize: bool | None = None,
        inputs: Columns = None,
        categorical: Columns = None,
        row_order: RowOrder = "auto",
        keep_outliers: bool = False,
        dev_fraction: float | None = None,
        rows_in_memory: int | None = None,
        overrides: Sequence[str] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.max_parameters = max_parameters
        self.max_flash = max_flash
        self.precision = precision
        self.centers = centers
        self.shape = shape
        self.normalize = normalize
        self.inputs = inputs
        self.categorical = categorical
        self.row_order = row_order
        self.keep_outliers = keep_outliers
        self.dev_fraction = dev_fraction
        self.rows_in_memory = rows_in_memory
        self.overrides = overrides
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


class GMDHRegressor(Regressor):
    """A self-organizing network of small neurons, grown layer by layer.

    What is None has the default of `rbf grow`.

    Parameters
    ----------
    centers, dim : int, optional
        The bumps and the inputs of a neuron.
    nbest_neurons : int, optional
        The survivors of a layer.
    max_neuron_models : int, optional
        The most candidates of a layer.
    max_layer_count : int, optional
    selection : {"plain", "omp", "omp_mixed"}, optional
        How survivors are chosen.
    finetune : bool, optional
        Whether all parameters are afterwards trained at once.
    max_parameters : int, optional
        It limits the numbers that are spent on categories.
    {common}
    """

    _grows = True

    def __init__(
        self,
        *,
        centers: int | None = None,
        dim: int | None = None,
        nbest_neurons: int | None = None,
        max_neuron_models: int | None = None,
        max_layer_count: int | None = None,
        selection: Selection | None = None,
        finetune: bool | None = None,
        max_parameters: int | None = None,
        inputs: Columns = None,
        categorical: Columns = None,
        row_order: RowOrder = "auto",
        keep_outliers: bool = False,
        dev_fraction: float | None = None,
        rows_in_memory: int | None = None,
        overrides: Sequence[str] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.centers = centers
        self.dim = dim
        self.nbest_neurons = nbest_neurons
        self.max_neuron_models = max_neuron_models
        self.max_layer_count = max_layer_count
        self.selection = selection
        self.finetune = finetune
        self.max_parameters = max_parameters
        self.inputs = inputs
        self.categorical = categorical
        self.row_order = row_order
        self.keep_outliers = keep_outliers
        self.dev_fraction = dev_fraction
        self.rows_in_memory = rows_in_memory
        self.overrides = overrides
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


for _estimator in (RBFRegressor, RBFClassifier, GMDHRegressor):
    _documented(_estimator)


def load(path: str | PathLike[str]) -> RBFRegressor | RBFClassifier:
    """A fitted estimator from a file of `save` or of the `rbf` command, or from a block in YAML.

    Its parameters are the defaults, and it has no `summary_` or `feature_importances_`.
    """
    model = _native.Model.load(path)
    estimator = RBFRegressor() if model.classes() is None else RBFClassifier()
    estimator._recall_targets(model)
    names = [name for name, _ in model.inputs()]
    estimator._adopt(model, names, [] if model.is_positional() else names)
    return estimator

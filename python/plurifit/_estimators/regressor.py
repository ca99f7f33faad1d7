"""`MultiModelRegressor`."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from .. import _native, _regression
from .._options import Count, Distance, Layout, Loss, Noise, listed
from .._regression import INTERCEPT, Regression, RegressionFit
from .._results import Path, Risk
from .._rows import Assignment, Prediction
from .._tables import Block, Floats, column_block, numbers_block
from .base import Estimator, complete_table, unused

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Self


class MultiModelRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Finds how many regressions are in the data, fits each, and says which row belongs to which.

    X is an array, or a pandas or Polars frame, whose columns may also hold categories and times. NaN
    and infinity raise `ValueError`.

    Parameters
    ----------
    n_models
        A count, or the least and the most as a pair. By default it is found from the data, up to 24.
    terms
        The right side of a formula, such as "poly(x0, 2) + x1". An array's columns are x0, x1 and so on.
        With several, each model takes the one that suits it. By default every column is a term.
    fit_intercept
        Whether the models have intercepts.
    domain
        The columns that decide where a model applies, by name or position. By default the numeric inputs.
    min_share, layout, continuous, noise, shared_noise, outliers, combine, bootstrap
        As for `plurifit.fit`.
    random_state
        Seeds the search. An integer gives the same result as that `--seed` on the command line.
    n_jobs
        Threads; -1 is one for each core. The result never depends on them.

    Attributes
    ----------
    result_ : RegressionFit
        The whole result, with its noise scales, intervals, pictures and report.

    Examples
    --------
    >>> import numpy as np
    >>> from plurifit import MultiModelRegressor
    >>> X = np.arange(60).reshape(-1, 1)
    >>> y = np.where(X[:, 0] % 3 > 0, 80 - X[:, 0], 2 * X[:, 0])
    >>> MultiModelRegressor().fit(X, y).coef_.round(6).tolist()
    [[-1.0], [2.0]]
    """

    def __init__(
        self,
        n_models: Count = None,
        *,
        terms: str | Sequence[str] = ".",
        fit_intercept: bool = True,
        min_share: float = 0.0,
        layout: Layout = "auto",
        domain: str | int | Sequence[str | int] | None = None,
        continuous: bool = False,
        noise: Noise = "auto",
        shared_noise: bool = False,
        outliers: bool = True,
        combine: bool = False,
        bootstrap: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_models = n_models
        self.terms = terms
        self.fit_intercept = fit_intercept
        self.min_share = min_share
        self.layout = layout
        self.domain = domain
        self.continuous = continuous
        self.noise = noise
        self.shared_noise = shared_noise
        self.outliers = outliers
        self.combine = combine
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Finds the models.

        Only the ratios of `sample_weight` matter. Rows with equal `groups` share a model. `labels` are the
        models that are known already, with `None` or NaN for the other rows.
        """
        features = self._features(X, reset=True)
        self._name_response(y)
        target = self._target(y)
        table = self._table(features, target, sample_weight, groups, labels)
        if len(target) == 1:
            raise ValueError("one sample is too few: a regression needs more rows than coefficients")
        if sample_weight is not None and not np.any(np.asarray(sample_weight)):
            raise ValueError("every sample_weight is zero")
        ending = "" if self.fit_intercept else " - 1"
        self.result_: RegressionFit = _regression.fit(
            [self._formula(terms + ending) for terms in listed(self.terms)],
            table,
            models=self.n_models,
            min_share=self.min_share,
            layout=self.layout,
            domain=self._domain_names(),
            continuous=self.continuous,
            noise=self.noise,
            shared_noise=self.shared_noise,
            outliers=self.outliers,
            weights=None if sample_weight is None else self._role("sample_weight"),
            group=None if groups is None else self._role("group"),
            label=None if labels is None else self._role("label"),
            combine=self.combine,
            bootstrap=self.bootstrap,
            seed=self._seed(),
            threads=self._threads(),
        )
        return self

    def predict(self, X: Any) -> Floats:
        """The response of the likeliest model at each row. `predict_models` gives every model's."""
        return self.predict_models(X).fitted

    def predict_models(self, X: Any) -> Prediction:
        """Each model's response, prediction interval and probability at each row."""
        return self._result.predict(complete_table(self._features(X)))

    def assign(
        self,
        X: Any,
        y: ArrayLike,
        *,
        beta: float | None = None,
        distance: Distance = "density",
        groups: ArrayLike | None = None,
    ) -> Assignment:
        """Says which model each row belongs to: the result's `labels`, `probabilities` and `fitted`.

        `beta`, from 0 to 1, is the weight of X against y. The default is Bayes' rule. After a fit with
        groups, rows with equal `groups` are assigned together.
        """
        return self._result.assign(self._test_rows(X, y, groups), beta=beta, distance=distance)

    def risk(
        self,
        X: Any,
        y: ArrayLike,
        *,
        truth: Regression | None = None,
        labels: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        beta: float | None = None,
        distance: Distance = "density",
        loss: Loss = "squared",
    ) -> Risk:
        """Measures the loss from inexact models and misassigned rows on a test set; see `Regression.risk`."""
        return self._result.risk(
            self._test_rows(X, y, groups, labels),
            truth=truth,
            label=None if labels is None else self._role("label"),
            beta=beta,
            distance=distance,
            loss=loss,
            seed=self._seed(),
            threads=self._threads(),
        )

    def log_score(self, X: Any, y: ArrayLike) -> float:
        """The mean of log p(y | x), where higher is better.

        `score` is R squared, which cannot reward models that overlap. To search by this instead, give
        `scoring=MultiModelRegressor.log_score`.
        """
        return -self._result.log_loss(self._test_rows(X, y), threads=self._threads())

    def summary(self) -> str:
        """The text that the command line prints."""
        return self._result.summary()

    def plot(self, X: Any = None, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
        """Draws rows, by default those of the fit, with Matplotlib; see `Regression.plot`."""
        return self._result.plot(None if X is None else self._test_rows(X, y), ax=ax)

    def save(self, path: Path) -> None:
        """Writes a model file, which the command line and `plurifit.load` read."""
        self._result.save(path)

    @property
    def n_models_(self) -> int:
        """The count of models."""
        return self._result.n_models

    @property
    def coef_(self) -> Floats:
        """Shape (n_models_, len(term_names_)). By default the terms are X's columns."""
        return self._result.coefficients[:, ~self._is_intercept()]

    @property
    def coef_errors_(self) -> Floats:
        """The standard errors of `coef_`."""
        return self._result.standard_errors[:, ~self._is_intercept()]

    @property
    def intercept_(self) -> Floats:
        """Shape (n_models_,)."""
        return np.asarray(self._result.coefficients[:, self._is_intercept()].sum(axis=1))

    @property
    def term_names_(self) -> list[str]:
        """The names of the columns of `coef_`."""
        return [term for term in self._result.terms if term != INTERCEPT]

    @property
    def weights_(self) -> Floats:
        """Each model's share of the rows that are not outliers."""
        return self._result.weights

    @property
    def labels_(self) -> NDArray[np.intp]:
        """The model of each training row, from 1, or 0 for an outlier. Model m has `coef_[m - 1]`."""
        return self._result.labels

    @property
    def breaks_(self) -> NDArray[Any]:
        """Where the models change along one column, ascending; empty if they are not such pieces."""
        return self._result.breaks

    @property
    def _result(self) -> RegressionFit:
        self._check_fitted()
        return self.result_

    def _is_intercept(self) -> NDArray[np.bool_]:
        return np.array([term == INTERCEPT for term in self._result.terms])

    def _role(self, name: str) -> str:
        return unused(name, [*self._names, self._response])

    def _domain_names(self) -> list[str] | None:
        if self.domain is None:
            return None
        domain: Any = [self.domain] if isinstance(self.domain, str | numbers.Integral) else self.domain
        try:
            return [column if isinstance(column, str) else self._names[column] for column in domain]
        except IndexError:
            raise ValueError(f"domain={self.domain!r} is past the {len(self._names)} columns of X") from None

    def _test_rows(self, X: Any, y: Any, groups: Any = None, labels: Any = None) -> _native.Table:
        return self._table(self._features(X), y, None, groups, labels)

    def _table(self, features: list[Block], y: Any, weights: Any, groups: Any, labels: Any) -> _native.Table:
        complete = [*features, _real_column(self._response, self._target(y))]
        if weights is not None:
            complete.append(_real_column(self._role("sample_weight"), np.asarray(weights)))
        if groups is not None:
            complete.append(column_block(self._role("group"), groups, is_identifier=True))
        return complete_table(complete, [] if labels is None else [column_block(self._role("label"), labels)])


def _real_column(name: str, values: NDArray[Any]) -> Block:
    if values.dtype.kind == "b":
        return numbers_block([name], values.reshape(-1, 1))
    return column_block(name, values)

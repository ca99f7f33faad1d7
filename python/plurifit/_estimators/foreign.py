"""scikit-learn classifiers as candidates. The splits and the weights are the library's."""

from __future__ import annotations

import html
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import _safe_indexing, check_consistent_length, indexable

from .. import _native
from .._results import Summary
from .._tables import Floats


@dataclass
class ForeignMix:
    """A weighted average of fitted scikit-learn classifiers."""

    classes: NDArray[Any]
    #: Each one's weight, by its name.
    candidates: dict[str, float]
    estimators: list[Any]

    def probabilities(self, X: Any) -> Floats:
        members = zip(self.candidates.values(), self.estimators, strict=True)
        parts = [weight * _probabilities(one, X, self.classes) for weight, one in members if one is not None]
        return np.asarray(np.sum(parts, axis=0))

    def summary(self) -> str:
        width = max(map(len, ["candidate", *self.candidates]))
        rows = [f"  {name:{width}}  {weight:.3f}\n" for name, weight in self.candidates.items()]
        heading = (
            f"Mixed by likelihood on held-out halves of the rows (ACM):\n  {'candidate':{width}}  weight\n"
        )
        return Summary(heading + "".join(rows))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary())}</pre>"


@dataclass
class _Procedure:
    """What the library calls back."""

    classifier: Any
    X: Any
    classes: NDArray[Any]
    codes: NDArray[np.intp]
    #: The last error of this candidate.
    error: Exception | None = None

    def fit(self, rows: NDArray[np.uintp], seed: int) -> Any:
        try:
            fresh, chosen = clone(self.classifier), rows.astype(np.intp)
            unset = [name for name, value in fresh.get_params().items() if value is None]
            fresh.set_params(**{name: seed % 2**32 for name in unset if name.endswith("random_state")})
            fresh.fit(_safe_indexing(self.X, chosen), self.classes[self.codes[chosen]])
        except Exception as error:
            self.error = error
            raise
        return fresh

    def log_likelihoods(self, estimate: Any, rows: NDArray[np.uintp]) -> Floats:
        chosen = rows.astype(np.intp)
        probabilities = _probabilities(estimate, _safe_indexing(self.X, chosen), self.classes)
        observed = probabilities[np.arange(len(chosen)), self.codes[chosen]]
        # Trees and neighbours give exact zeros, of which one would rule them out. A fit to n rows cannot
        # tell a probability of 1 / 2n from none.
        return np.asarray(np.log(np.maximum(observed, 0.5 / len(chosen))))


def mix(
    named: list[tuple[str, Any]],
    X: Any,
    classes: NDArray[Any],
    codes: NDArray[np.intp],
    options: dict[str, Any],
) -> ForeignMix:
    """ACM over classifiers. `codes` are the rows' places among the `classes`."""
    if options["method"] != "acm" or options["rho"] is not None:
        raise ValueError("scikit-learn classifiers are mixed by method='acm' alone, and without rho")
    check_consistent_length(X, codes)
    (X,) = indexable(X)
    procedures = [_Procedure(classifier, X, classes, codes) for _, classifier in named]
    try:
        mixed = _native.mix(procedures, len(codes), options | {"candidates": []})
    except ValueError as error:
        # If every candidate refuses the data, the first one's own error says most.
        raise (procedures[0].error or error) from None

    names = [name for name, _ in named]
    names = [f"{name} {k}" if names.count(name) > 1 else name for k, name in enumerate(names, 1)]
    for name, procedure, (_, failures, _) in zip(names, procedures, mixed, strict=True):
        if failures:
            cause = f": {procedure.error}" if procedure.error else ""
            warnings.warn(f"{name} failed {failures} times{cause}", FitFailedWarning, stacklevel=3)
    weights = {name: weight for name, (weight, _, _) in zip(names, mixed, strict=True)}
    return ForeignMix(classes, weights, [estimator for _, _, estimator in mixed])


def _probabilities(estimator: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """A class that the estimator never saw has none."""
    own = np.asarray(estimator.predict_proba(X))
    probabilities = np.zeros((len(own), len(classes)))
    probabilities[:, np.searchsorted(classes, estimator.classes_)] = own
    return probabilities

"""`MixingClassifier`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, validate_data

from .._classifier import ClassifierFit, classify
from .._options import Method
from .._results import Path
from .._tables import Floats, is_missing, label_text
from .base import Estimator, complete_table
from .foreign import ForeignMix, mix

if TYPE_CHECKING:
    from typing_extensions import Self


class MixingClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A weighted average of classifiers that does about as well as the best of them (Yang's mixing).

    X is an array, or a pandas or Polars frame, whose columns may also hold categories and times.

    Parameters
    ----------
    candidates
        Any of "logistic", "splines", "interactions", "tree", "net" and "nested"; by default the first
        five. The list may also hold scikit-learn classifiers with `predict_proba`, alone or as
        `(name, classifier)`. Those are cloned, get X as it is, and need `method="acm"`.
    terms
        For the named candidates: the right side of a formula, such as "x0 + log(x1)". An array's columns
        are x0, x1 and so on. By default every column is a term.
    method, prior, rho, permutations, tolerance, window, folds
        As for `plurifit.classify`.
    random_state
        Seeds the splits and the fits, also those of your classifiers that have no seed of their own.
    n_jobs
        Threads for the named candidates; -1 is one for each core. The result never depends on them.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    result_ : ClassifierFit
        With named candidates alone: the whole result, with its pictures and report.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from plurifit import MixingClassifier
    >>> X = np.arange(60).reshape(-1, 1)
    >>> mixed = MixingClassifier(["logistic", GaussianNB()], permutations=10).fit(X, X[:, 0] >= 30)
    >>> mixed.predict([[5], [55]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        candidates: str | Sequence[Any] | None = None,
        *,
        terms: str = ".",
        method: Method = "acm",
        prior: Sequence[float] | None = None,
        rho: float | None = None,
        permutations: int | None = None,
        tolerance: float | None = None,
        window: int | None = None,
        folds: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.candidates = candidates
        self.terms = terms
        self.method = method
        self.prior = prior
        self.rho = rho
        self.permutations = permutations
        self.tolerance = tolerance
        self.window = window
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Weighs the candidates, and fits those that have weight to all the rows."""
        self.result_: ClassifierFit | ForeignMix
        candidates = self._candidates()
        options: dict[str, Any] = {
            name: getattr(self, name)
            for name in ("method", "prior", "rho", "permutations", "tolerance", "window", "folds")
        }
        options["seed"] = self._seed()
        if all(isinstance(candidate, str) for candidate in candidates):
            features, codes = self._features(X, reset=True), self._learn_classes(y)
            self._name_response(y)
            classes = ("labels", [self._response], (self._class_names(), codes.astype(np.uint32)))
            table, formula = complete_table([*features, classes]), self._formula(self.terms)
            self.result_ = classify(formula, table, candidates=candidates, threads=self._threads(), **options)
        else:
            self.__dict__.pop("result_", None)
            X, codes = self._untouched(X, reset=True), self._learn_classes(y)
            self.result_ = mix([self._procedure(one) for one in candidates], X, self.classes_, codes, options)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_` at each row."""
        result = self._result
        if isinstance(result, ForeignMix):
            return result.probabilities(self._untouched(X, reset=False))
        predicted = result.predict(complete_table(self._features(X)), threads=self._threads())
        return predicted.probabilities[:, [result.classes.index(name) for name in self._class_names()]]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def summary(self) -> str:
        """The classes, and the candidates with their weights."""
        return self._result.summary()

    def save(self, path: Path) -> None:
        """Writes a model file, which the command line and `plurifit.load` read."""
        if isinstance(result := self._result, ForeignMix):
            raise ValueError("a model file cannot hold scikit-learn classifiers; pickle the estimator")
        result.save(path)

    @property
    def candidate_names_(self) -> list[str]:
        """The candidates, in the order of `weights_`."""
        return list(self._result.candidates)

    @property
    def weights_(self) -> Floats:
        """Each candidate's share of the mix."""
        return np.array(list(self._result.candidates.values()), dtype=np.float64)

    @property
    def estimators_(self) -> list[Any]:
        """With classifiers of your own: each candidate fitted to all rows, or `None` if it has no weight."""
        if not isinstance(result := self._result, ForeignMix):
            raise AttributeError("estimators_ exists only when scikit-learn classifiers are mixed")
        return result.estimators

    @property
    def _result(self) -> ClassifierFit | ForeignMix:
        self._check_fitted()
        return self.result_

    def _candidates(self) -> list[Any]:
        given = self.candidates
        return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]

    def _procedure(self, candidate: Any) -> tuple[str, Any]:
        """A name and a scikit-learn classifier."""
        if isinstance(candidate, str):
            # Choosing among one candidate is a plain fit of it. "nested" takes the size that BIC prefers.
            alone = MixingClassifier(candidate, terms=self.terms, method="bic", random_state=None, n_jobs=1)
            return candidate, alone
        is_named = isinstance(candidate, tuple | list) and len(candidate) == 2
        name, classifier = candidate if is_named else (type(candidate).__name__, candidate)
        if not hasattr(classifier, "predict_proba"):
            raise ValueError(f"the candidate {name} must be a classifier with predict_proba")
        return name, classifier

    def _untouched(self, X: Any, reset: bool) -> Any:
        """Notes or checks X's columns. What X may hold is for the candidates to say."""
        if isinstance(X, np.ndarray) or not hasattr(X, "shape"):
            # A pipeline may start from a list of documents.
            is_text = isinstance(X, Sequence | np.ndarray) and len(X) > 0 and isinstance(X[0], str)
            if not is_text:
                return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _learn_classes(self, y: Any) -> NDArray[np.intp]:
        labels = self._target(y)
        if labels.dtype.kind == "O" and any(map(is_missing, labels)):
            raise ValueError("y has a missing class: None or NaN")
        if labels.dtype.kind not in "iubU":
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has one class or none, and a classifier needs at least two")
        return codes

    def _class_names(self) -> list[str]:
        return [label_text(label) for label in self.classes_]

"""Class probabilities for an observed class, by mixing several classifiers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _native
from ._models import Fit, Model
from ._options import Method, listed, thread_count
from ._rows import ClassPrediction
from ._tables import Frame, table_of


class Classifier(Model):
    """A weighted average of classifiers, as a model file holds it."""

    @property
    def classes(self) -> list[str]:
        """The classes as text: numbers by size, then words by the alphabet."""
        return list(self._outline["classes"])

    @property
    def candidates(self) -> dict[str, float]:
        """Each candidate's weight, by its name."""
        return {candidate["name"]: candidate["weight"] for candidate in self._outline["candidates"]}

    def predict(self, data: Frame, *, threads: int | None = None) -> ClassPrediction:
        """Gives each row's likeliest class, and the probability of every class."""
        return ClassPrediction(self._model.predict(self._inputs(data), thread_count(threads)))

    def __repr__(self) -> str:
        return f"<Classifier: {', '.join(self.classes)}>"


class ClassifierFit(Fit, Classifier):
    """The result of `plurifit.classify`."""


def classify(
    formula: str,
    data: Frame,
    *,
    candidates: str | Sequence[str] | None = None,
    method: Method = "acm",
    prior: Sequence[float] | None = None,
    rho: float | None = None,
    permutations: int | None = None,
    tolerance: float | None = None,
    window: int | None = None,
    folds: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> ClassifierFit:
    """Learns the probabilities of an observed class, by mixing several classifiers.

    Rows with a missing cell are left out, as on the command line, and `dropped_rows` counts them.

    Parameters
    ----------
    formula
        The class and its inputs, such as "species ~ length + width" or "species ~ .".
    data
        A pandas or Polars frame, or a dict of columns.
    candidates
        Any of "logistic", "splines", "interactions", "tree", "net" and "nested". By default the first five.
    method
        "acm" mixes by likelihood on held-out halves, and "sequential" and "averaged" by how well each row
        is predicted from those before it. "aic", "bic" and "cv" choose one candidate.
    prior
        A positive weight for each candidate. Equal by default.
    rho
        Keep each label with this probability, from 0.5 to below 1, and draw the others at random.
    permutations, tolerance
        For "acm": how many random splits (100, and fewer on long or wide tables), and the standard error
        of the weights at which to stop early.
    window
        For "averaged": how many sample sizes. By default half the rows.
    folds
        For "cv". By default one for each row up to 200 rows, and otherwise 10.
    seed, threads
        As for `plurifit.fit`.
    """
    options: dict[str, Any] = {
        "candidates": [] if candidates is None else listed(candidates),
        "method": method,
        "prior": prior,
        "rho": rho,
        "permutations": permutations,
        "tolerance": tolerance,
        "window": window,
        "folds": folds,
        "seed": seed,
        "threads": thread_count(threads),
    }
    if not isinstance(data, _native.Table):
        data = table_of(data, _native.formula_columns([formula]))
    return ClassifierFit(_native.classify(data, formula, options), data)

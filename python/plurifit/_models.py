"""What a model can do, whether it comes from a fit or from a model file."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._options import Distance, Loss, thread_count
from ._results import Path, Picture, Result, Risk, held
from ._rows import Assignment, Prediction
from ._tables import Floats, Frame, table_of


class Model:
    """The contents of a model file."""

    _model: _native.Model
    #: The training rows, if they are at hand.
    _table: _native.Table | None = None

    def __init__(self, model: _native.Model) -> None:
        self._model = model

    def save(self, path: Path) -> None:
        """Writes a model file, which the command line and `plurifit.load` read."""
        _native.write(path, self.to_json().encode())

    def to_json(self) -> str:
        """The text of the model file."""
        return self._model.to_json()

    def picture(self, data: Frame | None = None) -> Picture:
        """The model drawn over some rows, by default those that it was fitted to."""
        return Picture(self._model.picture(self._rows(data)))

    @cached_property
    def _outline(self) -> dict[str, Any]:
        return dict(json.loads(self._model.outline()))

    def _rows(self, data: Frame | None, *more: str) -> _native.Table:
        """The columns of the inputs and the responses, and `more`."""
        if data is None and self._table is None:
            raise ValueError("a model that was loaded, pickled or copied holds no rows: give the data")
        if data is None or isinstance(data, _native.Table):
            return data or held(self._table)
        return table_of(data, [*self._outline["columns"], *more], self._outline.get("group"))

    def _inputs(self, data: Frame) -> _native.Table:
        return data if isinstance(data, _native.Table) else table_of(data, self._outline["inputs"])


class Mixture(Model):
    """Several models of one response. They count from 1 in labels, and from 0 along an array's axis."""

    @property
    def n_models(self) -> int:
        """The count of models."""
        return len(self._outline["models"])

    @property
    def weights(self) -> Floats:
        """Each model's share of the rows that are not outliers."""
        return self._of_each("weight")

    @property
    def sigmas(self) -> Floats:
        """The scale of each model's noise."""
        return self._of_each("sigma")

    @property
    def outliers(self) -> float:
        """The share of rows that follow no model."""
        return float(self._outline["outliers"])

    def assign(
        self, data: Frame | None = None, *, beta: float | None = None, distance: Distance = "density"
    ) -> Assignment:
        """Says which model each row belongs to, from its inputs and its response.

        Parameters
        ----------
        data
            By default the rows of the fit. If the fit had groups and the data have their column, the
            rows of a group are assigned together.
        beta
            The weight of the inputs against the response, from 0 to 1. The default is Bayes' rule.
        distance
            Negative log densities, or the distance to a model's domain and the absolute residual.
        """
        columns = self._model.assign(self._rows(data), {"beta": beta, "distance": distance})
        return Assignment(columns, self.n_models, self._outline["responses"])

    def predict(self, data: Frame) -> Prediction:
        """Gives each model's response, interval and probability from the inputs alone."""
        columns = self._model.predict(self._inputs(data), 1)
        return Prediction(columns, self.n_models, self._outline["responses"])

    def log_loss(self, data: Frame, *, threads: int | None = None) -> float:
        """The mean of -log p(y | x). On held-out rows it compares fits fairly, and lower is better."""
        return self._model.log_loss(self._rows(data), thread_count(threads))

    def risk(
        self,
        data: Frame,
        *,
        truth: Mixture | None = None,
        label: str | None = None,
        beta: float | None = None,
        distance: Distance = "density",
        loss: Loss = "squared",
        estimation_weight: float = 1.0,
        misclassification_weight: float = 1.0,
        seed: int = 0,
        threads: int | None = None,
    ) -> Risk:
        """Measures the loss from inexact models and from misassigned rows.

        Parameters
        ----------
        data
            Rows that the fit has not seen.
        truth
            The generating models, from `plurifit.load`. Without them a fresh fit to the test rows stands
            in, and each figure is an estimate with a standard error.
        label
            Without a truth: a column of the rows' true models, missing where unknown.
        beta, distance
            The rule, as for `assign`.
        loss
            What a difference between a model and the truth costs.
        estimation_weight, misclassification_weight
            The weights of the two parts in the total.
        seed, threads
            As for `plurifit.fit`.
        """
        if truth is not None and not isinstance(truth, Mixture):
            raise TypeError(f"the truth must be a fit or a loaded model, not {type(truth).__name__}")
        if truth is not None and label is not None:
            raise ValueError("give a truth or labels, not both")
        options = {
            "beta": beta,
            "distance": distance,
            "loss": loss,
            "estimation_weight": estimation_weight,
            "misclassification_weight": misclassification_weight,
            "label": label,
            "seed": seed,
            "threads": thread_count(threads),
        }
        more = truth._outline["inputs"] if truth else [label] if label else []
        return Risk(self._model.risk(self._rows(data, *more), truth._model if truth else None, options))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_models} of {', '.join(self._outline['responses'])}>"

    def _of_each(self, field: str) -> Floats:
        return np.array([model[field] for model in self._outline["models"]], dtype=np.float64)


class Fit(Result, Model):
    """A model together with what its search found, and the rows that it was fitted to."""

    _pickled: ClassVar[tuple[str, ...]] = ("_model",)

    def __init__(self, report: _native.Report, table: _native.Table) -> None:
        self._report, self._table = report, table

    picture = Model.picture

    @cached_property
    def _model(self) -> _native.Model:  # type: ignore[override]
        return held(self._report).model()

    @property
    def dropped_rows(self) -> int:
        """How many rows were left out, for a missing cell or a weight of zero."""
        return int(self._facts["dropped_rows"])


class MixtureFit(Fit, Mixture):
    """A fit of several models."""

    _pickled = (*Fit._pickled, "labels")

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """The model of each row, from 1. An outlier has 0, and a row with a missing cell has -1."""
        return self.assign().labels

    @property
    def layout(self) -> str:
        """How the models share the inputs: "overlapping", "partial" or "disjoint"."""
        return str(self._facts["layout"])

    @property
    def log_likelihood(self) -> float:
        """Of the responses given the inputs, in their own units."""
        return float(self._facts["log_likelihood"])

    @property
    def candidates(self) -> dict[str, float]:
        """With `combine`, the weight of each candidate, heaviest first. The models are the heaviest's."""
        return {candidate["name"]: candidate["weight"] for candidate in self._facts.get("candidates", [])}

"""What a model says of each row of a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._tables import Floats, array_of


class _Rows:
    def __init__(self, columns: dict[str, tuple[str, Any]]) -> None:
        self._columns = columns

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns that the command line would add to the rows, ready for `DataFrame(...)`."""
        return {name: array_of(*column) for name, column in self._columns.items()}

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} rows>"

    def _side_by_side(self, names: Iterable[str]) -> Floats:
        return np.array([self._columns[name][1] for name in names]).T


class _MixtureRows(_Rows):
    def __init__(self, columns: dict[str, tuple[str, Any]], models: int, responses: Sequence[str]) -> None:
        super().__init__(columns)
        self._models = range(1, models + 1)
        self._responses = responses

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each row's model, from 1. An outlier has 0, and a row with a missing cell has -1."""
        labels: Floats = self._columns[".model"][1]
        return np.fmax(labels, -1).astype(np.intp)

    @cached_property
    def fitted(self) -> Floats:
        """The response of each row's likeliest model: shape (rows,), or (rows, 2) for a motion."""
        return self._response(".fitted")

    def _response(self, stem: str) -> Floats:
        if len(self._responses) == 1:
            return np.asarray(self._columns[stem][1])
        return self._side_by_side(f"{stem}_{name}" for name in self._responses)


class Assignment(_MixtureRows):
    """Which model each row belongs to, judged by its inputs and its response."""

    @cached_property
    def probabilities(self) -> Floats:
        """Shape (rows, 1 + models). Column 0 is the probability of an outlier, and column m of model m."""
        return self._side_by_side(f".p{m}" for m in (0, *self._models))


class Prediction(_MixtureRows):
    """Each model's answer for rows whose response is not known. Column 0 of a table is model 1."""

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each model at each row: shape (rows, models)."""
        return self._side_by_side(f".p{m}" for m in self._models)

    @cached_property
    def mean(self) -> Floats:
        """The mean response over the models. Where they overlap, no row lies near it."""
        return self._response(".mean")

    @cached_property
    def responses(self) -> Floats:
        """Each model's response: shape (rows, models), or (rows, models, 2) for motions."""
        return self._for_each_model(".fitted")

    @cached_property
    def low(self) -> Floats:
        """The lower end of each model's 95 % prediction interval, shaped like `responses`."""
        return self._for_each_model(".low")

    @cached_property
    def high(self) -> Floats:
        """The upper end."""
        return self._for_each_model(".high")

    @cached_property
    def ambiguous(self) -> NDArray[np.bool_]:
        """Where another model than the likeliest has a real chance."""
        return np.asarray(self._columns[".ambiguous"][1] == 1)

    @cached_property
    def extrapolated(self) -> NDArray[np.bool_]:
        """Where a row lies outside every model's domain."""
        return np.asarray(self._columns[".extrapolated"][1] == 1)

    def _for_each_model(self, stem: str) -> Floats:
        return np.stack([self._response(f"{stem}{m}") for m in self._models], axis=1)


class ClassPrediction(_Rows):
    """A classifier's answer for each row. A row with a missing input has `None` and NaN."""

    @cached_property
    def labels(self) -> NDArray[np.object_]:
        """Each row's likeliest class, as text."""
        return array_of(*self._columns[".class"])

    @cached_property
    def probabilities(self) -> Floats:
        """Shape (rows, classes), in the order of the classifier's `classes`."""
        return self._side_by_side(list(self._columns)[1:])

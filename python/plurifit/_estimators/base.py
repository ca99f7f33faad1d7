"""scikit-learn's conventions for inputs, seeds and threads."""

from __future__ import annotations

import numbers
from collections.abc import Collection
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.validation import column_or_1d, validate_data

from .. import _native
from .._tables import Block, column_block, columns_of, is_frame, numbers_block


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Turns X and y into a native table, under the names that they had in `fit`."""

    terms: Any
    random_state: Any
    n_jobs: int | None
    n_features_in_: int
    _names: list[str]
    _response: str

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet: call 'fit' first.")

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    def _features(self, X: Any, reset: bool = False) -> list[Block]:
        if reset:
            self.__dict__.pop("result_", None)
        else:
            self._check_fitted()
        if self._is_plain(X, reset):
            self.n_features_in_ = X.shape[1]
        elif is_frame(X) and min(X.shape) > 0:
            self._check_columns(X, reset)
        else:
            _refuse_masked(X, "X")
            X = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])
        if reset:
            self._names = list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])]))
        if isinstance(X, np.ndarray):
            return [numbers_block(self._names, X)]
        return [column_block(name, column) for name, column in zip(self._names, columns_of(X), strict=True)]

    def _is_plain(self, X: Any, reset: bool) -> bool:
        """Whether X needs none of scikit-learn's validation, which costs as much as a small fit."""
        return (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.size > 0
            and X.dtype.kind in "fiub"
            and "feature_names_in_" not in vars(self)
            and (reset or X.shape[1] == self.n_features_in_)
        )

    def _check_columns(self, frame: Any, reset: bool) -> None:
        """Notes or checks the names of a frame's columns. scikit-learn sees only the unusual cases."""
        names = list(frame.columns)
        if reset and all(type(name) is str for name in names) and len(set(names)) == len(names):
            self.feature_names_in_, self.n_features_in_ = np.array(names, dtype=object), len(names)
        elif reset or names != list(getattr(self, "feature_names_in_", ())):
            validate_data(self, frame, reset=reset, skip_check_array=True)

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        _refuse_masked(y, "y")
        values = np.asarray(y) if hasattr(type(y), "dtype") else None
        return values if values is not None and values.ndim == 1 else np.asarray(column_or_1d(y, warn=True))

    def _name_response(self, y: Any) -> None:
        name = getattr(y, "name", None)
        self._response = unused(name if isinstance(name, str) and name else "y", self._names)

    def _formula(self, terms: str) -> str:
        name = self._response
        if not name.isidentifier() or name == "pi":
            name = "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
        return f"{name} ~ {terms}"

    def _seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _threads(self) -> int:
        return 0 if self.n_jobs == -1 else int(joblib.effective_n_jobs(self.n_jobs))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "text/html" in bundle and self.__sklearn_is_fitted__():
            bundle["text/html"] += vars(self)["result_"]._repr_html_()
        return bundle


def _refuse_masked(values: Any, name: str) -> None:
    """Converting a masked array would bring back the cells that it hides."""
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError(f"{name} has masked cells; leave their rows out")


def complete_table(complete: list[Block], others: Collection[Block] = ()) -> _native.Table:
    """Fails if a block of the first list has a missing or infinite cell."""
    table = _native.Table([*complete, *others])
    table.check_complete([name for block in complete for name in block[1]])
    return table


def unused(name: str, taken: Collection[str]) -> str:
    """A name like this one that no other column has, in any letter case."""
    lowered = {other.lower() for other in taken}
    while name.lower() in lowered:
        name += "_"
    return name

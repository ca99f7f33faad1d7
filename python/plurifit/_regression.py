"""Several regressions in one table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._models import Mixture, MixtureFit
from ._options import Count, Layout, Noise, count_range, listed, thread_count
from ._tables import Floats, Frame, array_of, is_frame, table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INTERCEPT = "(Intercept)"


class Regression(Mixture):
    """Regressions, as a model file holds them."""

    @property
    def terms(self) -> list[str]:
        """The names of the coefficients' columns, such as "(Intercept)" and "x"."""
        return list(dict.fromkeys(self._outline["terms"]))

    @property
    def coefficients(self) -> Floats:
        """Shape (models, terms). A term that a model's own formula lacks has 0."""
        terms = self.terms
        rows = [[model["coefficients"].get(term, 0) for term in terms] for model in self._outline["models"]]
        return np.array(rows, dtype=np.float64)

    @property
    def equations(self) -> list[str]:
        """Each model as people write it, such as "y = 1.5 - 2 x"."""
        return list(self._outline["equations"])

    @property
    def breaks(self) -> NDArray[Any]:
        """Where the models change along one column, ascending; empty if they are not such pieces.

        Along a column of dates or times, the breaks are `datetime64` in UTC.
        """
        breaks = np.array(self._outline["breaks"] or [], dtype=np.float64)
        return array_of(
            "times" if len(breaks) and self._outline["domain"][0].get("time") else "numbers", breaks
        )

    def plot(self, data: Frame | None = None, *, ax: Axes | None = None) -> Axes:
        """Draws rows, by default those of the fit, with Matplotlib and coloured by model.

        With one numeric input it draws each model's curve and 95 % prediction band over the rows, and
        otherwise the observed against the fitted responses. Without `ax` it starts a new figure.
        """
        from ._plot import draw

        return draw(self, self._rows(data), ax)

    def __repr__(self) -> str:
        return f"<Regression: {'; '.join(self.equations)}>"


class RegressionFit(MixtureFit, Regression):
    """The result of `plurifit.fit`."""

    @property
    def standard_errors(self) -> Floats:
        """Those of the `coefficients`, in their shape. Infinite where the rows leave one open."""
        return self._errors("standard_error", np.inf)

    @property
    def intervals(self) -> Floats:
        """The 95 % intervals of the `coefficients`: shape (models, terms, 2)."""
        return np.stack([self._errors("low", -np.inf), self._errors("high", np.inf)], axis=-1)

    @property
    def break_intervals(self) -> NDArray[Any]:
        """The 95 % intervals of the `breaks`: shape (breaks, 2)."""
        ends = [[at["low"], at["high"]] for at in self._facts["uncertainty"]["breaks"]]
        kind = "times" if self.breaks.dtype.kind == "M" else "numbers"
        return array_of(kind, np.array(ends, dtype=np.float64).reshape(-1, 2))

    def _errors(self, field: str, unbounded: float) -> Floats:
        terms, models = self.terms, [model["coefficients"] for model in self._facts["uncertainty"]["models"]]
        rows = [[model[term][field] if term in model else 0 for term in terms] for model in models]
        # JSON has no infinity, and its null becomes NaN.
        return np.nan_to_num(np.array(rows, dtype=np.float64), nan=unbounded)


def fit(
    formula: str | Sequence[str] | None,
    data: Frame,
    *,
    models: Count = None,
    min_share: float = 0.0,
    layout: Layout = "auto",
    domain: str | Sequence[str] | None = None,
    continuous: bool = False,
    noise: Noise = "auto",
    shared_noise: bool = False,
    outliers: bool = True,
    weights: str | None = None,
    group: str | None = None,
    label: str | None = None,
    combine: bool = False,
    bootstrap: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> RegressionFit:
    """Finds the regressions in a table, how many there are, and the rows of each.

    Rows with a missing cell are left out, as on the command line, and `dropped_rows` counts them.

    Parameters
    ----------
    formula
        Such as "log(y) ~ x + I(x^2) + group". With several, each model takes the one that suits it.
        A table of just two numeric columns can have `None`.
    data
        A pandas or Polars frame, or a dict of columns.
    models
        A count, or the least and the most as a pair. By default it is found from the data, up to 24.
    min_share
        The least share of the rows that a model may hold.
    layout
        Whether every model applies everywhere ("overlapping"), models have domains that may meet
        ("partial"), or one model applies at each input ("disjoint").
    domain
        The columns that decide where a model applies. By default the formula's numeric inputs.
    continuous
        Whether pieces along one column meet at their breaks.
    noise, shared_noise
        The shape of the noise, and whether all models have one scale.
    outliers
        Whether rows may follow no model.
    weights
        A column of row weights. Only their ratios matter.
    group
        A column, such as a subject's ID, whose rows share a model.
    label
        A column of known models, missing where unknown.
    combine
        Mix the assignments of several layouts, gates and noises, weighted by held-out likelihood.
    bootstrap
        Take the standard errors from this many refits to resampled rows, and not from the likelihood.
    seed
        Seeds the search.
    threads
        By default one for each core. The result never depends on them.

    Raises
    ------
    ValueError
        If the formula, the data or an option cannot be used.
    """
    formulas = [] if formula is None else listed(formula)
    if not all(isinstance(text, str) for text in formulas) or is_frame(formula):
        raise TypeError('the formula comes first and the frame second, as in fit("y ~ x", frame)')
    domain = None if domain is None else listed(domain)
    options = {
        "models": count_range(models),
        "min_share": min_share,
        "layout": layout,
        "domain": domain,
        "continuous": continuous,
        "noise": noise,
        "shared_noise": shared_noise,
        "outliers": outliers,
        "weights": weights,
        "group": group,
        "label": label,
        "combine": combine,
        "bootstrap": bootstrap,
        "seed": seed,
        "threads": thread_count(threads),
    }
    roles = [name for name in (weights, group, label, *(domain or ())) if name is not None]
    if not all(isinstance(name, str) for name in roles):
        raise TypeError("weights, group, label and domain are the names of columns in the data")
    if not isinstance(data, _native.Table):
        named = _native.formula_columns(formulas)
        data = table_of(data, None if named is None else named + roles, group)
    return RegressionFit(_native.regress(data, formulas, options), data)

"""Regressions on Matplotlib axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._tables import array_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._regression import Regression

_CURVE_POINTS = 400
#: A curve is drawn where its model has at least this part of its greatest probability.
_LEAST_PROBABILITY = 0.02
#: More marks than this are drawn as pixels, so that a vector file stays small.
_MOST_VECTOR_MARKS = 5_000
_LONGEST_EQUATION = 48


def draw(model: Regression, table: _native.Table, ax: Axes | None) -> Axes:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot() needs Matplotlib; picture() draws without it") from error
        ax = pyplot.subplots(layout="constrained")[1]
    inputs, response = model._outline["inputs"], model._outline["responses"][0]
    assignment, observed = model.assign(table), model._model.response(table)
    kind, values = table.column(inputs[0]) if len(inputs) == 1 else ("labels", np.empty(0))
    if kind == "labels":
        across, name = assignment.fitted, f"fitted {response}"
        ends = [np.nanmin(across), np.nanmax(across)]
        ax.plot(ends, ends, color=_native.colour(0), linewidth=0.8)
    else:
        across, name = array_of(kind, values), inputs[0]
        _draw_curves(model, name, kind, values[assignment.labels > 0], ax)

    style: dict[str, Any] = {
        "s": float(np.clip(8_000 / len(observed), 2, 16)),
        "rasterized": len(observed) > _MOST_VECTOR_MARKS,
    }
    for m, equation in enumerate(model.equations, 1):
        own, text = (
            assignment.labels == m,
            f"{m}: {equation}" if len(equation) <= _LONGEST_EQUATION else f"{m}",
        )
        colour = _native.colour(m)
        ax.scatter(across[own], observed[own], color=colour, linewidths=0, label=_plain(text), **style)
    if np.any(own := assignment.labels == 0):
        colour = _native.colour(0)
        ax.scatter(
            across[own], observed[own], color=colour, marker="x", linewidths=0.8, label="outlier", **style
        )
    ax.set(xlabel=_plain(name), ylabel=_plain(response))
    ax.legend(fontsize="small", markerscale=(24 / style["s"]) ** 0.5)
    return ax


def _draw_curves(model: Regression, name: str, kind: str, values: Any, ax: Axes) -> None:
    from matplotlib.patheffects import withStroke

    if not len(values):
        return
    # An input that the formula reads as a category has a response only at the values that occur.
    distinct = np.unique(values)
    is_discrete = any(term.startswith(("C(", "factor(")) for term in model.terms)
    grid = distinct if is_discrete else np.linspace(distinct[0], distinct[-1], _CURVE_POINTS)
    predicted, across = model.predict(_native.Table([(kind, [name], grid[:, None])])), array_of(kind, grid)
    applies = predicted.probabilities > _LEAST_PROBABILITY * np.nanmax(predicted.probabilities, axis=0)
    middle, low, high = (
        np.where(applies, line, np.nan) for line in (predicted.responses, predicted.low, predicted.high)
    )
    # Without it a curve is lost among dense marks of its own colour.
    outline = withStroke(linewidth=3, foreground=ax.get_facecolor())
    for m in range(model.n_models):
        colour = _native.colour(m + 1)
        ax.fill_between(across, low[:, m], high[:, m], color=colour, alpha=0.12, linewidth=0)
        ax.plot(across, middle[:, m], color=colour, path_effects=[outline])
    if is_discrete:
        ax.set_xticks(across)


def _plain(text: str) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return text.replace("$", r"\$")

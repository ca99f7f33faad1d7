"""What every result can do: a summary, JSON, a picture, a report, a notebook display and pickling."""

from __future__ import annotations

import base64
import html
import json
import os
from functools import cached_property
from pathlib import PurePath
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from . import _native
from ._tables import Floats

Path: TypeAlias = str | os.PathLike[str]
_Data = TypeVar("_Data")


class Picture:
    """A picture as the command line draws it. A notebook shows it."""

    def __init__(self, native: _native.Picture) -> None:
        self._native = native

    @property
    def svg(self) -> str:
        """An SVG document."""
        return self._native.svg()

    @property
    def png(self) -> bytes:
        """The contents of a PNG file."""
        return self._native.png()

    def save(self, path: Path) -> None:
        """Writes SVG or PNG, by the name's extension."""
        extension = PurePath(path).suffix.lower()
        if extension not in (".svg", ".png"):
            raise ValueError(f"{os.fspath(path)}: the name must end in .svg or .png")
        _native.write(path, self.png if extension == ".png" else self.svg.encode())

    def _repr_html_(self) -> str:
        # As an image, its identifiers cannot clash with those of the page's other pictures.
        data = base64.b64encode(self.svg.encode()).decode()
        return f'<img alt="plurifit" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'


class Summary(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def held(data: _Data | None) -> _Data:
    """The data that a result holds until it is pickled."""
    if data is None:
        raise ValueError("a result that was pickled or copied does not hold its data, and this needs them")
    return data


class Result:
    """The outcome of a job. Its attributes are computed when they are first read."""

    #: Attributes that a pickle needs, since it leaves out the data that they come from.
    _pickled: ClassVar[tuple[str, ...]] = ()
    _report: _native.Report | None

    def summary(self) -> str:
        """The text that the command line prints."""
        return Summary(self._summary)

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints for `--json`."""
        return dict(json.loads(self._json))

    def report(self, path: Path | None = None) -> str:
        """One HTML page with the summary and all the pictures. It is written to `path`, if there is one."""
        page = held(self._report).html()
        if path is not None:
            _native.write(path, page.encode())
        return page

    def picture(self) -> Picture:
        """The result, drawn over its data."""
        return Picture(held(self._report).picture())

    @cached_property
    def _summary(self) -> str:
        return held(self._report).summary()

    @cached_property
    def _json(self) -> str:
        return held(self._report).json()

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self.to_dict()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary.splitlines()[0]}>"

    def _repr_html_(self) -> str:
        picture = "" if self._report is None else Result.picture(self)._repr_html_()
        return f"<div>{picture}<pre>{html.escape(self._summary)}</pre></div>"

    def __getstate__(self) -> dict[str, Any]:
        needed = {name: getattr(self, name) for name in ("_summary", "_json", *self._pickled)}
        data = _native.Report | _native.Table | _native.Layers
        return {
            name: None if isinstance(value, data) else value for name, value in vars(self).items()
        } | needed


class Risk(Result):
    """The loss from inexact models and from misassigned rows, on a test set."""

    def __init__(self, report: _native.Report) -> None:
        self._report = report

    @property
    def estimation(self) -> float:
        """The loss from inexact models (equation 10). An estimate near zero can be negative."""
        return self._figure("estimation")

    @property
    def misclassification(self) -> float:
        """The loss from rows that go to the wrong model (equation 14)."""
        return self._figure("misclassification")

    @property
    def total(self) -> float:
        """The weighted sum of the two, which charges a misassigned row twice."""
        return self._figure("total")

    @property
    def realised(self) -> float:
        """The mean loss over all rows, whichever model they go to."""
        return self._figure("realised")

    @property
    def log_loss(self) -> float:
        """The mean of -log p(y | x) over the test rows."""
        return self._figure("log_loss")

    @property
    def per_model(self) -> Floats:
        """The estimation risk of each true model (equation 9)."""
        return np.array(self._facts["per_model"], dtype=np.float64)

    @property
    def confusion(self) -> Floats:
        """`confusion[k, m]` is the probability that a row of true model k goes to model m, both from 0."""
        return np.array(self._facts["confusion"], dtype=np.float64)

    @property
    def standard_errors(self) -> dict[str, Any]:
        """By the figures' names. Against a known truth, only the log loss has one."""
        return dict(self._facts["standard_errors"])

    def _figure(self, name: str) -> float:
        return float(np.array(self._facts[name], dtype=np.float64))

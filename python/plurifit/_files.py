"""Model files."""

from __future__ import annotations

from typing import Any

from . import _native
from ._classifier import Classifier
from ._matches import Motions
from ._models import Model
from ._regression import Regression
from ._results import Path

_KINDS = {"regression": Regression, "classifier": Classifier, "motion": Motions}


def load(path: Path) -> Regression | Classifier | Motions | Any:
    """Reads a model file that `save` or the command line wrote, or that was typed by hand.

    Raises `ValueError` if the file is damaged or from a newer release, and `OSError` if it cannot be read.
    """
    model = _native.Model.open(path)
    return _KINDS[Model(model)._outline["kind"]](model)

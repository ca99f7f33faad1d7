"""Finds how many models are in the data, fits each, and says which sample belongs to which.

>>> import plurifit
>>> x = list(range(60))
>>> found = plurifit.fit("y ~ x", {"x": x, "y": [80 - v if v % 3 else v for v in x]})
>>> found.equations
['y = 80 - 1 x', 'y = 0 + 1 x']

`fit` and `classify` take a formula and a frame, `segment_matches` and `segment_images` find motions,
and `load` reads a model file. `MultiModelRegressor` and `MixingClassifier` are scikit-learn estimators.
"""

from typing import TYPE_CHECKING, Any

from ._classifier import Classifier, ClassifierFit, classify
from ._files import load
from ._images import Layers, segment_images
from ._matches import MotionFit, Motions, segment_matches
from ._native import VERSION
from ._regression import Regression, RegressionFit, fit
from ._results import Picture, Risk
from ._rows import Assignment, ClassPrediction, Prediction

if TYPE_CHECKING:
    from ._estimators import MixingClassifier, MultiModelRegressor

__version__ = VERSION
__all__ = [
    "Assignment",
    "ClassPrediction",
    "Classifier",
    "ClassifierFit",
    "Layers",
    "MixingClassifier",
    "MotionFit",
    "Motions",
    "MultiModelRegressor",
    "Picture",
    "Prediction",
    "Regression",
    "RegressionFit",
    "Risk",
    "classify",
    "fit",
    "load",
    "segment_images",
    "segment_matches",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Importing scikit-learn takes longer than most fits, so it waits until an estimator is wanted.
        if name in __all__:
            from . import _estimators

            return getattr(_estimators, name)
        raise AttributeError(f"module 'plurifit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

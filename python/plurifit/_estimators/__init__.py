"""The scikit-learn estimators."""

from .classifier import MixingClassifier
from .regressor import MultiModelRegressor

__all__ = ["MixingClassifier", "MultiModelRegressor"]

"""The types of the options that several functions share, and their native forms."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

from . import _native

#: A count, the least and the most, a range, or `None` to find it from the data.
Count: TypeAlias = int | Sequence[int | None] | None
Layout: TypeAlias = Literal["auto", "overlapping", "partial", "disjoint"]
Noise: TypeAlias = Literal["auto", "gaussian", "student-t", "laplace"]
Distance: TypeAlias = Literal["density", "geometric"]
Loss: TypeAlias = Literal["squared", "absolute"]
Method: TypeAlias = Literal["acm", "sequential", "averaged", "aic", "bic", "cv"]
MotionKind: TypeAlias = Literal[
    "affine", "translation", "rigid", "similarity", "quadratic", "homography", "fundamental", "auto"
]

#: More would only exhaust the system.
_MOST_THREADS = 1024


def count_range(models: Any) -> tuple[int, int] | None:
    """The least and the most models."""
    if models is None:
        return None
    try:
        if isinstance(models, range):
            fewest, most = models[0], models[-1]
        else:
            fewest, most = models if isinstance(models, Iterable) else (models, models)
        ends = operator.index(fewest or 0), operator.index(_native.MOST_MODELS if most is None else most)
        if min(ends) >= 0:
            return ends
    except (TypeError, ValueError, IndexError):
        pass
    raise ValueError(f"the models must be a count such as 3, or a pair such as (2, 5), not {models!r}")


def thread_count(threads: int | None) -> int:
    """0 stands for one thread for each core."""
    if threads is not None and threads not in range(_MOST_THREADS + 1):
        raise ValueError(f"threads must be None or a count up to {_MOST_THREADS}, not {threads!r}")
    return int(threads or 0)


def listed(names: str | Iterable[str]) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names)

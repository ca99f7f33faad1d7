"""Several motions among point matches."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._models import Mixture, MixtureFit
from ._options import Count, Distance, Layout, MotionKind, count_range, thread_count
from ._rows import Assignment, Prediction
from ._tables import Block, Floats, numbers_block

_COLUMNS = ("x1", "y1", "x2", "y2")


class Motions(Mixture):
    """Motions from a first frame to a second, as a model file holds them.

    The methods that take a frame read its columns x1, y1, x2 and y2.
    """

    @property
    def kinds(self) -> list[str]:
        """The form of each motion, such as "affine"."""
        return [model["motion"] for model in self._outline["models"]]

    @property
    def matrices(self) -> Floats:
        """Shape (motions, 3, 3), from the first frame to the second. A quadratic flow's is NaN."""
        return matrices_of(self._outline["models"])

    def assign_points(
        self,
        points_a: ArrayLike,
        points_b: ArrayLike,
        *,
        beta: float | None = None,
        distance: Distance = "density",
    ) -> Assignment:
        """`assign` for matches that are given as two arrays of points."""
        return self.assign(_table(points_a, points_b), beta=beta, distance=distance)

    def predict_points(self, points_a: ArrayLike) -> Prediction:
        """`predict` for an array of points. The result's `fitted` says where each most likely goes."""
        return self.predict(_table(points_a))


class MotionFit(MixtureFit, Motions):
    """The result of `plurifit.segment_matches`."""


def segment_matches(
    points_a: ArrayLike,
    points_b: ArrayLike,
    *,
    motion: MotionKind = "affine",
    models: Count = None,
    min_share: float = 0.0,
    layout: Layout = "auto",
    combine: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> MotionFit:
    """Finds the motions among point matches, how many there are, and the wrong matches.

    The result's `labels` give each match's motion from 1, or 0 for a wrong match, and `matrices[m - 1]`
    is motion m. Finding no motion is a result, and not an error.

    Parameters
    ----------
    points_a, points_b
        The x and y of each match in the two frames: shape (matches, 2), or (matches, 1, 2) as in OpenCV.
    motion
        The kind of every motion. "auto" gives each the simplest that explains it.
    models, min_share, layout, combine, seed, threads
        As for `plurifit.fit`.

    Raises
    ------
    ValueError
        For NaN, infinity or a wrong shape.
    """
    table = _table(points_a, points_b)
    options = motion_options(motion, models, min_share, seed, threads) | {
        "layout": layout,
        "combine": combine,
    }
    return MotionFit(_native.segment_matches(table, options), table)


def motion_options(
    motion: MotionKind, models: Count, min_share: float, seed: int, threads: int | None
) -> dict[str, Any]:
    return {
        "motion": motion,
        "models": count_range(models),
        "min_share": min_share,
        "layout": "auto",
        "combine": False,
        "seed": seed,
        "threads": thread_count(threads),
    }


def matrices_of(models: list[dict[str, Any]]) -> Floats:
    matrices = [model.get("matrix", np.full((3, 3), np.nan)) for model in models]
    return np.array(matrices, dtype=np.float64).reshape(-1, 3, 3)


def _table(*frames: ArrayLike) -> _native.Table:
    blocks = [_points(points, frame) for frame, points in enumerate(frames)]
    counts = [len(block[2]) for block in blocks]
    if counts[0] != counts[-1]:
        raise ValueError(f"points_a has {counts[0]} points, but points_b has {counts[-1]}")
    table = _native.Table(blocks)
    table.check_complete(_COLUMNS[: 2 * len(frames)])
    return table


def _points(given: ArrayLike, frame: int) -> Block:
    points, name = np.asarray(given), ("points_a", "points_b")[frame]
    if points.shape[1:] not in ((2,), (1, 2)):
        raise ValueError(f"{name} must have the shape (points, 2) or (points, 1, 2), not {points.shape}")
    if points.dtype.kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {points.dtype}")
    return numbers_block(_COLUMNS[2 * frame : 2 * frame + 2], points if points.ndim == 2 else points[:, 0])

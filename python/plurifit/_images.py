"""Motion layers between two images."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._matches import Motions, matrices_of, motion_options
from ._options import Count, MotionKind
from ._results import Path, Result, held
from ._tables import Floats


class Layers(Result):
    """The result of `plurifit.segment_images`. Layers count from 1, by falling size."""

    _pickled = ("labels", "flow", "occluded", "moving", "warped", "matches", "model")

    def __init__(self, report: _native.Report, shape: tuple[int, ...], bgr: bool) -> None:
        self._report, self._layers, self._shape, self._bgr = report, report.layers(), shape, bgr

    @property
    def n_models(self) -> int:
        """The count of layers. It is 0 if no motion could be found."""
        return len(self._facts["models"])

    @property
    def weights(self) -> Floats:
        """Each layer's share of the pixels."""
        return np.array([layer["weight"] for layer in self._facts["models"]], dtype=np.float64)

    @property
    def matrices(self) -> Floats:
        """Shape (layers, 3, 3), from a to b as in OpenCV. A quadratic flow's is NaN."""
        return matrices_of(self._facts["models"])

    @cached_property
    def labels(self) -> NDArray[np.uint8]:
        """The layer of each pixel of a: shape (height, width). All are 0 if there are no layers."""
        return held(self._layers).labels().reshape(self._shape)

    @cached_property
    def flow(self) -> NDArray[np.float32]:
        """How far right and down each pixel of a moves: shape (height, width, 2)."""
        return held(self._layers).flow().reshape(*self._shape, 2)

    @cached_property
    def occluded(self) -> NDArray[np.bool_]:
        """The pixels of a that b does not show."""
        return held(self._layers).occluded().reshape(self._shape)

    @cached_property
    def moving(self) -> NDArray[np.bool_]:
        """The pixels of a that move against the dominant motion."""
        return held(self._layers).moving().reshape(self._shape)

    @cached_property
    def warped(self) -> NDArray[np.uint8]:
        """b laid onto a by the dominant motion: shape (height, width, 3), with the channels as given."""
        image = held(self._layers).warped().reshape(*self._shape, 3)
        return _swap_red_and_blue(image) if self._bgr else image

    @cached_property
    def matches(self) -> Floats:
        """The point matches that the motions were first found from: rows of x1, y1, x2, y2."""
        return held(self._layers).matches().reshape(-1, 4)

    @cached_property
    def model(self) -> Motions:
        """The layers' motions, to apply to other points."""
        return Motions(held(self._report).model())

    def save(self, path: Path) -> None:
        """Writes a model file, which the command line and `plurifit.load` read."""
        self.model.save(path)


def segment_images(
    a: Any,
    b: Any,
    *,
    bgr: bool = False,
    motion: MotionKind = "affine",
    models: Count = None,
    min_share: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
) -> Layers:
    """Finds the motions from image a to image b, and gives every pixel of a its layer.

    Parameters
    ----------
    a, b
        Pillow images of any mode, or arrays of shape (height, width) or (height, width, channels) with
        1 to 4 channels. The samples may be integers, or floats of any finite range.
    bgr
        Whether the channels of an array are blue, green and red, as OpenCV gives them.
    motion
        The kind of every motion. "auto" gives each the simplest that explains it.
    models, min_share, seed, threads
        As for `plurifit.fit`.

    Raises
    ------
    ValueError
        For NaN, infinity, a wrong shape or images of different sizes.
    """
    first, second = _samples(a, "a", bgr), _samples(b, "b", bgr)
    report = _native.segment_images(first, second, motion_options(motion, models, min_share, seed, threads))
    return Layers(report, first.shape[:2], bgr)


def _samples(image: Any, name: str, bgr: bool) -> NDArray[Any]:
    """Rows, columns and channels of 8 bits, 16 bits or single floats, with red first."""
    if image is None or isinstance(image, str | os.PathLike):
        raise ValueError(f"{name} must be an image that has been read, not {image!r}")
    if hasattr(image, "getbands"):
        # In Pillow's other modes the samples are palette indices, inks or the like.
        is_plain = image.mode in ("L", "LA", "RGB", "RGBA", "F") or image.mode.startswith("I")
        image, bgr = image if is_plain else image.convert("RGB"), False
    samples = np.asarray(image)
    if samples.ndim == 2:
        samples = samples[:, :, None]
    if samples.ndim != 3 or not 1 <= samples.shape[2] <= 4:
        raise ValueError(
            f"{name} must have the shape (height, width) or (height, width, 1 to 4), not {samples.shape}"
        )
    if samples.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {samples.dtype}")
    _native.check_image_size(samples.shape[1], samples.shape[0])
    is_unsigned = samples.dtype.kind == "u" and samples.dtype.itemsize <= 2
    samples = np.require(samples, f"u{samples.dtype.itemsize}" if is_unsigned else np.float32, ["C", "A"])
    return _swap_red_and_blue(samples) if bgr and samples.shape[2] >= 3 else samples


def _swap_red_and_blue(image: NDArray[Any]) -> NDArray[Any]:
    # Whole channels copy several times faster than a view with a reversed last axis does.
    swapped = image.copy()
    swapped[:, :, 0], swapped[:, :, 2] = image[:, :, 2], image[:, :, 0]
    return swapped

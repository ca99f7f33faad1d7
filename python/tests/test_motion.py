"""Matches and images, in the forms that OpenCV and Pillow give."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import plurifit


def test_matches_give_their_motions(matches):
    a, b, truth = matches
    found = plurifit.segment_matches(a.astype(np.float32)[:, None], b.astype(np.float32)[:, None])
    assert_array_equal(found.labels, truth)
    assert found.kinds == ["affine", "affine"]
    assert_allclose(found.matrices[0, :2, :2], [[0.995, -0.1], [0.1, 0.995]], atol=0.002)
    assert_allclose(found.predict_points([[450, 150]]).fitted, [[490, 135]], atol=0.2)
    assert_array_equal(found.assign_points([[450, 150]] * 2, [[490, 135], [0, 0]]).labels, [2, 0])


def test_no_motion_is_a_result():
    found = plurifit.segment_matches(*np.random.default_rng(0).uniform(0, 500, (2, 100, 2)))
    assert (found.matrices.shape, found.labels.tolist()) == ((0, 3, 3), [0] * 100)
    blank = pickle.loads(pickle.dumps(plurifit.segment_images(*np.zeros((2, 64, 80)))))
    assert (blank.matrices.shape, blank.labels.any(), blank.flow.any()) == ((0, 3, 3), False, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a[:-1], "points_b has 229"),
        (lambda a: a.T, "shape"),
        (lambda a: a.ravel(), "shape"),
        (lambda a: None, "shape"),
        (lambda a: a.astype(str), "real numbers"),
        (lambda a: a * [1, np.nan], "'y2' is NaN at index 0"),
    ],
)
def test_bad_points_are_refused(matches, change, message):
    with pytest.raises(ValueError, match=message):
        plurifit.segment_matches(matches[0], change(matches[1]))


@pytest.fixture(scope="module")
def frames():
    """A textured backdrop moves 3 pixels right, and a square on it 6 pixels down."""
    rng = np.random.default_rng(0)
    texture = np.asarray(Image.fromarray(rng.integers(0, 256, (60, 80, 3), np.uint8)).resize((320, 240)))
    a, b = texture[:150, 3:203].copy(), texture[:150, :200].copy()
    a[40:110, 60:130] = b[46:116, 60:130] = texture[160:230, 240:310]
    return a, b


FORMS = {
    "colour": lambda image: image,
    "grey": lambda image: image[:, :, 1],
    "16 bits": lambda image: image.astype(">u2") * 257,
    "floats": lambda image: image / 255,
    "integers": lambda image: np.asfortranarray(image, dtype=int),
    "Pillow with alpha": lambda image: Image.fromarray(image).convert("RGBA"),
    "Pillow with a palette": lambda image: Image.fromarray(image).quantize(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_image_gives_the_layers_and_their_flow(frames, form):
    layers = plurifit.segment_images(*map(form, frames))
    square = np.zeros((150, 200), bool)
    square[40:110, 60:130] = True
    assert np.mean(layers.labels == 1 + square) > 0.97
    assert_array_equal(layers.moving, layers.labels == 2)
    assert_allclose(layers.flow[[20, 75], [30, 95]], [[3, 0], [0, 6]], atol=0.15)
    assert_allclose(layers.matrices[0], [[1, 0, 3], [0, 1, 0], [0, 0, 1]], atol=0.15)


def test_opencvs_channel_order_changes_only_the_warped_image(frames):
    plain = plurifit.segment_images(*frames)
    swapped = plurifit.segment_images(*(image[:, :, ::-1] for image in frames), bgr=True)
    assert swapped.to_dict() == plain.to_dict()
    assert_array_equal(swapped.warped, plain.warped[:, :, ::-1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda image: image[1:], "differ in size"),
        (lambda image: image.transpose(2, 0, 1), "shape"),
        (lambda image: image[None], "shape"),
        (lambda image: image[:0], "empty"),
        (lambda image: image * np.nan, "NaN"),
        (lambda image: None, "not None"),
        (lambda image: np.broadcast_to(np.uint8(0), (10**6, 10**6)), "limit"),
    ],
)
def test_bad_images_are_refused(frames, change, message):
    with pytest.raises(ValueError, match=message):
        plurifit.segment_images(frames[0], change(frames[1]))

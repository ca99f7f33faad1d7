"""Errors, pickles, plots, the notebook display and the documented examples."""

import doctest
import pickle
import re
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

import plurifit
from plurifit import MixingClassifier, MultiModelRegressor


def test_one_gaussian_model_has_the_textbook_errors():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 2_000))
    found = plurifit.fit("y ~ x", {"x": x, "y": y}, models=1, noise="gaussian", outliers=False)
    peer = stats.linregress(x, y)
    errors = np.array([peer.intercept_stderr, peer.stderr])
    assert_allclose(found.standard_errors, [errors], rtol=0.05)
    ends = np.array([peer.intercept, peer.slope])[:, None] + 1.96 * errors[:, None] * [-1, 1]
    assert_allclose(found.intervals, [ends], atol=0.003)


def test_a_prediction_gives_every_model(lines):
    predicted = plurifit.fit("y ~ x", lines).predict({"x": [1, 100, np.nan]})
    assert_allclose(predicted.responses[0], [3, 7], atol=0.03)
    assert_allclose(predicted.high[0] - predicted.low[0], 2 * 1.96 * 0.1, rtol=0.2)
    assert_allclose(predicted.mean[0], predicted.probabilities[0] @ predicted.responses[0], rtol=1e-6)
    assert predicted.labels.tolist() == [1, 1, -1]
    assert predicted.ambiguous.tolist() == [True, True, False]
    assert predicted.extrapolated.tolist() == [False, True, False]


def test_a_pickle_keeps_the_results_and_not_the_rows(lines):
    found = plurifit.fit("y ~ x", lines, combine=True)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy.summary(), copy.to_dict()) == (found.summary(), found.to_dict())
    assert sum(copy.candidates.values()) == pytest.approx(1)
    assert_array_equal(pickle.loads(pickle.dumps(copy)).labels, lines.truth)
    assert_array_equal(copy.assign(lines).probabilities, found.assign().probabilities)
    assert copy.picture(lines).svg == found.picture().svg
    for needs_rows in (copy.assign, copy.plot, copy.report):
        with pytest.raises(ValueError, match="pickled"):
            needs_rows()


def test_the_plot_is_in_the_datas_units(lines):
    model, ax = MultiModelRegressor().fit(lines[["x"]], lines.y), Figure().subplots()
    assert model.plot(ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")
    for line, (intercept, slope) in zip(ax.lines, [(1, 2), (8, -1)], strict=True):
        assert_allclose(line.get_ydata(), intercept + slope * line.get_xdata(), atol=0.06)
    assert_array_equal(ax.collections[-1].get_offsets(), lines[["x", "y"]][:10])


def test_the_users_text_stays_text(lines):
    name = "$\\x$ <script>"
    found = plurifit.fit("y ~ .", {name: lines.x, "other": lines.index % 2, "y": lines.y})
    assert "<script>" not in found._repr_html_()
    ax = found.plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == "fitted y"


def test_a_notebook_shows_the_summary_and_the_picture(lines):
    for model, y in [(MultiModelRegressor(), lines.y), (MixingClassifier(permutations=2), lines.truth)]:
        assert 'alt="plurifit"' not in model._repr_mimebundle_()["text/html"]
        shown = model.fit(lines[["x"]], y)._repr_mimebundle_()["text/html"]
        assert 'alt="plurifit"' in shown
        assert model.summary().splitlines()[0] in shown


def test_a_picture_is_saved_in_the_format_of_its_name(lines, tmp_path):
    picture = plurifit.fit("y ~ x", lines).picture()
    picture.save(tmp_path / "fit.PNG")
    assert Image.open(tmp_path / "fit.PNG").format == "PNG"
    with pytest.raises(ValueError, match="must end in"):
        picture.save(tmp_path / "fit.jpg")


def test_the_docstrings_examples_hold():
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "plurifit"]
    outcomes = [doctest.testmod(module) for module in modules]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_the_manuals_examples_run(root, tmp_path, monkeypatch):
    (tmp_path / "assets").symlink_to(root / "assets")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL):
        exec(example, names)
    assert names["layers"].n_models == 4

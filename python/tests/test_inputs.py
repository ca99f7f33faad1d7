"""Every usual kind of array and frame gives the same fit, and bad input gives a clear error."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plurifit
from plurifit import MixingClassifier, MultiModelRegressor


def unaligned(X):
    packed = np.zeros(len(X), dtype=[("flag", "u1"), ("x", "f8", X.shape[1:])])
    packed["x"] = X
    return packed["x"]


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "int64": lambda X: X.astype(np.int64),
    "int16": lambda X: X.astype(np.int16),
    "uint8": lambda X: X.astype(np.uint8),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 3, axis=0)[::3],
    "reversed": lambda X: np.flip(np.flip(X).copy()),
    "unaligned": unaligned,
    "read-only": read_only,
    "lists": np.ndarray.tolist,
}


@pytest.fixture(scope="module")
def whole():
    """Whole numbers that every type can hold, on two planes. There are more than a copy's tile holds."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 30, (9_000, 2)).astype(float)
    y = np.where(np.arange(len(X)) % 3, X @ [1, 2], 200 - X @ [2, 1]) + rng.integers(0, 5, len(X))
    return X, y, MultiModelRegressor().fit(X, y)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_array_gives_the_same_fit(whole, form):
    X, y, plain = whole
    other = MultiModelRegressor().fit(form(X), form(y))
    assert_allclose(other.coef_, [[1, 2], [-2, -1]], atol=0.02)
    assert other.result_.to_json() == plain.result_.to_json()
    assert_array_equal(other.predict(form(X[:50])), plain.predict(X[:50]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_gives_the_same_fit_under_its_own_names(whole, frame):
    X, y, plain = whole
    data = frame({"y": X[:, 0], "cost ($)": X[:, 1].astype(int), "a `b`": y})
    other = MultiModelRegressor().fit(data[["y", "cost ($)"]], data["a `b`"])
    assert_array_equal(other.coef_, plain.coef_)
    assert list(other.feature_names_in_) == ["y", "cost ($)"]
    with pytest.raises(ValueError, match="feature names should match"):
        other.predict(data[["cost ($)", "y"]])


LABELS = ["b", "a", None, "c"] * 15
COLUMNS = {
    "list": LABELS,
    "list with NaN": [label or np.nan for label in LABELS],
    "objects": np.array(LABELS, dtype=object),
    "masked": np.ma.masked_equal(np.array([label or "-" for label in LABELS]), "-"),
    "pandas objects": pd.Series(LABELS, dtype=object),
    "pandas strings": pd.Series(LABELS, dtype="string"),
    "pandas categories": pd.Series(pd.Categorical(LABELS, ["c", "unused", "b", "a"])),
    "Polars strings": pl.Series(LABELS),
    "Polars categories": pl.Series(LABELS, dtype=pl.Categorical),
    "Polars enum": pl.Series(LABELS, dtype=pl.Enum(["c", "unused", "b", "a"])),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_of_labels_gives_one_term_a_level(column):
    found = plurifit.fit("y ~ kind", {"kind": column, "y": [3, 1, 50, 7] * 15})
    assert (found.terms, found.dropped_rows) == (["(Intercept)", "kindb", "kindc"], 15)
    assert_allclose(found.coefficients, [[1, 2, 6]], atol=1e-6)


@pytest.mark.parametrize(
    "series",
    [
        lambda cells: pd.Series(cells).convert_dtypes(),
        lambda cells: pd.Series(cells, dtype=object),
        pl.Series,
        list,
    ],
)
def test_numbers_and_truth_values_may_have_gaps(series):
    x, on = [None, *range(1, 40)], [True, False] * 19 + [True, None]
    y = [2 * row + 5 * bool(flag) for row, flag in enumerate(on)]
    found = plurifit.fit("y ~ x + on", {"x": series(x), "on": series(on), "y": y})
    assert (found.terms, found.dropped_rows) == (["(Intercept)", "x", "onTrue"], 2)
    assert_allclose(found.coefficients, [[0, 2, 5]], atol=1e-6)


NOONS = pd.date_range("2024-01-01 12:00", periods=80)
TIMES = {
    "pandas": pd.Series(NOONS),
    "pandas with a zone": pd.Series(NOONS.tz_localize("UTC").tz_convert("Asia/Tokyo")),
    "Polars with a zone": pl.Series(NOONS.to_numpy()).dt.convert_time_zone("Asia/Tokyo"),
    "pandas text": pd.Series(NOONS.astype(str)),
    "pandas periods": pd.Series(NOONS.to_period("h")),
    "Polars text": pl.Series(NOONS.strftime("%Y-%m-%dT14:00+02:00").tolist()),
    "NumPy": NOONS.to_numpy().astype("datetime64[h]"),
    "Python": [noon.to_pydatetime().replace(tzinfo=datetime.timezone.utc) for noon in NOONS],
}


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_a_break_between_two_noons_is_at_midnight(times):
    level = np.repeat([10.0, 20.0], [31, 49]) + np.random.default_rng(0).normal(size=80)
    found = plurifit.fit("level ~ 1", {"day": times, "level": level}, domain="day")
    assert_array_equal(found.breaks, [np.datetime64("2024-02-01")])
    assert found.break_intervals[0, 0] <= found.breaks[0] <= found.break_intervals[0, 1]


def test_groups_that_floats_cannot_tell_apart_stay_apart(lines):
    rows = lines[lines.truth > 0]
    found = plurifit.fit("y ~ x", rows.assign(id=2**60 + rows.truth), group="id")
    assert_array_equal(found.labels, rows.truth)


def test_columns_that_the_formula_does_not_name_may_hold_anything(lines):
    assert plurifit.fit("Y ~ X", lines.assign(notes=[[1j]] * len(lines))).n_models == 2


@pytest.mark.parametrize("estimator", [MultiModelRegressor(), MixingClassifier()])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "inf")])
def test_nan_and_infinity_are_refused(lines, estimator, value, word):
    X, y = lines[["x"]].to_numpy(copy=True), lines.truth.to_numpy(float, copy=True)
    y[7] = value
    with pytest.raises(ValueError, match=word):
        estimator.fit(X, y)
    X[5] = value
    with pytest.raises(ValueError, match=f"'x0' is {word}.* at index 5"):
        estimator.fit(X, lines.truth)


def test_masked_cells_and_missing_classes_are_refused(lines):
    X = lines[["x"]].to_numpy()
    with pytest.raises(ValueError, match="X has masked"):
        MultiModelRegressor().fit(np.ma.masked_greater(X, 1), lines.y)
    with pytest.raises(ValueError, match="y has masked"):
        MultiModelRegressor().fit(X, np.ma.masked_greater(lines.y, 10))
    with pytest.raises(ValueError, match="missing class"):
        MixingClassifier().fit(X, lines.truth.map({1: "a", 2: "b"}).astype("string"))


@pytest.mark.parametrize("estimator", [MultiModelRegressor(), MixingClassifier()])
@pytest.mark.parametrize(
    ("x_shape", "y_shape"),
    [
        ((20,), (20,)),
        ((20, 2, 1), (20,)),
        ((20, 2), (19,)),
        ((20, 2), (20, 2)),
        ((0, 2), (0,)),
        ((20, 0), (20,)),
    ],
)
def test_wrong_shapes_are_refused(estimator, x_shape, y_shape):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"array|rows"):
        estimator.fit(rng.normal(size=x_shape), rng.integers(2, size=y_shape))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ truht", {}, "did you mean 'truth'"),
        ("y ~ x +", {}, "cannot read the formula"),
        ("y ~ x + I(2 * x)", {}, "collinear"),
        (None, {}, "give a formula"),
        ("y ~ x", {"models": 1000}, "past the limit"),
        ("y ~ x", {"models": -1}, "must be a count"),
        ("y ~ x", {"models": 2.5}, "must be a count"),
        ("y ~ x", {"models": (3, 2)}, "must rise"),
        ("y ~ x", {"noise": "pink"}, "noise must be one of 'auto', 'gaussian'"),
        ("y ~ x", {"seed": -1}, "seed cannot be -1"),
        ("y ~ x", {"min_share": float("nan")}, "least share"),
        ("y ~ x", {"threads": 10**6}, "threads must be"),
        ("y ~ x", {"weights": "w"}, "there is no column 'w'"),
    ],
)
def test_the_messages_name_the_cause(lines, formula, options, message):
    with pytest.raises(ValueError, match=message):
        plurifit.fit(formula, lines, **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1, 2, 3], "y": [1, 2]}, "has 2 rows"),
        ({"x": np.ones((3, 2)), "y": [1, 2, 3]}, "one column"),
        ({"x": [1j, 2, 3], "y": [1, 2, 3]}, "real numbers"),
        ({"x": [1, 2, np.inf, 4, 5], "y": [1, 2, 3, 4, 5]}, "row 3"),
        ({"x": [], "y": []}, "row"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "two columns are named 'x'"),
    ],
)
def test_a_frame_that_cannot_be_used_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        plurifit.fit("y ~ x", data)


def test_files_fail_with_the_usual_exceptions(lines, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        plurifit.load(tmp_path / "absent.json")
    with pytest.raises(FileNotFoundError):
        plurifit.fit("y ~ x", lines).save(tmp_path / "absent/model.json")
    (tmp_path / "new.json").write_text('{"format": 99}')
    with pytest.raises(ValueError, match="upgrade"):
        plurifit.load(tmp_path / "new.json")

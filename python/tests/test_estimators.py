"""The scikit-learn estimators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from plurifit import MixingClassifier, MultiModelRegressor

EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weights are relative, so a weight of 2 is not a second row; and the check has more columns than rows"
    )
}


@parametrize_with_checks(
    [
        MultiModelRegressor(),
        MixingClassifier(permutations=3),
        MixingClassifier(["logistic", GaussianNB()], permutations=3),
    ],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_attributes_hold_the_truth(lines):
    X, y = lines[["x"]], lines.y
    model = MultiModelRegressor().fit(X, y)
    assert (model.n_models_, model.term_names_, len(model.breaks_)) == (2, ["x"], 0)
    assert np.all(np.abs(model.coef_ - [[2], [-1]]) < 4 * model.coef_errors_)
    assert_allclose(model.intercept_, [1, 8], atol=0.06)
    assert_allclose(model.weights_, [2 / 3, 1 / 3], atol=0.01)
    assert_array_equal(model.labels_, lines.truth)
    assert_array_equal(model.assign(X, y).labels, lines.truth)
    # With x alone, every row goes to the commoner of two models that apply everywhere.
    assert np.all(model.assign(X, y, beta=1).labels == 1)
    assert_allclose(model.predict(X), 1 + 2 * lines.x, atol=0.06)
    assert model.risk(X, y, labels=lines.truth).misclassification < 1e-6


def test_one_gaussian_model_is_weighted_least_squares():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, 3)), rng.uniform(0.5, 2, 200)
    y = X @ [1, -2, 3] + rng.normal(size=200)
    for fit_intercept in (True, False):
        ours = MultiModelRegressor(1, noise="gaussian", outliers=False, fit_intercept=fit_intercept)
        ours.fit(X, y, weights)
        peer = LinearRegression(fit_intercept=fit_intercept).fit(X, y, weights)
        assert_allclose(ours.coef_, [peer.coef_], atol=1e-5)
        assert_allclose(ours.intercept_, [peer.intercept_], atol=1e-5)


def test_a_response_that_no_input_explains_still_gets_a_model():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(size=(200, 10)), rng.integers(3, size=200)
    assert MultiModelRegressor(1).fit(X, y).predict(X).mean() == pytest.approx(y.mean(), abs=0.2)


def test_each_model_takes_the_terms_that_suit_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, 400)
    y = np.where(x < 1, x, 5 + 4 * x**2) + rng.normal(0, 0.05, 400)
    model = MultiModelRegressor(terms=["x0", "I(x0^2)"], domain=0).fit(x[:, None], y)
    assert_allclose(model.coef_, [[1, 0], [0, 4]], atol=0.05)
    assert_allclose(model.breaks_, [1], atol=0.02)


def test_groups_settle_rows_that_lie_between_the_models():
    rng = np.random.default_rng(0)
    groups, X = np.arange(600) // 30, rng.uniform(size=(600, 1))
    truth = np.where(groups % 3, 1, 2)
    y = truth + rng.normal(0, 0.5, 600)
    model = MultiModelRegressor().fit(X, y, groups=groups)
    assert_array_equal(model.assign(X, y, groups=groups).labels, truth)
    assert np.mean(model.assign(X, y).labels == truth) < 0.9


def test_a_search_by_log_score_finds_the_count(lines):
    pipeline = make_pipeline(StandardScaler(), MultiModelRegressor())
    search = GridSearchCV(
        pipeline,
        {"multimodelregressor__n_models": [1, 2]},
        scoring=lambda fitted, X, y: fitted[-1].log_score(fitted[:-1].transform(X), y),
        cv=KFold(3, shuffle=True, random_state=0),
    )
    assert search.fit(lines[["x"]], lines.y).best_estimator_[-1].n_models_ == 2


def test_a_failed_fit_leaves_no_stale_result(lines):
    model = MultiModelRegressor().fit(lines[["x"]], lines.y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((5, 3), np.nan), np.ones(5))
    with pytest.raises(NotFittedError):
        model.summary()


@pytest.fixture
def disc():
    """The class is whether a point lies in a disc, which no line can tell."""
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    return X, np.where(np.hypot(*X.T) < 0.7, "in", "Out")


def test_probabilities_follow_the_order_of_the_classes(disc):
    # NumPy sorts "Out" first, and a model file sorts it last.
    model = MixingClassifier(permutations=5).fit(*disc)
    assert list(model.classes_) == ["Out", "in"]
    assert_allclose(model.predict_proba([[1, 1], [0, 0]]), np.eye(2), atol=0.1)


def test_the_users_own_classifiers_are_mixed_by_merit(disc):
    X, y = disc
    candidates = ["logistic", LogisticRegression(), ("near", KNeighborsClassifier())]
    model = MixingClassifier(candidates, permutations=5).fit(X, y)
    assert model.candidate_names_ == ["logistic", "LogisticRegression", "near"]
    assert_allclose(model.weights_, [0, 0, 1], atol=1e-6)
    assert_allclose(model.predict_proba(X), KNeighborsClassifier().fit(X, y).predict_proba(X))
    assert not hasattr(candidates[1], "coef_")
    with pytest.raises(ValueError, match="pickle"):
        model.save("unwritten.json")


def test_equal_candidates_keep_their_prior(disc):
    model = MixingClassifier([GaussianNB(), GaussianNB()], prior=[1, 3], permutations=3).fit(*disc)
    assert_allclose(model.weights_, [0.25, 0.75])


def test_the_seed_reaches_the_users_classifiers(disc):
    model = MixingClassifier([make_pipeline(StandardScaler(), ExtraTreeClassifier())], permutations=2)
    first, second = (clone(model).fit(*disc).predict_proba(disc[0] + 0.05) for _ in range(2))
    assert_array_equal(first, second)


def test_candidates_may_read_documents():
    documents, y = ["good fine film", "bad dull film"] * 20, [1, 0] * 20
    candidates = [make_pipeline(CountVectorizer(), MultinomialNB()), DummyClassifier()]
    assert list(MixingClassifier(candidates, permutations=3).fit(documents, y).predict(["dull", "fine"])) == [
        0,
        1,
    ]


class Interrupted(DummyClassifier):
    def fit(self, X, y):
        raise KeyboardInterrupt


def test_a_failing_candidate_is_reported_and_left_out(disc):
    with pytest.warns(FitFailedWarning, match="MultinomialNB failed 3 times: Negative values"):
        model = MixingClassifier([MultinomialNB(), GaussianNB()], permutations=3).fit(*disc)
    assert (list(model.weights_), model.estimators_[0]) == ([0, 1], None)
    with pytest.raises(ValueError, match="Negative values"):
        MixingClassifier([MultinomialNB()]).fit(*disc)
    with pytest.raises(ValueError, match="predict_proba"):
        MixingClassifier([LinearSVC()]).fit(*disc)
    with pytest.raises(ValueError, match="acm"):
        MixingClassifier([GaussianNB()], method="bic").fit(*disc)
    with pytest.raises(KeyboardInterrupt):
        MixingClassifier([GaussianNB(), Interrupted()]).fit(*disc)

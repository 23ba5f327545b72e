"""The estimators inside scikit-learn."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, exceptions
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils import estimator_checks, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import heed
from support import CNN, SAMPLES, cnn, reviews

TEXTS, POSITIONS = reviews()
LABELS = np.array(["neg", "pos"])[POSITIONS]
EMBEDDER = SAMPLES / "model-v2/pretrained-embed"
ALL = [heed.TextClassifier, heed.TextRegressor, heed.Tagger, heed.Translator, heed.Embedder, heed.LanguageModel]


@pytest.mark.parametrize("kind", ALL)
def test_parameters_follow_the_conventions(kind):
    for check in ("get_params_invariance", "set_params", "estimator_cloneable", "estimator_repr", "valid_tag_types"):
        getattr(estimator_checks, f"check_{check}")(kind.__name__, kind(epochs=2))
    model = kind(epochs=2, random_state=3)
    assert repr(model) == f"{kind.__name__}(random_state=3, epochs=2)"
    model.lr = 0.5
    other = clone(model).set_params(epochs=4, int8=True)
    assert (other.epochs, other.lr, other.int8, model.epochs) == (4, 0.5, True, 2)
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    assert copy.copy(model).set_params(epochs=9).epochs != model.epochs
    assert (is_classifier(model), is_regressor(model)) == (kind is heed.TextClassifier, kind is heed.TextRegressor)
    with pytest.raises(ValueError, match="no parameter 'epoch'; did you mean 'epochs'"):
        model.set_params(epoch=1)
    with pytest.raises(heed.SettingError, match="did you mean 'random_state'"):
        kind(seed=1)


def test_the_library_checks_settings_at_fit():
    with pytest.raises(heed.SettingError, match="cnn has no setting 'hidden'"):
        cnn(hidden=3).fit(TEXTS, LABELS)
    with pytest.raises(heed.SettingError, match="epochs must be a whole number"):
        cnn(epochs=2.5).fit(TEXTS, LABELS)
    with pytest.raises(heed.SettingError, match="did you mean 'cnn'"):
        heed.TextClassifier("cnm").fit(TEXTS, LABELS)
    with pytest.raises(heed.SettingError, match="`random_state` cannot be -1"):
        cnn(random_state=-1).fit(TEXTS, LABELS)
    model = cnn(epochs=np.float64(2), filters=np.int64(3), hidden=None, balance=np.True_).fit(TEXTS, LABELS)
    assert (model.settings_["epochs"], model.settings_["filters"]) == (2, 3)
    assert heed.models()["cnn"]["epochs"] == "auto"


def test_an_estimator_knows_whether_it_is_fitted(classifier):
    check_is_fitted(classifier)
    check_is_fitted(copy.deepcopy(classifier))
    fresh = clone(classifier)
    assert not hasattr(fresh, "classes_")
    with pytest.raises(exceptions.NotFittedError):
        check_is_fitted(fresh)
    with pytest.raises(exceptions.NotFittedError, match="call fit") as caught:
        fresh.predict(TEXTS)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), heed.NotFittedError)


def test_the_seed_alone_decides_the_model(classifier):
    def probabilities(**parameters):
        return cnn(**parameters).fit(TEXTS, POSITIONS).predict_proba(TEXTS)

    assert np.array_equal(probabilities(random_state=0), classifier.predict_proba(TEXTS))
    assert not np.array_equal(probabilities(random_state=1), classifier.predict_proba(TEXTS))
    assert np.array_equal(*(probabilities(random_state=np.random.RandomState(1)) for _ in range(2)))


def test_cross_validation_gives_the_same_scores_in_worker_processes():
    scoring = ["accuracy", "neg_log_loss", "roc_auc", "f1_macro"]
    here, there = (
        cross_validate(cnn(), TEXTS, LABELS, cv=3, scoring=scoring, n_jobs=jobs, return_estimator=True)
        for jobs in (1, 2)
    )
    assert here["test_accuracy"].min() == here["test_roc_auc"].min() == 1
    assert np.array_equal(here["test_neg_log_loss"], there["test_neg_log_loss"])
    assert there["estimator"][0].predict(["great"]) == ["pos"]
    assert cross_val_predict(cnn(), TEXTS, LABELS, cv=2, method="predict_proba").argmax(1).tolist() == POSITIONS


def lower_case(texts):
    return [text.lower() for text in texts]


def test_a_grid_searches_models_and_their_settings_in_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lower_case), heed.TextClassifier())
    grid = [
        {f"textclassifier__{name}": [value] for name, value in (CNN | {"model": "cnn"}).items()}
        | {"textclassifier__lr": [1e-9, 0.03]},
        {"textclassifier__model": ["auto"], "textclassifier__cost": [1.0]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(np.char.upper(TEXTS), LABELS)
    scores = search.cv_results_["mean_test_score"]
    assert scores[0] < 0.9 and scores[1] == scores[2] == 1
    assert search.best_estimator_[-1].settings_["lr"] == 0.03
    assert search.classes_.tolist() == ["neg", "pos"]
    assert pickle.loads(pickle.dumps(search)).predict(["GREAT"]) == ["pos"]
    assert "TextClassifier" in estimator_html_repr(search)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_decision_function_agrees_with_the_probabilities(classes):
    model = cnn(epochs=1).fit(*reviews(classes))
    logs = model.predict_log_proba(TEXTS)
    assert model.decision_function(TEXTS) == pytest.approx(logs[:, 1] - logs[:, 0] if classes == 2 else logs)


@pytest.mark.parametrize("words", [["great", "what"], ["great", "what", "found"]])
def test_label_columns_are_scored_by_ranking(words):
    y = np.array([[word in text for word in words] for text in TEXTS], int)
    model = heed.TextClassifier().fit(TEXTS, y)
    assert np.array_equal(model.decision_function(TEXTS) > 0, model.predict(TEXTS))
    for scoring in ("roc_auc", "average_precision"):
        assert get_scorer(scoring)(model, TEXTS, y) == pytest.approx(1)


def test_meta_estimators():
    voting = VotingClassifier([("cnn", cnn()), ("auto", heed.TextClassifier())], voting="soft")
    for model in (voting, CalibratedClassifierCV(cnn(), cv=2)):
        assert model.fit(TEXTS, LABELS).predict(["awful plot", "great plot"]).tolist() == ["neg", "pos"]


def test_metadata_routing_reaches_the_score(classifier):
    with config_context(enable_metadata_routing=True):
        assert make_pipeline(classifier).score(["great", "awful"], [1, 1], sample_weight=[3, 1]) == 0.75


def test_weights_for_training_are_refused_and_never_ignored():
    weights = {"sample_weight": np.ones(len(TEXTS))}
    with pytest.raises(TypeError, match="cannot weight rows in training; for rare classes, set `balance`"):
        cnn().fit(TEXTS, LABELS, **weights)
    for routes in (False, True):
        with config_context(enable_metadata_routing=routes), pytest.raises(TypeError, match="cannot weight rows"):
            cross_validate(heed.TextRegressor(), TEXTS, POSITIONS, params=weights, error_score="raise")
    with pytest.raises(TypeError, match="'epochs'; settings .* go to the constructor"):
        cnn().fit(TEXTS, LABELS, epochs=1)
    with pytest.raises(heed.SettingError, match="did you mean 'balance'"):
        cnn(class_weight="balanced")
    assert heed.TextClassifier().fit(TEXTS, LABELS, sample_weight=None).score(TEXTS, LABELS) == 1


def test_a_regressor_is_scored_by_r2():
    values = 1 + 3.5 * np.array(POSITIONS)
    own, theirs = (
        cross_val_score(heed.TextRegressor(), TEXTS, values, cv=KFold(2), scoring=scoring) for scoring in (None, "r2")
    )
    assert own == pytest.approx(theirs)
    assert own.min() > 0.8


@pytest.mark.filterwarnings("ignore::heed.DataWarning")  # The sample knows few words.
def test_an_embedder_is_a_step_that_learns_nothing_from_the_labels():
    vectors = heed.load(EMBEDDER).transform(TEXTS)
    pipeline = make_pipeline(heed.Embedder(EMBEDDER), StandardScaler(), LogisticRegression())
    alone = make_pipeline(StandardScaler(), LogisticRegression())
    assert np.array_equal(
        cross_val_predict(pipeline, TEXTS, LABELS, cv=2, method="predict_proba"),
        cross_val_predict(alone, vectors, LABELS, cv=2, method="predict_proba"),
    )
    assert np.array_equal(clone(heed.load(EMBEDDER)).fit(TEXTS, LABELS).transform(TEXTS), vectors)

    some_labels = np.where(np.arange(len(TEXTS)) % 3 == 0, -1, POSITIONS)
    self_trained = make_pipeline(heed.Embedder(EMBEDDER), SelfTrainingClassifier(LogisticRegression()))
    assert self_trained.fit(TEXTS, some_labels).score(TEXTS, POSITIONS) > 0.8

    table = pd.DataFrame({"text": TEXTS, "length": 1.0}, index=range(100, 180))
    columns = make_column_transformer((heed.Embedder(EMBEDDER), "text"), remainder="passthrough")
    found = columns.set_output(transform="pandas").fit_transform(table)
    assert (found.columns[0], found.index[0]) == ("embedder__embedder0", 100)
    assert np.array_equal(found.to_numpy()[:, :-1], vectors)
    assert np.array_equal(heed.Embedder(EMBEDDER).set_output(transform="polars").transform(TEXTS).to_numpy(), vectors)
    with config_context(transform_output="pandas"):
        assert heed.Embedder(EMBEDDER).transform(table.text).index[0] == 100

"""Labels come back in the type and the form in which they were given."""

import enum
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import heed
from support import SAMPLES, THINGS, WORDS, cnn, command, reviews

TEXTS, POSITIONS = reviews(3)


class Mood(enum.Enum):
    BAD = 1
    GOOD = 2
    FAIR = 3


# The labels of awful, great and middling; their container; and the dtype of the answers.
CASES = {
    "ints": ([10, 9, -1], list, "int64"),
    "huge ints": ([2**70, 1, 2], list, "O"),
    "bools": ([True, False, False], list, "bool"),
    "floats": ([0.1, 2.0, 1e-7], list, "float64"),
    "numbers as strings": (["10", "9", "-1"], list, "O"),
    "odd strings": ([" a", "é\n\0", ""], list, "O"),
    "bytes": ([b"b", b"a", b"c"], list, "O"),
    "numpy scalars": ([np.int8(3), np.int8(1), np.int8(2)], list, "int8"),
    "uint8": ([200, 1, 2], lambda y: np.array(y, "uint8"), "uint8"),
    "float32": (np.float32([0.1, 0.7, 0.3]).tolist(), lambda y: np.array(y, "float32"), "float32"),
    "numpy strings": (["neg", "pos", "so-so"], np.array, "U5"),
    "numpy column": ([3, 1, 2], lambda y: np.array(y)[:, None], "int64"),
    "dates": (list(np.array(["2020-03", "2020-01", "2020-02"], "M8[ns]")), np.array, "M8[ns]"),
    "durations": (list(np.array([3, 1, 2], "m8[s]")), np.array, "m8[s]"),
    "rows of one": ([3, 1, 2], lambda y: [[label] for label in y], "int64"),
    "pandas strings": (["neg", "pos", "so-so"], pd.Series, "O"),
    "pandas objects": ([3, 1, 2], lambda y: pd.Series(y, dtype=object), "int64"),
    "pandas nullable": ([3, 1, 2], lambda y: pd.Series(y, dtype="Int32"), "int32"),
    "pandas categories": ([3, 1, 2], lambda y: pd.Series(pd.Categorical(y, [7, 3, 2, 1])), "int64"),
    "pandas table": ([3, 1, 2], lambda y: pd.DataFrame({"y": y}), "int64"),
    "polars": ([3, 1, 2], lambda y: pl.Series(y, dtype=pl.Int16), "int16"),
    "polars categories": (["z", "a", "m"], lambda y: pl.Series(y, dtype=pl.Categorical), "O"),
    "arrow": ([True, False, False], pa.array, "bool"),
    "arrow dictionary": (["z", "a", "m"], lambda y: pa.array(y).dictionary_encode(), "O"),
}


@pytest.mark.parametrize("case", CASES)
def test_labels_keep_their_type_through_pickle_and_folders(case, tmp_path):
    labels, container, dtype = CASES[case]
    y = container([labels[i] for i in POSITIONS])
    model = cnn().fit(TEXTS, y)
    model.save(tmp_path)
    for one in (model, pickle.loads(pickle.dumps(model)), heed.load(tmp_path)):
        answers = one.predict(WORDS)
        assert list(answers) == labels
        assert answers.dtype == one.classes_.dtype == dtype
        assert dtype != "O" or type(answers[0]) is type(labels[0])
        assert list(one.classes_) == sorted(set(labels))
        assert list(one.classes_[one.predict_proba(WORDS).argmax(1)]) == labels
        assert one.score(TEXTS, y) == 1


def test_other_objects_survive_pickle_and_are_saved_as_strings(tmp_path):
    model = cnn().fit(TEXTS, [list(Mood)[i] for i in POSITIONS])
    assert pickle.loads(pickle.dumps(model)).predict(WORDS).tolist() == list(Mood)
    model.save(tmp_path)
    assert heed.load(tmp_path).predict(WORDS).tolist() == ["Mood.BAD", "Mood.GOOD", "Mood.FAIR"]


def test_spellings_are_not_merged():
    with pytest.warns(heed.DataWarning, match="are different labels"):
        model = cnn().fit(TEXTS, [["1", "1.0", "01"][i] for i in POSITIONS])
    assert model.predict(WORDS).tolist() == ["1", "1.0", "01"]


def test_top_labels_and_explanations_have_the_type_too(classifier):
    [[(first, high), (second, low)]] = classifier.predict_top(["great"], 5)
    assert (first, second) == (1, 0)
    assert [low, high] == pytest.approx(classifier.predict_proba(["great"])[0])
    assert classifier.predict_top(["great"], min_probability=0.5) == [[(1, high)]]
    assert classifier.explain("great").data["label"] == 1
    assert np.exp(classifier.predict_log_proba(["great"]))[0, 1] == pytest.approx(high)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, None], r"y\[1\] is missing"),
        (np.array([0, np.nan]), r"y\[1\] is missing"),
        (pd.Series([0, None], dtype="Int64"), r"y\[1\] is missing"),
        (pd.Series(["a", None], dtype="category"), r"y\[1\] is missing"),
        ([["a"], ["b", None]], r"y\[1\] is missing"),
        ([b"a", b"\xff"], "not UTF-8"),
        ([1, "1"], "mixes labels of the types int and str"),
        ([["a"], "b"], "other rows are lists"),
        (np.array([[0, 1], [2, 0]]), r"y\[1, 0\] is 2"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(heed.Error, match=message):
        cnn().fit(["awful", "great"], labels)


def test_a_blank_in_a_list_is_no_label():
    texts, labels = reviews()
    model = cnn().fit(texts, [["", "a,b"][bool(label)].split(",") for label in labels])
    assert model.classes_.tolist() == ["a", "b"]


def test_one_class_is_too_few():
    with pytest.raises(heed.Error, match="two classes or more"):
        cnn().fit(TEXTS, [1] * len(TEXTS))


def test_quantities_are_no_classes():
    with pytest.raises(heed.Error, match="use a TextRegressor"):
        cnn().fit(TEXTS, np.linspace(0, 1, len(TEXTS)))


SETS = [[], ["awful"], ["great"], ["awful", "great"]]
POSTS = [f"{start} {thing} {' and '.join(words)}" for start in ("a", "the", "my") for thing in THINGS for words in SETS]
FLAGS = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]] * 30)  # No text has the second label.


@pytest.mark.parametrize("container", [list, lambda y: [set(row) for row in y], pd.Series, pl.Series, pa.array])
def test_lists_of_labels(container, tmp_path):
    y = container([[len(word) * (word == "great") for word in words] for words in SETS] * 30)
    heed.TextClassifier().fit(POSTS, y).save(tmp_path)
    model = heed.load(tmp_path)
    assert model.classes_.tolist() == [0, 5]
    assert model.predict(POSTS[:4]).tolist() == [[], [0], [5], [0, 5]]
    assert model.score(POSTS, y) == 1
    assert model.score(POSTS[1:3], [[0], [5]]) == 1
    with pytest.raises(heed.Error, match="gives several labels"):
        model.score(POSTS[:2], [0, 5])


@pytest.mark.parametrize(
    ("y", "classes", "dtype"),
    [
        (FLAGS, [0, 1, 2], "int64"),
        (FLAGS.tolist(), [0, 1, 2], "int64"),
        (scipy.sparse.csr_matrix(FLAGS.astype("int8")), [0, 1, 2], "int8"),
        (pd.DataFrame(FLAGS == 1, columns=["z", "never", "a"]), ["z", "never", "a"], "bool"),
    ],
)
def test_a_matrix_of_flags(y, classes, dtype, tmp_path):
    heed.TextClassifier().fit(POSTS, y).save(tmp_path)
    model = heed.load(tmp_path)
    assert model.classes_.tolist() == classes
    assert model.predict(POSTS).dtype == dtype
    assert np.array_equal(model.predict(POSTS), FLAGS)
    assert model.predict_proba(POSTS)[:, 1].max() == 0
    assert model.score(POSTS, y) == model.score(POSTS, FLAGS) == 1


@pytest.mark.filterwarnings("ignore:.*also in training")
def test_score_and_evaluate_read_a_matrix_in_the_order_of_the_classes(tmp_path):
    y = [[1 + WORDS.index(word) for word in words] for words in SETS] * 30
    model = heed.TextClassifier().fit(POSTS, y)
    assert model.classes_.tolist() == [1, 2]
    assert model.score(POSTS, FLAGS[:, ::2]) == model.evaluate(POSTS, FLAGS[:, ::2])["accuracy"] == 1
    model.fit(POSTS, pd.DataFrame(FLAGS, columns=["z", "never", "a"])).save(tmp_path)
    assert model.evaluate(POSTS, FLAGS)["accuracy"] == 1
    with pytest.raises(heed.Error, match="a set of labels for each text"):
        heed.TextClassifier(init=tmp_path).fit(POSTS, [["a"], ["z"], ["a"], ["z"]] * 30)


def test_a_folder_of_the_command_line_has_strings_and_scores_numbers(tmp_path):
    y = [[10, 9, 2][i] for i in POSITIONS]
    pd.DataFrame({"text": TEXTS, "label": y}).to_csv(tmp_path / "a.csv", index=False)
    command("train", "--data", tmp_path / "a.csv", "--out", tmp_path / "run")
    model = heed.load(tmp_path / "run")
    assert model.classes_.tolist() == ["10", "2", "9"]
    assert model.predict(WORDS).tolist() == ["10", "9", "2"]
    assert model.score(TEXTS, y) == model.score(TEXTS, np.array(y, float)) == 1
    assert model.score(WORDS, [10, 9, 77], sample_weight=[1, 2, 1]) == 0.75
    assert model.score(WORDS, ["10", "9.0", " 2"]) == 1  # As in heed eval.
    with pytest.raises(heed.Error, match="are not the model's"):
        model.score(WORDS, ["x", "y", "z"])


def test_a_model_that_goes_on_keeps_its_classes_sorted(tmp_path):
    texts, labels = reviews()
    cnn().fit(texts, np.array(labels) + 5).save(tmp_path)
    model = heed.TextClassifier(init=tmp_path, epochs=8).fit(TEXTS, [[5, 6, 1][i] for i in POSITIONS])
    assert model.model_ == "cnn"
    assert model.classes_.tolist() == [1, 5, 6]
    assert model.predict(WORDS).tolist() == [5, 6, 1]


def test_an_update_from_a_file_keeps_the_types_and_order_of_labels(tmp_path):
    table = pd.DataFrame({"comment": TEXTS} | {name: np.equal(POSITIONS, i) * 1 for i, name in enumerate("zam")})
    table["stars"] = np.array([5, 6, 1])[POSITIONS]
    table.to_csv(tmp_path / "all.csv", index=False)

    def updated(model, name, data="all.csv"):
        model.save(tmp_path / name)
        rows = ["--data", tmp_path / data, "--test", tmp_path / data]
        command("train", *rows, "--init", tmp_path / name, "--out", tmp_path / f"{name}2")
        return heed.load(tmp_path / f"{name}2")

    flags = updated(cnn().fit(table["comment"], table[["z", "a", "m"]]), "flags")
    assert flags.classes_.tolist() == ["z", "a", "m"]
    assert flags.predict(WORDS).shape == (3, 3)

    old = table[table["stars"] > 1]
    first = cnn().fit(old["comment"], old["stars"])
    stars = updated(first, "stars")
    assert stars.classes_.tolist() == [1, 5, 6]
    assert stars.classes_[stars.predict_proba(WORDS).argmax(1)].tolist() == stars.predict(WORDS).tolist() == [5, 6, 1]
    table.astype({"stars": float}).to_csv(tmp_path / "floats.csv", index=False)
    assert updated(first, "floats", "floats.csv").classes_.tolist() == [1, 5, 6]
    table.replace({"stars": {1: "none"}}).to_csv(tmp_path / "mixed.csv", index=False)
    with pytest.warns(heed.DataWarning, match="all are now strings"):
        assert updated(first, "mixed", "mixed.csv").classes_.tolist() == ["5", "6", "none"]


def test_the_stored_sample_of_label_types(tmp_path):
    model = heed.load(SAMPLES / "model-v2/cnn-label-types")
    assert model.classes_.dtype == "int16"
    assert model.classes_.tolist() == [9, 10]
    assert model.predict(["awful", "great"]).tolist() == [9, 10]

    shutil.copytree(SAMPLES / "model-v2/cnn-label-types", tmp_path / "later")
    config = json.loads((tmp_path / "later/config.json").read_text())
    config["reading"]["label_types"]["version"] = 2
    (tmp_path / "later/config.json").write_text(json.dumps(config))
    with pytest.raises(heed.Error, match="version 2"):
        heed.load(tmp_path / "later")

"""Texts in every container, and odd ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import heed
from support import ENCODER, SAMPLES, THINGS, cnn, command, reviews

TEXTS = ["awful plot", "great cast", "the film was great"]

CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "bytes": lambda texts: [text.encode() for text in texts],
    "rows of one": lambda texts: [[text] for text in texts],
    "numpy": np.array,
    "numpy objects": lambda texts: np.array(texts, object),
    "numpy bytes": lambda texts: np.array(texts, "S"),
    "numpy column": lambda texts: np.array(texts)[:, None],
    "numpy scalars": lambda texts: list(np.array(texts)),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas categories": lambda texts: pd.Series(texts, dtype="category"),
    "pandas index": pd.Index,
    "pandas table": lambda texts: pd.DataFrame({"text": texts}),
    "polars": pl.Series,
    "polars table": lambda texts: pl.DataFrame({"text": texts}),
    "arrow": pa.array,
    "arrow chunks": lambda texts: pa.chunked_array([texts[:1], texts[1:]]),
    "arrow table": lambda texts: pa.table({"text": texts}),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_answers(classifier, name):
    assert np.array_equal(classifier.predict_proba(CONTAINERS[name](TEXTS)), classifier.predict_proba(TEXTS))


def test_rows_go_together_by_position_and_not_by_index(classifier):
    texts, labels = reviews()
    model = cnn().fit(CONTAINERS["pandas"](texts), pd.Series(labels))
    assert np.array_equal(model.predict_proba(TEXTS), classifier.predict_proba(TEXTS))


@pytest.mark.parametrize(
    "texts",
    [
        ["a", None],
        ["a", float("nan")],
        ["a", pd.NA],
        pd.Series(["a", None]),
        pd.Series(["a", None], dtype="string"),
        pl.Series(["a", None]),
        pa.array(["a", None]),
        np.ma.array(["a", "b"], mask=[0, 1]),
    ],
)
def test_a_missing_text_is_an_error_that_names_its_row(classifier, texts):
    with pytest.raises(heed.Error, match=r"X\[1\] is missing"):
        classifier.predict(texts)
    with pytest.raises(ValueError, match=r"X\[1\] is missing"):
        cnn().fit(texts, [0, 1])


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        ("great", TypeError, "not a single string"),
        (b"great", TypeError, "not a single string"),
        ({"a", "b"}, TypeError, "not set"),
        ({"text": ["a"]}, TypeError, "not dict"),
        (None, TypeError, "not NoneType"),
        (np.array("great"), TypeError, "shape"),
        (["a", 7], TypeError, r"X\[1\] must be a string, not int"),
        ([b"caf\xe9"], heed.Error, r"X\[0\] is not UTF-8 at byte 3"),
        (pd.DataFrame({"a": ["x"], "b": ["y"], "c": ["z"]}), heed.Error, "but it has 3"),
        ([("a", "b"), "c"], heed.Error, "all pairs"),
        ([("a", "b")], heed.SettingError, "pairs"),
    ],
)
def test_what_is_no_column_of_texts_is_refused(classifier, texts, error, message):
    with pytest.raises(error, match=message):
        classifier.predict(texts)


def test_odd_characters_shift_no_answer():
    odd = ["{} \n film", "\r\n{}\r", "film\0 {}", "{} \ud83d", "\ufeff{}\u2028", "{}\t😀", '"{}",']
    texts, labels = reviews()
    model = heed.TextClassifier().fit([odd[i % 7].format(text) for i, text in enumerate(texts)], labels)
    asked = [form.format(word) for form in odd for word in ("awful", "great")]
    assert model.predict(asked).tolist() == [0, 1] * 7
    assert np.array_equal(model.predict_proba(["great \ud83d"]), model.predict_proba(["great \ufffd"]))


def test_no_texts_and_empty_texts_have_answers(classifier):
    assert classifier.predict([]).shape == (0,)
    assert classifier.predict_proba([]).shape == (0, 2)
    with pytest.warns(heed.DataWarning, match="2 texts had no known token"):
        assert classifier.predict(["", " ", "great"])[2] == 1


@pytest.mark.parametrize("none", [[], np.array([]), pd.DataFrame([]), pl.DataFrame(), pa.table({})])
def test_reranking_no_pairs_gives_no_scores(none):
    assert heed.load(SAMPLES / "model-v2/pretrained-pairs").predict(none).shape == (0,)


def test_many_texts_keep_their_order_across_batches(classifier):
    labels = np.random.default_rng(0).integers(2, size=2500)
    assert np.array_equal(classifier.predict(np.array(TEXTS)[labels]), labels)


def test_blank_training_texts_are_skipped_with_a_warning():
    texts, labels = reviews()
    with pytest.warns(heed.DataWarning, match="skipped 2 of the examples: no text") as caught:
        model = cnn().fit([*texts, "", " "], [*labels, 0, -1])
    assert caught[0].filename == __file__
    assert model.classes_.tolist() == [-1, 0, 1]
    assert model.predict_proba(TEXTS)[:, 0].tolist() == [0, 0, 0]
    assert model.predict(TEXTS).tolist() == [0, 1, 1]


def test_texts_that_are_cut_give_one_warning():
    model = cnn(max_length=8).fit(*reviews())
    with pytest.warns(heed.DataWarning, match=r"X\[1\] is cut .* 8 tokens \(2 texts were cut in all\)"):
        model.predict(["great", "great " * 9, "awful " * 9])


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_join_into_one_text(table):
    rows = table({"id": [1, 2, 3], "Body": ["b\r\nc", None, " "], "Subject": [" a ", "d", None]})
    assert heed.join_columns(rows, ["Subject", "Body"]) == ["a\n\nb\nc", "d", ""]
    with pytest.raises(heed.Error, match="one column 'Title'"):
        heed.join_columns(rows, ["Title"])
    with pytest.raises(TypeError, match="must be a string, not int"):
        heed.join_columns(rows)
    texts, labels = reviews()
    with pytest.raises(heed.SettingError, match="join_columns"):
        cnn().fit(table({"Subject": texts, "Body": texts}), labels)


def test_a_model_joins_the_columns_that_its_file_had(tmp_path):
    texts, labels = reviews()
    rows = pd.DataFrame({"What, exactly": texts, "label": map(str, labels), "Subject": "film"})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.warns(heed.DataWarning, match="so few examples"):
        model = cnn().fit_files(tmp_path / "rows.csv", text_column=["Subject", "What, exactly"])
    assert np.array_equal(model.predict_proba(rows), model.predict_proba([f"film\n\n{text}" for text in texts]))
    for part in (rows[["Subject"]], rows["Subject"]):
        with pytest.warns(heed.DataWarning, match="only the column 'Subject'"):
            model.predict(part)
    with pytest.warns(heed.DataWarning):  # It has seen these very texts.
        assert model.evaluate(rows, rows["label"])["accuracy"] == model.score(rows, rows["label"])


def test_lengths_must_agree():
    with pytest.raises(heed.Error, match="X has 3 rows, but y has 2"):
        cnn().fit(TEXTS, [0, 1])
    with pytest.raises(heed.Error, match="there are none"):
        cnn().fit([], [])


def test_pairs_come_as_rows_or_as_two_columns(tmp_path):
    texts, labels = reviews()
    table = pd.DataFrame({"topic": [THINGS[i // 2 % 10] for i in range(len(texts))], "review": texts})
    model = heed.TextClassifier(**ENCODER, epochs=12).fit(table, labels)
    assert model.model_ == "pretrained"
    assert model.score(table, labels) == 1
    expected = model.predict_proba(table)
    for same in (table.to_numpy(), list(zip(table.topic, texts, strict=True)), pl.from_pandas(table), pa.table(table)):
        assert np.array_equal(model.predict_proba(same), expected)
    model.save(tmp_path / "run")
    for one in (model, heed.load(tmp_path / "run")):
        with pytest.raises(heed.Error, match=r"was fitted on \['topic', 'review'\]"):
            one.predict(table[["review", "topic"]])
    table[["review", "topic"]].to_csv(tmp_path / "a.csv")
    answers = command("predict", tmp_path / "run", "--input", tmp_path / "a.csv")
    assert [answer["probability"] for answer in answers] == pytest.approx(expected.max(axis=1))
    with pytest.raises(heed.Error, match="pairs"):
        model.predict(texts)
    tokens = model.explain("é plot", "ü great").data["tokens"]
    assert [("é plot", "ü great")[one["in_pair"]][one["begin"] : one["end"]] for one in tokens] == [
        one["text"] for one in tokens
    ]


def test_a_model_remembers_the_columns_that_were_joined_for_it(tmp_path):
    texts, labels = reviews()
    rows = pd.DataFrame({"title": texts, "body": "film"})
    model = cnn().fit(heed.join_columns(rows), labels)
    model.save(tmp_path)
    assert np.array_equal(heed.load(tmp_path).predict_proba(rows), model.predict_proba(heed.join_columns(rows)))
    with pytest.warns(heed.DataWarning, match="no token that the model knows"):
        model.predict(["Καλημέρα"])


def test_a_model_takes_its_own_text_column_from_a_table(tmp_path):
    texts, labels = reviews()
    rows = pd.DataFrame({"label": map(str, labels), "title": texts})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.warns(heed.DataWarning, match="so few examples"):
        model = cnn().fit_files(tmp_path / "rows.csv", text_column="title")
    assert np.array_equal(model.predict_proba(rows), model.predict_proba(texts))

"""The folders are those of the command line, both ways."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import heed
from support import CNN, ENCODER, SAMPLES, THINGS, WORDS, cnn, command, reviews

TEXTS, POSITIONS = reviews()
SETTINGS = [word for name, value in CNN.items() for word in ("--set", f"{name}={value}")]
KINDS = {
    "text-classification": heed.TextClassifier,
    "text-regression": heed.TextRegressor,
    "token-classification": heed.Tagger,
    "sequence-to-sequence": heed.Translator,
    "speech-recognition": heed.Translator,
    "text-embedding": heed.Embedder,
    "text-generation": heed.LanguageModel,
}


def test_python_and_the_command_line_train_the_same_model(classifier, tmp_path):
    pd.DataFrame({"text": TEXTS, "label": POSITIONS}).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text("text,label\nso great,1\nso awful,0\n")
    files = ["--data", tmp_path / "a.csv", "--test", tmp_path / "b.csv"]
    [summary] = command("train", "cnn", *files, "--out", tmp_path / "theirs", *SETTINGS)
    classifier.save(tmp_path / "ours")
    with pytest.warns(heed.DataWarning, match="few examples"):
        from_files = cnn().fit_files(tmp_path / "a.csv", test=tmp_path / "b.csv", folder=tmp_path / "files")
    assert from_files.report_.data["test"] == summary["test"]
    assert (tmp_path / "files/report.html").exists()
    for name in ("model.safetensors", "vocabulary.json"):
        assert len({(tmp_path / folder / name).read_bytes() for folder in ("theirs", "ours", "files")}) == 1

    [answer] = command("predict", tmp_path / "ours", "great plot")
    assert answer == {"label": "1", "probability": pytest.approx(classifier.predict_proba(["great plot"])[0, 1])}
    command("compress", tmp_path / "ours", "--int8", "--out", tmp_path / "small")
    assert heed.load(tmp_path / "small").predict(["great plot"]).tolist() == [1]


@pytest.mark.filterwarnings("ignore::heed.DataWarning")
@pytest.mark.parametrize(
    "folder", sorted(SAMPLES.glob("model-v*/*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_every_stored_sample_opens_and_pickles(folder):
    model = pickle.loads(pickle.dumps(heed.load(folder)))
    task = json.loads((folder / "config.json").read_text())["task"]
    assert type(model) is KINDS[task]
    expected = json.loads((folder / "answer.json").read_text())
    text = "I saw it. The film was GREAT, zzqx."
    if task == "text-classification":
        assert [str(label) for label in np.ravel(model.predict([text])[0])] == [expected["text"]]
    elif task == "text-regression":
        row = (text, "It was awful.") if "pairs" in folder.name else text
        assert model.predict([row])[0] == pytest.approx(expected["score"], abs=1e-4)
    elif task == "token-classification":
        assert "".join(f"{span.label} {span.text};" for span in model.predict([text])[0]) == expected["text"]
    elif task == "text-embedding":
        assert model.encode(text)[0] == pytest.approx(expected["score"], abs=1e-4)
    elif task == "text-generation":
        assert model.generate("gre", max_tokens=8, temperature=0) == expected["text"]
    elif task == "sequence-to-sequence":
        assert model.predict(["abc"])[0] == expected["text"]


@pytest.mark.parametrize(
    "model", [heed.TextClassifier(), cnn(random_state=4), heed.TextClassifier("pretrained", **ENCODER)]
)
def test_a_loaded_model_has_the_parameters_that_train_it_again(model, tmp_path):
    model.fit(TEXTS, POSITIONS).save(tmp_path)
    again = clone(heed.load(tmp_path)).fit(TEXTS, POSITIONS)
    assert again.settings_ == model.settings_
    assert again.predict_proba(TEXTS) == pytest.approx(model.predict_proba(TEXTS), abs=0.01)


def test_saving_replaces_a_model_only_if_asked(classifier, tmp_path):
    classifier.save(tmp_path)
    with pytest.raises(heed.Error, match="already holds a model"):
        classifier.save(tmp_path)
    classifier.save(str(tmp_path), overwrite=True)
    with pytest.raises(heed.SettingError, match="holds a TextClassifier, not a Tagger"):
        heed.Tagger.load(tmp_path)
    with pytest.raises(heed.Error, match="is not a model's folder"):
        heed.load(tmp_path / "absent\udcff")
    (tmp_path / "vocabulary.json").write_text("{}")
    with pytest.raises(heed.Error, match=r"vocabulary\.json"):
        heed.load(tmp_path)


def test_int8_is_the_same_however_it_is_asked_for(tmp_path):
    parameters = ENCODER | {"model": "pretrained", "embedding": 64, "feed_forward": 64, "epochs": 4, "lr": 0.003}
    model = heed.TextClassifier(**parameters).fit(TEXTS, POSITIONS)
    model.save(tmp_path)
    small = model.quantized()
    expected = small.predict_proba(TEXTS)
    assert not np.array_equal(expected, model.predict_proba(TEXTS))
    assert expected == pytest.approx(model.predict_proba(TEXTS), abs=0.05)
    assert len(pickle.dumps(small)) < len(pickle.dumps(model))
    for same in (heed.load(tmp_path, int8=True), pickle.loads(pickle.dumps(small)), clone(small).fit(TEXTS, POSITIONS)):
        assert np.array_equal(same.predict_proba(TEXTS), expected)


def test_an_embedders_int8_copy_needs_its_folder_no_more(published, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(published.parent))
    heed.Embedder(f"~/{published.name}", max_length=16).save(tmp_path)
    expected, small = heed.load(tmp_path, int8=True).transform(TEXTS), heed.load(tmp_path).quantized()
    heed.Embedder(published, dimensions=4).save(tmp_path, overwrite=True)
    assert np.array_equal(small.transform(TEXTS), expected)


def test_a_published_model_is_tuned_exported_and_opened_again(published, tmp_path):
    assert type(heed.load(published)) is heed.Embedder
    model = heed.TextClassifier("pretrained", from_=published, epochs=40, lr=0.001, layer_dropout=0)
    model.set_params(pool="first", dense="tanh").fit(TEXTS, POSITIONS)  # BERT's own head, which can train further.
    assert model.score(TEXTS, POSITIONS) == 1
    model.export(tmp_path / "out")
    opened = pickle.loads(pickle.dumps(heed.load(tmp_path / "out")))
    assert opened.predict_proba(TEXTS) == pytest.approx(model.predict_proba(TEXTS), abs=1e-4)
    assert opened.from_ == str(tmp_path / "out")
    assert clone(opened).set_params(epochs=1).fit(TEXTS, POSITIONS).classes_.tolist() == [0, 1]
    assert heed.Embedder.load(tmp_path / "out").transform(TEXTS).shape == (80, 16)


def test_a_saved_tagger_finds_its_columns_in_a_table(tmp_path):
    texts, _ = reviews()
    spans = [
        [(text.index(thing), text.index(thing) + len(thing), "THING")]
        for text in texts
        for thing in THINGS
        if thing in text
    ]
    table = pd.DataFrame({"text": "unrelated", "remark": texts, "found": spans})
    heed.Tagger(epochs=2).fit(table["remark"], table["found"]).save(tmp_path / "m")
    reading = json.loads((tmp_path / "m/config.json").read_text())["reading"]
    assert {"remark", "found"} <= {value for value in reading.values() if isinstance(value, str)}
    tagger = heed.load(tmp_path / "m")
    assert tagger.predict(table) == tagger.predict(texts)


def test_a_saved_embedder_refuses_its_columns_swapped(tmp_path, published):
    texts, labels = reviews()
    table = pd.DataFrame({"question": texts, "answer": [WORDS[label] for label in labels]})
    heed.Embedder(str(published), epochs=1).fit(table).save(tmp_path / "m")
    with pytest.raises(heed.Error, match="was fitted on"):
        heed.load(tmp_path / "m").evaluate(table[["answer", "question"]])


@pytest.mark.parametrize(
    "times",
    [
        ["2025-01-02", "2025-03-04"],
        ["2025-01-02 00:00:00", "2025-03-04 11:30:15"],
        ["2025-01-02 10:00:00.25", "2025-01-02 10:00:00.5"],
    ],
)
def test_dates_as_labels_match_those_that_pandas_writes(tmp_path, times):
    texts, labels = reviews()
    table = pd.DataFrame({"text": texts, "due": pd.to_datetime([times[label] for label in labels])})
    heed.TextClassifier().fit(table["text"], table["due"]).save(tmp_path / "m")
    table.to_csv(tmp_path / "t.csv", index=False)
    assert command("eval", tmp_path / "m", "--test", tmp_path / "t.csv")[0]["test"]["accuracy"] == 1
    assert (heed.load(tmp_path / "m").predict(texts) == table["due"]).all()


def test_digits_match_a_model_of_booleans_from_a_file(tmp_path):
    texts, digits = reviews()
    pd.DataFrame({"text": texts, "label": map(bool, digits)}).to_csv(tmp_path / "t.csv", index=False)
    command("train", "--data", tmp_path / "t.csv", "--out", tmp_path / "m")
    assert heed.load(tmp_path / "m").score(texts, digits) == 1
    assert heed.TextClassifier(init=tmp_path / "m").fit(texts, digits).predict(texts).tolist() == digits


def test_fit_files_joins_a_list_of_files(tmp_path):
    texts, labels = reviews(3)
    table = pd.DataFrame({"text": texts, "label": [WORDS[label] for label in labels]})
    table[table["label"] != "great"].to_csv(tmp_path / "a.csv", index=False)
    table[table["label"] != "awful"].to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    files = [tmp_path / "a.csv", tmp_path / "b.jsonl"]
    assert heed.TextClassifier().fit_files(files).classes_.tolist() == WORDS
    with pytest.warns(heed.DataWarning, match="of the 160 test examples"):
        heed.TextClassifier().fit_files(files, test=files)

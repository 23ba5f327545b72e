"""Each task from examples in memory to its answers."""

import itertools
import math
import pickle
import wave

import numpy as np
import pandas as pd
import pytest

import heed
from support import THINGS, cnn, reviews

TEXTS, POSITIONS = reviews()


def test_a_classifier_holds_out_validation_rows_and_no_test(classifier):
    assert classifier.report_.data["examples"] == {"train": 72, "validation": 8, "test": 0}
    assert "Learning curves" in classifier.report_._repr_html_()
    given = cnn().fit(TEXTS, POSITIONS, validation=(["so great", "so awful", "very great"], [1, 0, 1]))
    assert given.report_.data["examples"] == {"train": 80, "validation": 3, "test": 0}
    assert given.evaluate(["quite great", "quite awful"], [1, 1])["accuracy"] == 0.5
    with pytest.warns(heed.DataWarning, match="80 of the 80 test examples are also in training"):
        given.evaluate(TEXTS, POSITIONS)


def test_a_classifier_learns_from_two_rows():
    with pytest.warns(heed.DataWarning, match="one example each; is y right"):
        model = heed.TextClassifier().fit(["awful film", "great film"], ["neg", "pos"])
    assert model.predict(["great", "awful"]).tolist() == ["pos", "neg"]


def test_self_training(capsys):
    model = cnn(verbose=True).fit(TEXTS, POSITIONS, unlabelled=["such a great show", "such an awful show"])
    assert "model-labelled" in capsys.readouterr().err
    assert model.score(TEXTS, POSITIONS) == 1


def test_an_explanation_counts_characters_and_escapes_the_text(classifier, tmp_path):
    text = "é😀\ud800 <img src=x> great"
    page = classifier.explain(text)
    strongest = max(page.data["tokens"], key=lambda token: token["saliency"])
    assert text[strongest["begin"] : strongest["end"]] == "great"
    assert page.title.startswith("1 ")
    assert ">great</span>" in page._repr_html_() and "<img" not in page._repr_html_()
    page.save(tmp_path / "why.html")
    assert (tmp_path / "why.html").read_text("utf-8") == page.to_html()
    assert page.to_html().startswith("<!doctype html>")


def test_a_regressor():
    model = heed.TextRegressor().fit(TEXTS, pd.Series(POSITIONS) * 4 + 1)
    assert model.predict(["the plot was awful", "the plot was great"]) == pytest.approx([1, 5], abs=0.3)
    assert model.explain("great plot").data["value"] == pytest.approx(model.predict(["great plot"])[0])
    assert model.evaluate(["so great", "so awful"], [5, 1])["pearson"] == pytest.approx(1)
    for values, message in (([1, np.nan], "missing"), ([1, np.inf], "finite"), ([1, "x"], "must be a number")):
        with pytest.raises(heed.Error, match=rf"y\[1\].*{message}"):
            model.fit(TEXTS[:2], values)


TAGGER = {"embedding": 8, "hidden": 8, "epochs": 10, "lr": 0.03}
NAMES = list(
    itertools.product(["Zoë", "Ada", "Émile", "Bo"], ["saw", "left", "loves"], ["Köln", "Rome", "Oslo", "Rio"])
)


def test_a_tagger_learns_from_tokens():
    tags = [["B-PER", "O", "B-LOC"]] * len(NAMES)
    model = heed.Tagger(**TAGGER).fit(NAMES, tags)
    assert model.classes_.tolist() == ["LOC", "PER"]
    assert model.predict([["Ada", "saw", "Rome"], []]) == [tags[0], []]
    assert model.predict(np.array(NAMES)) == tags
    assert model.predict(["Ada saw Rome ".split(" ")])[0][:-1] == tags[0]
    assert model.score([["Bo", "saw", "Bonn"]], [["B-PER", "O", "O"]]) == pytest.approx(2 / 3)
    with pytest.warns(heed.DataWarning, match=r"skipped 2 of the examples' tokens: blank \(first: row 1,"):
        assert model.score([["Bo", "", " ", "saw", "Bonn"]], [["B-PER", "O", "O", "O", "B-LOC"]]) == 1
    with pytest.raises(heed.Error, match="row 2: there are fewer tags than tokens"):
        model.fit(NAMES[:2], [tags[0], ["O"]])
    with pytest.raises(heed.Error, match="give X as lists of tokens"):
        model.fit(["Ada saw Rome"], tags[:1])


def test_a_tagger_learns_from_spans_in_characters(tmp_path):
    texts = [f"😀 {who} {verb} {where}" for who, verb, where in NAMES]
    spans = [
        [(2, 2 + len(who), 7), {"start": len(text) - len(where), "end": len(text), "label": 3}]
        for text, (who, _, where) in zip(texts, NAMES, strict=True)
    ]
    heed.Tagger(**TAGGER).fit(texts, spans).save(tmp_path)
    model = heed.load(tmp_path)
    [found, none] = model.predict(["😀 Zoë left Köln", ""])
    assert [span[:4] for span in found] == [(2, 5, 7, "Zoë"), (11, 15, 3, "Köln")]
    assert none == []
    with pytest.warns(heed.DataWarning, match="also in training"):
        assert model.score(["😀 Zoë left Köln"], [found]) == 1
    assert [(one["begin"], one["label"]) for one in model.explain("😀 Zoë left Köln").data["spans"]] == [
        (2, 7),
        (11, 3),
    ]
    with pytest.raises(heed.Error, match="does not lie within the text's 3 characters"):
        model.fit(["Zoë"], [[(0, 4, "PER")]])


def test_numbered_tags_are_plain_and_stay_numbers():
    with pytest.warns(heed.DataWarning, match="tags are numbers"):
        model = heed.Tagger(**TAGGER).fit(NAMES, np.array([[1, 0, 2]] * len(NAMES)))
    assert model.predict([["Ada", "saw", "Rome"]]) == [[1, 0, 2]]


def test_a_translator():
    words = {"eins": "one", "zwei": "two", "drei": "three"}
    rows = [row for count in (1, 2, 3) for row in itertools.product(words, repeat=count)]
    sources, targets = [" ".join(row) for row in rows], [" ".join(map(words.get, row)) for row in rows]
    model = heed.Translator("luong", embedding=16, hidden=32, epochs=25, lr=0.01, dropout=0, tokens="words")
    model.fit(sources * 3, targets * 3)
    assert model.predict(["zwei eins", ""]).tolist() == ["two one", ""]
    [best] = model.predict_top(["zwei eins"], 2)
    assert best[0][0] == "two one" and best[0][1] > best[1][1]
    assert model.predict(["zwei eins"], prefix="three")[0].startswith("three")
    assert model.explain("zwei eins").data["output_tokens"][:2] == ["two", "one"]
    with pytest.warns(heed.DataWarning, match="also in training"):
        assert model.evaluate(sources, targets)["accuracy"] > 0.8
        assert model.score(sources, targets) == 100 * model.evaluate(sources, targets)["accuracy"]
        longer = [*sources, "eins zwei drei eins"], [*targets, "one two three one"]
        assert model.score(*longer) == model.evaluate(*longer)["bleu"]
    with pytest.raises(heed.SettingError, match="`top_k` needs a `temperature` above 0"):
        model.predict(["eins"], top_k=2, temperature=0)


def test_speech_comes_as_paths(tmp_path):
    def tone(name, pitch, length):
        with wave.open(str(tmp_path / name), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((9000 * np.sin(np.arange(length) * pitch)).astype("<i2").tobytes())
        return tmp_path / name

    paths = [tone(f"{i}.wav", (0.3, 1.5)[i % 2], 1600 + 40 * i) for i in range(20)]
    model = heed.Translator("las", embedding=8, hidden=8, epochs=1).fit(paths, ["lo", "hi"] * 10)
    assert model.report_.data["task"] == "speech-recognition"
    assert model.predict(paths[:2], beam=1).tolist() == model.predict(map(str, paths[:2]), beam=1).tolist()
    assert "spectrogram" in model.explain(paths[0]).data
    with pytest.raises(heed.Error, match=r"row 2: .*absent\.wav"):
        model.fit([paths[0], tmp_path / "absent.wav"], ["lo", "hi"])
    with pytest.raises(heed.Error, match="use a speech model"):
        heed.Translator().fit(paths, ["lo", "hi"] * 10)


def test_an_embedder_is_tuned_on_pairs(published, tmp_path):
    twins = dict(zip(THINGS, ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], strict=True))
    starts = list(itertools.product(["my", "the", "our"], ["one", "some"]))
    pairs = [(f"{a} {b} {thing}", f"{b} {a} {twin}") for a, b in starts for thing, twin in twins.items()]
    model = heed.Embedder(published, epochs=40, lr=0.01, layer_dropout=0).fit(pairs)
    things, others = [f"my one {thing}" for thing in twins], [f"one my {twin}" for twin in twins.values()]
    vectors = model.transform(things)
    assert (vectors.dtype, vectors.shape) == (np.float32, (10, 16))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert np.array_equal(model.encode(things[3]), vectors[3])
    assert np.array_equal(model.encode(["one film"], prefix="my "), vectors[:1])
    cosines = model.similarity(vectors, others)
    assert (cosines.argmax(1) == np.arange(10)).sum() >= 8
    assert model.predict(zip(things, others, strict=True)) == pytest.approx(cosines.diagonal(), abs=1e-6)
    with pytest.warns(heed.DataWarning, match="also in training"):
        assert model.score(pairs[:10]) > 0.8
        assert model.score(pairs[:10], cosines.diagonal()) == pytest.approx(1)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).fit(things).transform(things), vectors)

    model.export(tmp_path / "published")
    opened = heed.Embedder(tmp_path / "published")
    assert opened.transform(things) == pytest.approx(vectors, abs=1e-6)
    assert opened.set_params(dimensions=4).transform(things).shape == (10, 4)


def test_similarity_gives_cosines_of_any_vectors(published):
    model = heed.Embedder(published)
    vectors = model.transform(["great plot", "awful cast"])
    centre = vectors.mean(axis=0)
    assert model.similarity(3 * centre, vectors)[0] == pytest.approx(vectors @ centre / np.linalg.norm(centre))
    for none in ([], np.array([]), vectors[:0]):
        assert model.similarity("great", none).shape == (1, 0)
    for bad, message in ((vectors[:, :3], "16 dimensions"), (0 * vectors, "no cosine")):
        with pytest.raises(heed.Error, match=message):
            model.similarity("great", bad)


def test_an_empty_prefix_never_stands_for_the_prompt(published):
    pair, plain = ("great plot", "awful cast"), heed.Embedder(published, prefix="")
    prompted = heed.Embedder(published, prompt="my ", prefix="")
    assert np.array_equal(prompted.transform(pair), plain.transform(pair))
    assert plain.predict([pair])[0] == pytest.approx(plain.similarity(*pair)[0, 0])
    with pytest.raises(heed.SettingError, match='prompt="none"'):
        prompted.predict([pair])
    assert prompted.set_params(prompt="none").predict([pair]) == plain.predict([pair])


def test_a_language_model():
    text = "".join(f"the {a} and the {b}.\n" for a in THINGS for b in THINGS)
    model = heed.LanguageModel(embedding=32, layers=1, heads=2, context=32, epochs=30, lr=0.01, tokens="characters")
    with pytest.warns(heed.DataWarning, match="so little text"):
        model.fit(text)
    pieces = []
    written = model.generate("the plot and the cam", max_tokens=5, temperature=0, on_text=pieces.append)
    assert written == "".join(pieces) == "era.\n"
    assert model.predict(["the scr", "the mus"], max_tokens=2, temperature=0).tolist() == ["ip", "ic"]
    assert model.generate("the plot and the cam", temperature=0, stop=".\n") == "era"
    assert model.predict(["the scr"], temperature=0, stop=["t", "x"]).tolist() == ["ip"]
    assert model.evaluate(["the cast"], ["yes"])["tokens"] == 4
    draws = [model.generate("the", max_tokens=40, temperature=2, random_state=seed) for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]
    assert 0 > model.score("the cast and the pace") > model.score("eht tsac dna eht ecap")
    assert model.evaluate(["the cast"])["perplexity"] == pytest.approx(math.exp(-model.score(["the cast"])))
    assert model.explain("é the").data["tokens"][-1]["end"] == 5
    with pytest.raises(ZeroDivisionError):
        model.generate("the", on_text=lambda piece: 1 / 0)

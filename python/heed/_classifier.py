"""Text classification."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, as_inputs, check_lengths, weights_of
from ._errors import Error
from ._estimator import Estimator, Path, Seed, Self
from ._labels import Labels, read_labels
from ._page import Page

# Fractional labels are quantities if there are more than this many, and over half of the rows differ.
MOST_FRACTIONAL_CLASSES = 20


def _finite_log(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))


def _log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return _finite_log(probabilities) - _finite_log(1 - probabilities)


class TextClassifier(Estimator):
    """Gives each text a label, or any number of labels.

    `X` is a column of texts, or two columns (or a list of pairs) for pairs of texts. `y` is a column of labels of any
    one type. For several labels a text, it is a column of lists or sets, or a matrix of 0 and 1. `predict` answers in
    the same type and form.

    >>> TextClassifier().fit(texts, labels).predict(["Slow, but great."])
    >>> TextClassifier("cnn", epochs=3, dropout=0.3)
    >>> TextClassifier("pretrained", from_="distilbert/distilbert-base-uncased")

    It has the parameters of `heed.Estimator`, and these:
        balance: Makes every class count the same, however rare.
        vectors: A GloVe or word2vec file of first word vectors.
        freeze: Keeps those vectors, or a pretrained encoder, unchanged.
        replace_labels: With `init`, drops the classes that the new data lacks.
    """

    _task = "classify"
    _estimator_type = "classifier"

    balance: bool
    vectors: Path | None
    freeze: bool
    replace_labels: bool

    def __init__(
        self,
        model: str | None = None,
        *,
        balance: bool = False,
        vectors: Path | None = None,
        freeze: bool = False,
        init: Path | None = None,
        replace_labels: bool = False,
        int8: bool = False,
        random_state: Seed = None,
        verbose: bool | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(settings, model=model, init=init, int8=int8, random_state=random_state, verbose=verbose)
        self.balance = balance
        self.vectors = vectors
        self.freeze = freeze
        self.replace_labels = replace_labels

    def _examples(self, X: Column, y: Column | None, expects_lists: bool = False) -> dict[str, Any]:
        inputs = as_inputs(X)
        if y is None:
            raise TypeError("a TextClassifier needs the labels y")
        labels, rows = read_labels(y, expects_lists)
        check_lengths(len(inputs), len(rows))
        fields = inputs.fields() | {"pair_names": inputs.names, "label_types": labels.stored(), "classes": labels}
        if labels.form == "single":
            return fields | {"labels": [labels.names[row] for row in rows]}
        return fields | {"label_lists": [[labels.names[i] for i in row] for row in rows]}

    def _test_examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        """With the model's own names for the labels, so that `evaluate` reads `y` as `score` does."""
        examples = self._examples(X, y, expects_lists=self._labels.form != "single")
        truth = examples["classes"]
        positions = zip(truth.names, self._positions_of(truth), strict=True)
        ours = {name: self._labels.names[i] if i >= 0 else name for name, i in positions}
        if truth.form == "single":
            return examples | {"labels": [ours[name] for name in examples["labels"]]}
        return examples | {"label_lists": [[ours[name] for name in row] for row in examples["label_lists"]]}

    def _fit(self: Self, examples: dict[str, Any], held_out: dict[str, Any], **options: Any) -> Self:
        classes = examples["classes"].classes
        if classes.dtype.kind == "f" and np.any(classes != np.round(classes)):
            if len(classes) > max(MOST_FRACTIONAL_CLASSES, len(examples["texts"]) / 2):
                raise Error(f"y has {len(classes):,} different numbers, which are no classes; use a TextRegressor")
        Estimator._fit(self, examples, held_out, **options)
        vars(self)["_labels"] = examples["classes"]  # It keeps even the objects that a folder stores as strings.
        return self

    def _adopt(self, model: _core.Model) -> None:
        self._labels = Labels.restored(model.label_types, model.classes(), "lists" if model.thresholds() else "single")
        super()._adopt(model)

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted labels, in the order of `predict_proba`'s columns. For a matrix, its columns' numbers or names."""
        self._fitted()
        return self._labels.classes

    def _by_class(self, values: NDArray[np.float64], absent: float) -> NDArray[np.float64]:
        """From the model's order of classes to ours, on the last axis. It lacks any that had no example."""
        ordered = np.full((*values.shape[:-1], len(self.classes_)), absent)
        ordered[..., self._labels.positions(self._fitted().classes())] = values
        return ordered

    def predict_proba(self, X: Column) -> NDArray[np.float64]:
        """The calibrated probabilities, as `[texts, classes]`. With several labels a text, each is on its own."""
        model, inputs = self._fitted(), self._inputs(X)
        found = np.empty((len(inputs), len(model.classes())))

        def work(rows: slice) -> list[tuple[int, str, str]]:
            batch = inputs[rows]
            return model.probabilities(batch.texts, batch.pairs, found[rows])

        self._in_batches(len(inputs), work)
        if self._labels.form == "single":  # They come from f32, and scikit-learn checks their sum in f64.
            found /= found.sum(axis=1, keepdims=True)
        return self._by_class(found, 0.0)

    def predict_log_proba(self, X: Column) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def decision_function(self, X: Column) -> NDArray[np.float64]:
        """Finite scores for ranking, in scikit-learn's shapes.

        With two classes, the second's log-odds as `[texts]`; with more, the log-probabilities as `[texts, classes]`.
        With several labels a text, each label's log-odds less those of its threshold, so that above 0 is a yes.
        """
        probabilities = self.predict_proba(X)
        if self._labels.form != "single":
            return _log_odds(probabilities) - _log_odds(self.thresholds_)
        logs = _finite_log(probabilities)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    @property
    def thresholds_(self) -> NDArray[np.float64]:
        """Of a multi-label model: the probability above which `predict` gives each of `classes_`."""
        if not self._fitted().thresholds():
            raise AttributeError("only a multi-label model has thresholds_")
        return self._by_class(np.array(self._fitted().thresholds()), 1.0)

    def _chosen(self, X: Column) -> NDArray[Any]:
        """The position of each text's class, or a row of flags."""
        probabilities = self.predict_proba(X)
        if self._labels.form == "single":
            return np.asarray(probabilities.argmax(axis=1))
        return probabilities > self.thresholds_

    def predict(self, X: Column) -> NDArray[Any]:
        """Each text's label; or, as `y` was given, a list of labels or a row of 0 and 1."""
        chosen = self._chosen(X)
        if self._labels.form == "matrix":
            return chosen.astype(self._labels.flag_dtype)
        if self._labels.form == "lists":
            return np.fromiter((self.classes_[flags].tolist() for flags in chosen), object)
        return np.asarray(self.classes_[chosen])

    def predict_top(self, X: Column, k: int = 3, *, min_probability: float = 0.0) -> list[list[tuple[Any, float]]]:
        """For each text, its `k` likeliest labels with their probabilities, without any under `min_probability`."""
        answers = self._answers(self._inputs(X), top=k, min_probability=min_probability)
        classes = self._labels.by_name(self._fitted().classes())
        return [[(classes[one["label"]], one["probability"]) for one in answer["top"]] for answer in answers]

    def score(self, X: Column, y: Column, sample_weight: Column | None = None) -> float:
        """The accuracy. With several labels a text, the whole set must be right."""
        self._fitted()
        truth, rows = read_labels(y, expects_lists=self._labels.form != "single")
        if (truth.form == "single") != (self._labels.form == "single"):
            raise Error(
                f"the model gives {'several labels' if truth.form == 'single' else 'one label'} a text, and y does not"
            )
        positions = self._positions_of(truth)
        if set(positions) == {-1}:
            theirs, ours = truth.classes.tolist()[0], self.classes_.tolist()[0]
            raise Error(f"y's labels, such as {theirs!r}, are not the model's, such as {ours!r}")
        chosen = self._chosen(X)
        check_lengths(len(chosen), len(rows))
        if truth.form == "single":
            is_right = [positions[row] == answer for row, answer in zip(rows, chosen, strict=True)]
        else:
            is_right = [
                {positions[i] for i in row} == set(np.flatnonzero(flags))
                for row, flags in zip(rows, chosen, strict=True)
            ]
        return float(np.average(is_right, weights=weights_of(sample_weight, len(rows))))

    def _positions_of(self, truth: Labels) -> list[int]:
        """Those of y's classes among ours, or -1. Labels that came from a file match as a file's do: "1" with 1."""
        ours = {label: i for i, label in enumerate(self.classes_.tolist())}
        positions = [ours.get(label, -1) for label in truth.classes.tolist()]
        if not self._fitted().label_types or (set(positions) == {-1} and truth.classes.dtype != self.classes_.dtype):
            positions = self._labels.positions(truth.names)
        if truth.form == "matrix" and len(positions) == len(ours):
            is_numbered = truth.classes.dtype.kind == "i"
            if set(positions) == {-1} or (is_numbered and -1 in positions):  # As from MultiLabelBinarizer.
                return list(range(len(ours)))
        return positions

    def explain(self, text: str, pair: str | None = None) -> Page:
        """The answer for one text or pair, with each token's attention and saliency. A notebook displays it."""
        page = self._explain(text, pair)
        classes = self._labels.by_name(self._fitted().classes())
        page.data["label"] = classes[page.data["label"]]
        if "labels" in page.data:
            page.data["labels"] = [classes[name] for name in page.data["labels"]]
        return page

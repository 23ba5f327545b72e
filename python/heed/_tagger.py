"""Tagging: named entities, slots and parts of speech."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, Inputs, as_list, as_texts, check_lengths, is_list, is_missing, missing_error
from ._errors import Error, warn
from ._estimator import Estimator, Path, Seed, Self
from ._labels import Labels
from ._page import Page, character_offsets


class Span(NamedTuple):
    """A labelled part of a text, which is `text[begin:end]`. Its probability is that of its least sure token."""

    begin: int
    end: int
    label: Any
    text: str
    probability: float


def _rows(data: Column, name: str) -> list[Any]:
    """A matrix has a row for each sentence, unless it is a single column of texts."""
    if isinstance(data, np.ndarray) and data.ndim > 1 and (name == "y" or data.shape[1] > 1):
        return list(data.tolist())
    return as_list(data, name)


def _listed(item: Any, place: str, content: str) -> list[Any]:
    if is_missing(item):
        raise missing_error(place, item)
    if not is_list(item):
        raise Error(f"{place} must be a list of {content}, not {item!r:.40}")
    return list(item)


def _token_lists(rows: list[Any]) -> list[list[str]]:
    return [as_texts(_listed(row, f"X[{i}]", "tokens"), f"X[{i}]") for i, row in enumerate(rows)]


def _span_of(item: Any, place: str) -> tuple[int, int, Any]:
    try:
        if isinstance(item, Mapping):
            item = item["begin"] if "begin" in item else item["start"], item["end"], item["label"]
        return operator.index(item[0]), operator.index(item[1]), item[2]
    except (IndexError, KeyError, TypeError):
        raise Error(
            f"{place} has {item!r:.40}, but a text's spans are (begin, end, label); "
            "for a tag on each token, give X as lists of tokens"
        ) from None


class Tagger(Estimator):
    """Finds labelled spans in texts, or gives each token a tag.

    Either `X` has texts and `y` their spans, as `(begin, end, label)` in characters or as dicts with `start`, `end`
    and `label`; or `X` has lists of tokens and `y` lists of tags, in IOB2, any similar scheme, or plain. However it
    was fitted, `predict` gives spans for texts and tags for tokens.

    >>> Tagger().fit([["Ada", "wrote"], ...], [["B-PER", "O"], ...]).predict(["Grace wrote"])
    [[Span(begin=0, end=5, label='PER', text='Grace', probability=0.98)]]

    It has the parameters of `heed.Estimator`, and these:
        vectors: A GloVe or word2vec file of first word vectors.
        freeze: Keeps those vectors, or a pretrained encoder, unchanged.
        replace_labels: With `init`, drops the labels that the new data lacks.
        exact_labels: Keeps labels such as "PER" and "per" apart, and takes spans however many of them divide words.
    """

    _task = "tag"

    vectors: Path | None
    freeze: bool
    replace_labels: bool
    exact_labels: bool

    def __init__(
        self,
        model: str | None = None,
        *,
        vectors: Path | None = None,
        freeze: bool = False,
        init: Path | None = None,
        replace_labels: bool = False,
        exact_labels: bool = False,
        int8: bool = False,
        random_state: Seed = None,
        verbose: bool | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(settings, model=model, init=init, int8=int8, random_state=random_state, verbose=verbose)
        self.vectors = vectors
        self.freeze = freeze
        self.replace_labels = replace_labels
        self.exact_labels = exact_labels

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        rows = _rows(X, "X")
        if y is None:
            raise TypeError("a Tagger needs the tags or spans y")
        has_tokens = any(map(is_list, rows))
        lists = [_listed(row, f"y[{i}]", "tags" if has_tokens else "spans") for i, row in enumerate(_rows(y, "y"))]
        check_lengths(len(rows), len(lists))
        spans = [] if has_tokens else [[_span_of(item, f"y[{i}]") for item in row] for i, row in enumerate(lists)]
        tags = lists if has_tokens else [[span[2] for span in row] for row in spans]
        for i, row in enumerate(tags):
            for tag in row:
                if is_missing(tag):
                    raise missing_error(f"a label in y[{i}]", tag)
                if is_list(tag) or isinstance(tag, Mapping):
                    raise Error(f"y[{i}] has {tag!r:.40}, but tokens take one tag each; for spans, give X as texts")
        labels = Labels.among(tag for row in tags for tag in row)
        names = dict(zip(labels.classes, labels.names, strict=True))
        are_strings = all(isinstance(label, str) and label == name for label, name in names.items())
        fields = {
            "exact_labels": bool(self.exact_labels) or (has_tokens and not are_strings),
            "label_types": None if are_strings and self.init is None else labels.stored(),
            "classes": None if are_strings else labels,
        }
        if has_tokens:
            return fields | {"tokens": _token_lists(rows), "label_lists": [[names[tag] for tag in row] for row in tags]}
        named = [[(begin, end, names[label]) for begin, end, label in row] for row in spans]
        return fields | {"texts": as_texts(rows, "X"), "spans": named}

    def _fit(self: Self, examples: dict[str, Any], held_out: dict[str, Any], **options: Any) -> Self:
        labels = examples["classes"]
        if "tokens" in examples and labels is not None and labels.classes.dtype.kind in "iuf":
            warn("the tags are numbers, so each token is a span of its own; for entities, give names such as B-PER")
        Estimator._fit(self, examples, held_out, **options)
        if labels is not None:
            vars(self)["_labels"] = labels
        return self

    def _adopt(self, model: _core.Model) -> None:
        self._labels = Labels.restored(model.label_types, model.span_labels())
        super()._adopt(model)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that a span may have, such as "PER"."""
        self._fitted()
        return self._labels.classes

    def predict(self, X: Column, *, min_probability: float | None = None) -> list[list[Any]]:
        """For each text, its `Span`s in order. For each list of tokens, its tags: in IOB2, or plain if the model's are.

        Args:
            min_probability: For texts, leaves out the spans that are less probable.
        """
        model, rows = self._fitted(), _rows(self._joined(X), "X")
        classes = self._labels.by_name(model.span_labels())
        found: list[list[Any]] = []
        if any(map(is_list, rows)):
            if min_probability is not None:
                raise Error("`min_probability` is for the spans of texts, and X has lists of tokens")
            # `fit` skips an empty token, but here each needs a tag.
            sentences = [[token or " " for token in tokens] for tokens in _token_lists(rows)]

            def work(batch: slice) -> list[tuple[int, str, str]]:
                found.extend([classes.get(tag, tag) for tag in model.tag(tokens)] for tokens in sentences[batch])
                return []

            self._in_batches(len(sentences), work)
            return found
        texts = as_texts(rows, "X")
        for text, answer in zip(texts, self._answers(Inputs(texts), min_probability=min_probability), strict=True):
            in_characters = character_offsets(text)
            found.append([])
            for span in answer["spans"]:
                begin, end = in_characters(span["begin"]), in_characters(span["end"])
                found[-1].append(Span(begin, end, classes[span["label"]], text[begin:end], span["probability"]))
        return found

    def score(self, X: Column, y: Column) -> float:
        """The F1 over spans. A span is right if its label and both its ends are."""
        return float(self._evaluate(X, y)["f1"])

    def explain(self, text: str) -> Page:
        """One text with its spans marked. A notebook displays it."""
        page = self._explain(text)
        classes = self._labels.by_name(self._fitted().span_labels())
        for span in page.data["spans"]:
            span["label"] = classes[span["label"]]
        return page

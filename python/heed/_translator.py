"""Translation, and speech recognition."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, Inputs, Text, as_list, as_text, as_texts, check_lengths
from ._estimator import Estimator, Path, Seed, seed_of
from ._page import Page

SPEECH_TASK = "speech-recognition"


class Translator(Estimator):
    """Writes a text for each source text or, with the model "las", for each sound file.

    `X` is a column of texts or of sound files' paths, and `y` a column of texts.

    >>> Translator("luong").fit(german, english).predict(["Ein Hund läuft."])

    It has the parameters of `heed.Estimator`.
    """

    _task = "translate"

    def __init__(
        self,
        model: str | None = None,
        *,
        init: Path | None = None,
        int8: bool = False,
        random_state: Seed = None,
        verbose: bool | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(settings, model=model, init=init, int8=int8, random_state=random_state, verbose=verbose)

    def _source(self, item: object, place: str) -> Text:
        return os.fsencode(item) if isinstance(item, os.PathLike) else as_text(item, place)

    def _sources(self, X: Column) -> list[Text]:
        return [self._source(item, f"X[{row}]") for row, item in enumerate(as_list(X, "X"))]

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        sources = self._sources(X)
        if y is None:
            raise TypeError("a Translator needs the targets y")
        targets = as_texts(as_list(y, "y"), "y")
        check_lengths(len(sources), len(targets))
        return {"texts": sources, "labels": targets}

    def predict(
        self,
        X: Column,
        *,
        beam: int | None = None,
        length_penalty: float | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        prefix: str | None = None,
        random_state: Seed = None,
    ) -> NDArray[Any]:
        """The best output for each source, as an array of strings.

        Args:
            beam: The outputs kept in the search; 1 is greedy. By default, the model's setting.
            length_penalty: More favours longer outputs. By default, the model's setting.
            temperature: Draws the outputs at random, in place of a search.
            top_k: Draws only from so many likeliest tokens.
            prefix: Starts every output.
            random_state: The seed of the draws.
        """
        search = {"beam": beam, "length_penalty": length_penalty, "prefix": prefix}
        draws = {"temperature": temperature, "top_k": top_k, "seed": seed_of(random_state)}
        answers = self._answers(Inputs(self._sources(X)), **search, **draws)
        return np.fromiter((answer["text"] for answer in answers), object)

    def predict_top(
        self, X: Column, k: int = 3, *, beam: int | None = None, length_penalty: float | None = None
    ) -> list[list[tuple[str, float]]]:
        """For each source, up to `k` outputs with their scores, the best first."""
        answers = self._answers(Inputs(self._sources(X)), n_best=k, beam=beam, length_penalty=length_penalty)
        return [[(one["text"], one["score"]) for one in answer["candidates"]] for answer in answers]

    def score(self, X: Column, y: Column) -> float:
        """BLEU from 0 to 100 or, for speech, 1 minus the word error rate. `evaluate` has the other scores.

        If no target has the four words that BLEU needs, it is the percentage of outputs that are exactly right.
        """
        scores = self._evaluate(X, y)
        if self._fitted().task == SPEECH_TASK:
            return float(1 - scores["wer"])
        return float(scores["bleu"] if scores["bleu_tokenizer"] else 100 * scores["accuracy"])

    def explain(self, source: str | Path) -> Page:
        """One output, with a heat map of what each of its tokens attended to. A notebook displays it."""
        found, page, notes = self._fitted().explain([self._source(source, "source")], {})
        return Page(page, json.loads(found), notes)

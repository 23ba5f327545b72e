"""Regression on texts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, as_inputs, as_numbers, check_lengths, weights_of
from ._estimator import Estimator, Path, Seed
from ._page import Page


class TextRegressor(Estimator):
    """Gives each text a number, such as a rating or a price.

    `X` is a column of texts, or two columns (or a list of pairs) for pairs of texts. `y` is a column of numbers.

    >>> TextRegressor().fit(reviews, stars).predict(["Slow, but great."])
    >>> heed.load("cross-encoder/ms-marco-MiniLM-L6-v2").predict([(query, passage)])

    It has the parameters of `heed.Estimator`, and these:
        vectors: A GloVe or word2vec file of first word vectors.
        freeze: Keeps those vectors, or a pretrained encoder, unchanged.
    """

    _task = "regress"
    _estimator_type = "regressor"

    vectors: Path | None
    freeze: bool

    def __init__(
        self,
        model: str | None = None,
        *,
        vectors: Path | None = None,
        freeze: bool = False,
        init: Path | None = None,
        int8: bool = False,
        random_state: Seed = None,
        verbose: bool | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(settings, model=model, init=init, int8=int8, random_state=random_state, verbose=verbose)
        self.vectors = vectors
        self.freeze = freeze

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        inputs = as_inputs(X)
        if y is None:
            raise TypeError("a TextRegressor needs the values y")
        values = as_numbers(y, "y")
        check_lengths(len(inputs), len(values))
        return inputs.fields() | {"pair_names": inputs.names, "values": values}

    def predict(self, X: Column) -> NDArray[np.float64]:
        """Each text's value. Unless the values were skewed, it is not clamped to their range."""
        return np.array([answer["value"] for answer in self._answers(self._inputs(X))], np.float64)

    def score(self, X: Column, y: Column, sample_weight: Column | None = None) -> float:
        """The coefficient of determination, R². `evaluate` has the errors and the correlations."""
        truth, answers = np.array(as_numbers(y, "y")), self.predict(X)
        check_lengths(len(answers), len(truth))
        weights = weights_of(sample_weight, len(truth))
        error = np.average((truth - answers) ** 2, weights=weights)
        variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
        return float(1 - error / variance if variance > 0 else error == 0)

    def explain(self, text: str, pair: str | None = None) -> Page:
        """The value for one text or pair, with each token's attention and saliency. A notebook displays it."""
        return self._explain(text, pair)

"""Sentence embeddings."""

import json
import os
import sys
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, as_inputs, as_numbers, check_lengths
from ._errors import Error, SettingError
from ._estimator import Estimator, Path, Seed, open_model, quantized_model
from ._page import Page
from ._progress import Narrator
from ._settings import as_strings

Self = TypeVar("Self", bound="Embedder")


class Embedder(Estimator):
    """Gives each text a vector of length 1, so the dot product of two is their cosine.

    It needs no fitting: it opens its model on first use. `fit` on single texts does only that, so it can be the first
    step of a Pipeline. `fit` on pairs of texts fine-tunes it. `y` then has scores, higher for texts that are more
    alike, or is None if every pair is a match.

    >>> Embedder("sentence-transformers/all-MiniLM-L6-v2").transform(["A man plays the guitar."])
    >>> make_pipeline(Embedder(), LogisticRegression()).fit(texts, labels)

    It has the parameters of `heed.Estimator` except `model`, and these:
        from_: A published encoder's name or folder, or a folder of heed's. By default, all-MiniLM-L6-v2.
        prefix: Goes before each text in `transform`, in place of the model's prompt. E5 models expect "query: ".
    """

    _task = "embed"
    _opened_with: object = None  # The parameters of a model that was only opened, and not fitted.

    prefix: str | None

    def __init__(
        self,
        from_: Path | None = None,
        *,
        prefix: str | None = None,
        init: Path | None = None,
        int8: bool = False,
        random_state: Seed = None,
        verbose: bool | None = None,
        **settings: Any,
    ) -> None:
        self._set_up(settings, init=init, int8=int8, random_state=random_state, verbose=verbose)
        self.from_ = self._settings.pop("from_", from_)
        self.prefix = prefix

    def _start(self) -> tuple[Path | None, dict[str, str]]:
        """`init` and the settings. The first parameter may name either kind of model."""
        if self.init is None and self.from_ is not None and _is_heeds_folder(self.from_):
            return self.from_, as_strings(self._settings)
        return self.init, as_strings(self._settings | {"from_": self.from_})

    def _open(self) -> _core.Model:
        init, settings = self._start()
        if not settings.keys() - {"from"} and not (init and settings) and settings.get("from") != "none":
            source = init or settings.get("from") or _core.default_settings("embed")["pretrained"]["from"]
            return open_model(source, self.int8, self.verbose, as_embedder=True)
        # Only a training applies settings such as `max_length`, and one of no epochs learns nothing from its pair.
        options = {"task": "embed", "model": "pretrained", "init": init, "settings": settings | {"epochs": "0"}}
        with Narrator(False if self.verbose else self.verbose) as narrator:
            model = _core.train_on_examples({"texts": ["a"], "pairs": ["b"]}, {}, options, narrator)[0]
        return quantized_model(model) if self.int8 else model

    def _parameters_in_use(self) -> object:
        return self.from_, self.init, self.int8, as_strings(self._settings)

    def _fitted(self) -> _core.Model:
        if self._model is None or self._opened_with not in (None, self._parameters_in_use()):
            self._adopt(self._open())
            self._opened_with = self._parameters_in_use()
        return super()._fitted()

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self._opened_with = None

    @classmethod
    def _around(cls: type[Self], model: _core.Model, source: Path, verbose: bool | None) -> Self:
        embedder = cls(os.path.abspath(source) if os.path.exists(source) else source, int8=model.is_quantized)
        embedder.verbose = verbose
        embedder._adopt(model)
        embedder._opened_with = embedder._parameters_in_use()
        return embedder

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        inputs = as_inputs(X)
        fields = inputs.fields() | {"pair_names": inputs.names}
        if inputs.pairs is None or y is None:
            return fields
        scores = as_numbers(y, "y")
        check_lengths(len(inputs), len(scores))
        return fields | {"values": scores}

    def _fit(self: Self, examples: dict[str, Any], held_out: dict[str, Any], **options: Any) -> Self:
        if examples["pairs"] is not None:
            return super()._fit(examples, held_out, **options)
        if held_out or any(options.values()):
            raise SettingError("these options are for fine-tuning, which needs pairs of texts")
        self._fitted()  # Any fine-tuning stays.
        return self

    def encode(self, texts: str | Column, *, prefix: str | None = None) -> NDArray[np.float32]:
        """The vectors as `[texts, dimensions]`, or one vector for a single string. `prefix` overrides the parameter."""
        if isinstance(texts, str):
            return np.asarray(self.encode([texts], prefix=prefix)[0])
        inputs = as_inputs(texts)
        if inputs.pairs is not None:
            raise Error("X has pairs of texts, and a vector is of one text; `predict` gives each pair's cosine")
        model, before = self._fitted(), self.prefix if prefix is None else prefix
        vectors = np.empty((len(inputs), model.dimensions()), np.float32)
        self._in_batches(len(inputs), lambda rows: model.embed(inputs.texts[rows], before, vectors[rows]))
        return vectors

    def transform(self, X: Column) -> Any:
        """The vectors, as an f32 array of `[texts, dimensions]`, or as the table that `set_output` chose."""
        if isinstance(X, str):
            raise TypeError("X must be a list or a column, not a single string; put it in a list, or call encode")
        vectors = self.encode(X)
        usual = sys.modules["sklearn"].get_config()["transform_output"] if "sklearn" in sys.modules else "default"
        container = vars(self).get("_sklearn_output_config", {}).get("transform", usual)
        names = self.get_feature_names_out().tolist() if container != "default" else []
        if container == "pandas":
            import pandas

            return pandas.DataFrame(
                vectors, X.index if isinstance(X, pandas.Series | pandas.DataFrame) else None, names
            )
        if container == "polars":
            import polars

            return polars.DataFrame(vectors, names, orient="row")
        return vectors

    def fit_transform(self, X: Column, y: Column | None = None) -> Any:
        """Opens the model, and embeds single texts. `y` is ignored."""
        return self.fit([]).transform(X)

    def set_output(self: Self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> Self:
        """Chooses what `transform` returns, as in scikit-learn."""
        if transform not in (None, "default", "pandas", "polars"):
            raise SettingError(f"`transform` must be default, pandas or polars, not {transform!r}")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """A name for each dimension: embedder0, embedder1 and so on."""
        return np.array([f"embedder{i}" for i in range(self._fitted().dimensions())], object)

    def similarity(self, texts: str | Column, others: str | Column) -> NDArray[np.float32]:
        """The cosine of each text with each other one, as `[texts, others]`. Either side may be vectors already."""
        return self._unit_vectors(texts) @ self._unit_vectors(others).T

    def _unit_vectors(self, side: str | Column) -> NDArray[np.float32]:
        if not isinstance(side, np.ndarray) or side.dtype.kind != "f" or side.shape == (0,):
            return np.atleast_2d(self.encode(side))
        vectors, width = np.atleast_2d(side).astype(np.float32), self._fitted().dimensions()
        if vectors.shape[1:] != (width,):
            raise Error(f"this model's vectors have {width} dimensions, but an array has the shape {side.shape}")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)  # Not 1 for a mean of vectors.
        if not np.all(np.isfinite(lengths) & (lengths > 0)):
            raise Error("a vector that is zero or not finite has no cosine")
        vectors /= lengths
        return vectors

    def _pair_prefix(self) -> str | None:
        """For the library's AnswerOptions, in which an empty prefix stands for the model's prompt."""
        if self.prefix == "" and self._fitted().settings.get("prompt", "none") != "none":
            raise SettingError(
                'an empty `prefix` is only for vectors; to drop the model\'s prompt here, set prompt="none"'
            )
        return self.prefix

    def predict(self, X: Column) -> NDArray[np.float64]:
        """The cosine of each pair of texts."""
        inputs = as_inputs(X)
        if inputs and inputs.pairs is None:
            raise Error("`predict` gives the cosines of pairs of texts; for vectors, call `transform`")
        return np.array([answer["cosine"] for answer in self._answers(inputs, prefix=self._pair_prefix())], np.float64)

    def evaluate(self, X: Column, y: Column | None = None) -> dict[str, Any]:
        """On pairs of texts: with scores `y`, the correlations of their cosines; without, the measures of retrieval."""
        return self._evaluate(X, y, prefix=self._pair_prefix())

    def score(self, X: Column, y: Column | None = None) -> float:
        """On pairs of texts: Spearman's correlation with the scores `y` or, without any, the mean reciprocal rank."""
        return float(self.evaluate(X, y)["mrr" if y is None else "spearman"])

    def quantized(self: Self) -> Self:
        """A copy that keeps its weights in a quarter of the bytes, and multiplies in int8."""
        self._fitted()
        smaller = super().quantized()
        if self._opened_with is not None:  # Or else it would open its folder again, which may have changed.
            smaller._opened_with = smaller._parameters_in_use()
        return smaller

    def explain(self, text: str, pair: str | None = None) -> Page:
        """Which words decide one text's vector, or a pair's cosine. A notebook displays it."""
        return self._explain(text, pair, prefix=self._pair_prefix())


def _is_heeds_folder(path: Path) -> bool:
    try:
        with open(os.path.join(os.path.expanduser(path), "config.json"), "rb") as file:
            return bool(json.load(file).get("format") == "heed-model")
    except (AttributeError, OSError, ValueError):  # The library says what is wrong with it.
        return False

"""Language models."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, Inputs, as_list, as_text, as_texts
from ._errors import warn
from ._estimator import Estimator, Path, Seed, seed_of
from ._page import Page


class LanguageModel(Estimator):
    """Continues texts.

    `X` is a column of documents, or one string of running text. With a `y`, they are prompts and their
    completions, and the model then answers with `chat=True`.

    >>> LanguageModel(epochs=2).fit(plays).generate("ROMEO:")
    >>> LanguageModel(from_="distilbert/distilgpt2", lora=8).fit(documents)
    >>> heed.load("HuggingFaceTB/SmolLM2-135M-Instruct").generate("What is a tensor?", chat=True)

    It has the parameters of `heed.Estimator`.
    """

    _task = "generate"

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

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        texts = as_texts([X] if isinstance(X, str) else as_list(X, "X"), "X")
        return {"texts": texts} if y is None else {"texts": texts, "labels": as_texts(as_list(y, "y"), "y")}

    def generate(
        self,
        prompt: str = "",
        *,
        max_tokens: int = 256,
        temperature: float = 0.8,
        top_k: int = 0,
        top_p: float = 1.0,
        chat: bool = False,
        stop: str | Sequence[str] = (),
        random_state: Seed = None,
        on_text: Callable[[str], object] | None = None,
    ) -> str:
        """The continuation of one prompt, without the prompt.

        Args:
            max_tokens: The most that it writes.
            temperature: Divides the logits. 0 is greedy.
            top_k: Draws only from so many likeliest tokens; 0 for all.
            top_p: Draws only from the fewest likeliest tokens that add up to this.
            chat: Wraps the prompt as a user's message, by the model's chat template.
            stop: The text ends before this string, or before the first of these.
            random_state: The seed of the draws. None is 0, so the same call gives the same text.
            on_text: Gets each piece of the text as it is written.
        """
        options = _options(max_tokens, temperature, top_k, top_p, chat, stop, random_state)
        written = json.loads(self._fitted().generate(as_text(prompt, "prompt"), options, on_text))
        if written["tokens_cut"] > 0:
            warn(f"the prompt is too long for the model, so its first {written['tokens_cut']:,} tokens are not read")
        return str(written["text"])

    def predict(
        self,
        X: Column,
        *,
        max_tokens: int = 256,
        temperature: float = 0.8,
        top_k: int = 0,
        top_p: float = 1.0,
        chat: bool = False,
        stop: str | Sequence[str] = (),
        random_state: Seed = None,
    ) -> NDArray[Any]:
        """As `generate` for many prompts, and faster. Each prompt has draws of its own."""
        options = _options(max_tokens, temperature, top_k, top_p, chat, stop, random_state)
        answers = self._answers(Inputs(as_texts(as_list(X, "X"), "X")), **options)
        return np.fromiter((answer["text"] for answer in answers), object)

    def score(self, X: Column, y: Column | None = None) -> float:
        """The mean log-likelihood of a token, in nats. To compare tokenisers, use `evaluate`'s `bits_per_byte`."""
        return -float(self._evaluate(X, y)["loss"])

    def explain(self, text: str) -> Page:
        """How surprising each token of one text is. A notebook displays it."""
        return self._explain(text)


def _options(
    max_tokens: int,
    temperature: float,
    top_k: int,
    top_p: float,
    chat: bool,
    stop: str | Sequence[str],
    random_state: Seed,
) -> dict[str, Any]:
    draws = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "seed": seed_of(random_state)}
    stops = as_texts([stop] if isinstance(stop, str) else as_list(stop, "stop"), "stop")
    return {"max_tokens": max_tokens, "chat": chat, "stop": stops, **draws}

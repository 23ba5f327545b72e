"""Classify, score, tag, embed, translate and generate text on CPUs, with scikit-learn's interface.

>>> import heed
>>> classifier = heed.TextClassifier().fit(texts, labels)
>>> classifier.predict(["Slow, but great."])
>>> classifier.save("reviews")  # The command line opens this folder too.
>>> heed.load("dslim/bert-base-NER").predict(["Ada Lovelace was born in London."])
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._catalog import load, models
    from ._classifier import TextClassifier
    from ._columns import join_columns
    from ._embedder import Embedder
    from ._errors import DataWarning, Error, NotFittedError, SettingError
    from ._estimator import Estimator
    from ._language_model import LanguageModel
    from ._page import Page
    from ._regressor import TextRegressor
    from ._runtime import __version__ as __version__
    from ._runtime import set_threads, threads
    from ._tagger import Span, Tagger
    from ._translator import Translator

__all__ = [
    "DataWarning",
    "Embedder",
    "Error",
    "Estimator",
    "LanguageModel",
    "NotFittedError",
    "Page",
    "SettingError",
    "Span",
    "Tagger",
    "TextClassifier",
    "TextRegressor",
    "Translator",
    "join_columns",
    "load",
    "models",
    "set_threads",
    "threads",
]

# Each name is imported on first use, so that the heed command does not wait for NumPy.
_HOMES = {
    "_catalog": ["load", "models"],
    "_classifier": ["TextClassifier"],
    "_columns": ["join_columns"],
    "_embedder": ["Embedder"],
    "_errors": ["DataWarning", "Error", "NotFittedError", "SettingError"],
    "_estimator": ["Estimator"],
    "_language_model": ["LanguageModel"],
    "_page": ["Page"],
    "_regressor": ["TextRegressor"],
    "_runtime": ["__version__", "set_threads", "threads"],
    "_tagger": ["Span", "Tagger"],
    "_translator": ["Translator"],
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f".{home}", __name__), name)
                return value
        raise AttributeError(f"module 'heed' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

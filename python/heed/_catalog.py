"""Opening a model of any task, and listing those that can be trained."""

from typing import Any

from . import _core
from ._classifier import TextClassifier
from ._embedder import Embedder
from ._estimator import Estimator, Path, open_model
from ._language_model import LanguageModel
from ._regressor import TextRegressor
from ._settings import as_values
from ._tagger import Tagger
from ._translator import SPEECH_TASK, Translator

_ESTIMATORS: dict[str, type[Estimator]] = {
    "text-classification": TextClassifier,
    "text-regression": TextRegressor,
    "token-classification": Tagger,
    "sequence-to-sequence": Translator,
    SPEECH_TASK: Translator,
    "text-embedding": Embedder,
    "text-generation": LanguageModel,
}


def estimator_for(model: _core.Model) -> type[Estimator]:
    return _ESTIMATORS[model.task]


def load(path_or_name: Path, *, int8: bool = False, verbose: bool | None = None) -> Any:
    """Opens a model as a fitted estimator of its task. For a type checker, use `TextClassifier.load` and its like.

    Args:
        path_or_name: A folder from `save` or from the command line, or a published model's folder or its name on
            huggingface.co. Labels are strings, unless the model was fitted in Python on another type.
        int8: Quantises the weights as they are read.
        verbose: False hides the progress of a download and of predictions.
    """
    model = open_model(path_or_name, int8, verbose)
    return estimator_for(model)._around(model, path_or_name, verbose)


def models(task: str = "classify") -> dict[str, dict[str, Any]]:
    """The models of a task, each with the defaults of its settings. The command `heed models` describes them.

    Args:
        task: "classify", "regress", "tag", "translate", "embed" or "generate".
    """
    _core.default_model(task)  # It knows whether there is such a task.
    return {name: as_values(settings) for name, settings in _core.default_settings(task).items()}

"""What the estimators of all tasks share: training, storing and answering in batches."""

import copy
import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar

import numpy as np

from . import _core, _runtime  # noqa: F401  Importing _runtime sizes the thread pool.
from ._columns import (
    JOIN_ADVICE,
    Column,
    Inputs,
    as_inputs,
    as_list,
    as_text,
    as_texts,
    join_columns,
    label_column_of,
    listed_columns,
    table_columns,
    text_column_of,
)
from ._errors import Error, SettingError, not_fitted, warn
from ._page import Page, character_offsets
from ._parameters import Parameterized
from ._progress import Narrator
from ._settings import as_strings, as_values

Path: TypeAlias = str | os.PathLike[str]
Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
Self = TypeVar("Self", bound="Estimator")

# The constructors' parameters that are fields of the library's TrainOptions.
_TRAINING_OPTIONS = ("replace_labels", "vectors", "freeze", "balance")


def seed_of(random_state: Seed) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    return 0 if random_state is None else random_state


def open_model(source: Path, int8: bool, verbose: bool | None, as_embedder: bool = False) -> _core.Model:
    with Narrator(verbose) as narrator:
        return _core.load(os.path.expanduser(source), bool(int8), as_embedder, narrator)


def _temporary_folder() -> Any:
    import tempfile

    return tempfile.TemporaryDirectory(prefix="heed-")


def quantized_model(model: _core.Model) -> _core.Model:
    if model.is_quantized:
        return model
    with _temporary_folder() as folder:
        model.save(folder, False)
        return open_model(folder, True, False)


class Estimator(Parameterized):
    """The base of all estimators, which follow scikit-learn's conventions.

    Parameters:
        model: A name from `heed.models()`. By default, that of `init` or the task's usual one.
        random_state: The seed of the split and of the training. None is 0.
        int8: Quantises the model once it is trained, so that it multiplies in int8.
        init: The folder of a saved model to go on from.
        verbose: None shows a progress bar in a terminal or a notebook. True adds the command line's notes, and
            False shows nothing.
        **settings: The model's own, such as `epochs=3` or `lr=1e-3`; see `heed.models(task)`. `from_` is the
            setting `from`, which names a published model to fine-tune. None leaves a setting at its default.

    Attributes:
        model_: The name of the model that was fitted.
        settings_: The settings that it has in effect, with none left at "auto".
        report_: The training's report, which a notebook displays. A loaded model has none.
    """

    _estimator_type: ClassVar[str | None] = None  # For scikit-learn before 1.6, and for the tags.
    _model: _core.Model | None = None
    _pair_names: list[Any] | None = None

    model: str | None = None
    random_state: Seed
    int8: bool
    init: Path | None
    verbose: bool | None
    report_: Page

    # For scikit-learn

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # Only scikit-learn calls this.

        kind = self._estimator_type
        return utils.Tags(
            estimator_type=kind,
            target_tags=utils.TargetTags(required=self._task not in ("embed", "generate")),
            classifier_tags=utils.ClassifierTags(multi_label=True) if kind == "classifier" else None,
            regressor_tags=utils.RegressorTags() if kind == "regressor" else None,
            transformer_tags=utils.TransformerTags(preserves_dtype=[]) if self._task == "embed" else None,
            requires_fit=self._task != "embed",
            input_tags=utils.InputTags(one_d_array=True, two_d_array=False, string=True),
        )

    def get_metadata_routing(self) -> Any:
        """For scikit-learn's metadata routing: `score` uses any `sample_weight`, and `fit` refuses it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        if self._estimator_type is not None:
            for method in (request.score, request.fit):  # Or else a search would train without it, and not say so.
                method.add_request(param="sample_weight", alias=True)
        return request

    # The model

    def _fitted(self) -> _core.Model:
        if self._model is None:
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit, or open a model with heed.load")
        return self._model

    def _adopt(self, model: _core.Model) -> None:
        self._model = model
        self._pair_names = None
        vars(self).pop("report_", None)

    @property
    def model_(self) -> str:
        return self._fitted().name

    @property
    def settings_(self) -> dict[str, Any]:
        return as_values(self._fitted().settings)

    # Training

    def _start(self) -> tuple[Path | None, dict[str, str]]:
        """The library's `init` and `settings`."""
        return self.init, as_strings(self._settings)

    def _train(
        self: Self, job: Callable[..., Any], data: list[dict[str, Any]], has_pairs: bool, **options: Any
    ) -> Self:
        options |= {name: value for name, value in vars(self).items() if name in _TRAINING_OPTIONS}
        options["init"], settings = self._start()
        for name in ("init", "vectors", "folder"):
            options[name] = options.get(name) and os.path.expanduser(options[name])
        if self.model is not None:
            name = self.model
        elif options["init"]:
            name = _core.saved_model(options["init"])
        else:
            name = "pretrained" if has_pairs else _core.default_model(self._task)
        options |= {
            "task": self._task,
            "model": name,
            "settings": settings,
            "random_state": seed_of(self.random_state),
        }
        with Narrator(self.verbose, reads_files=job is _core.train_on_files) as narrator:
            model, summary, page = job(*data, options, narrator)
            report = Page(page, json.loads(summary), [])
            if report.data["advice"]:
                narrator.note(report.data["advice"])
        if options["folder"]:
            report.save(os.path.join(options["folder"], "report.html"))
        self._adopt(quantized_model(model) if self.int8 else model)
        self.report_ = report
        return self

    def _examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        """The fields of the library's Examples, and any `label_types` and `pair_names`."""
        raise NotImplementedError

    def _fit(self: Self, examples: dict[str, Any], held_out: dict[str, Any], **options: Any) -> Self:
        has_pairs = examples.get("pairs") is not None
        options["label_types"] = examples.get("label_types")
        names = examples.get("pair_names")
        if names and all(isinstance(name, str) and not name.isdigit() for name in names):  # Digits are positions.
            options["text_column"], options["pair_column"] = names
        try:
            self._train(_core.train_on_examples, [examples, held_out], has_pairs, **options)
        except SettingError as error:
            if names and "takes single texts, and no pairs" in str(error):
                raise SettingError(f"{error}; or {JOIN_ADVICE}") from None
            raise
        self._pair_names = names
        return self

    def _refuse(self, arguments: dict[str, Any]) -> None:
        for name, value in arguments.items():
            message = f"{type(self).__name__}.fit() got an unexpected keyword argument '{name}'"
            if name != "sample_weight":
                raise TypeError(f"{message}; settings such as `epochs` go to the constructor")
            if value is not None:
                advice = "; for rare classes, set `balance`" if "balance" in self._defaults() else ""
                raise TypeError(f"{message}: heed cannot weight rows in training{advice}")

    def fit(
        self: Self,
        X: Column,
        y: Column | None = None,
        *,
        validation: tuple[Column, Column | None] | None = None,
        unlabelled: Column | None = None,
        folder: Path | None = None,
        resume: bool = False,
        overwrite: bool = False,
        **refused: NoReturn,  # Not `sample_weight` by name, or scikit-learn would take it to be supported.
    ) -> Self:
        """Trains a new model. The class's docstring says what `X` and `y` are. Ctrl-C leaves the estimator as it was.

        Args:
            validation: `(X, y)` to choose the best epoch on. By default, about a tenth of the rows are held out.
            unlabelled: More texts, which a classifier or a regressor labels itself and then also learns from.
            folder: Where to keep checkpoints and, at the end, the model. By default nothing is written.
            resume: Goes on from the checkpoint in `folder`.
            overwrite: Replaces what `folder` holds.
        """
        self._refuse(refused)
        if validation is not None and not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise TypeError("validation must be a pair (X, y)")
        examples = self._examples(X, y)
        held_out = {} if validation is None else self._examples(*validation)
        if held_out and not (held_out.get("texts") or held_out.get("tokens")):
            raise Error("validation has no rows")
        texts = None if unlabelled is None else as_texts(as_list(unlabelled, "unlabelled"), "unlabelled")
        options: dict[str, Any] = {"unlabelled": texts, "folder": folder, "resume": resume, "overwrite": overwrite}
        has_answers = self._task in ("classify", "regress") or (self._task == "tag" and "tokens" not in examples)
        if has_answers and examples.get("pairs") is None:
            options["text_column"] = text_column_of(X)
        if has_answers or (self._task == "embed" and "values" in examples):
            options["label_column"] = label_column_of(y)
        return self._fit(examples, held_out, **options)

    def fit_files(
        self: Self,
        data: Path | Sequence[Path],
        *,
        validation: Path | None = None,
        test: Path | Sequence[Path] | None = None,
        unlabelled: Path | None = None,
        text_column: str | Sequence[str] | None = None,
        pair_column: str | None = None,
        label_column: str | None = None,
        source: str | None = None,
        target: str | None = None,
        encoding: str | None = None,
        multi_label: bool = False,
        exact_labels: bool = False,
        limit: int = 0,
        folder: Path | None = None,
        resume: bool = False,
        overwrite: bool = False,
    ) -> Self:
        """Does what `heed train` does with the options of these names, on a file, a folder or a set such as "imdb".

        A list as `data` or `test` joins those files, and one as `text_column` joins those columns into one text. Labels
        are strings. It also tests the model, and `report_.data["test"]` has the scores.
        """
        if not isinstance(text_column, str) and np.iterable(text_column):
            text_column = ",".join(map(str, text_column))
        paths = {"validation": validation, "unlabelled": unlabelled}
        fields: dict[str, Any] = {name: path and os.fsencode(os.path.expanduser(path)) for name, path in paths.items()}
        for name, given in {"data": data, "test": test or []}.items():
            several = [given] if isinstance(given, str | bytes | os.PathLike) else given
            files = [os.fsencode(os.path.expanduser(path)) for path in several]
            fields |= {name: files[0] if files else None, f"more_{name}": files[1:]}
        names = {"text_column": text_column, "pair_column": pair_column, "label_column": label_column}
        names |= {"source": source, "target": target, "encoding": encoding}
        fields |= {key: None if name is None else str(name) for key, name in names.items()}
        exact_labels = exact_labels or vars(self).get("exact_labels", False)
        fields |= {"multi_label": multi_label, "exact_labels": exact_labels, "limit": limit}
        has_pairs = pair_column is not None
        return self._train(_core.train_on_files, [fields], has_pairs, folder=folder, resume=resume, overwrite=overwrite)

    def _test_examples(self, X: Column, y: Column | None) -> dict[str, Any]:
        return self._examples(X, y)

    def _evaluate(self, X: Column, y: Column | None, **options: Any) -> dict[str, Any]:
        model = self._fitted()
        examples = self._test_examples(self._joined(X), y)
        self._check_pair_names(examples.get("pair_names"))
        with Narrator(self.verbose) as narrator:
            scores: dict[str, Any] = json.loads(model.test(examples, options, narrator))["test"]
        return scores

    def evaluate(self, X: Column, y: Column | None = None) -> dict[str, Any]:
        """All of the task's scores, as under `test` in `heed eval --json`. It warns if it has seen many of the rows."""
        return self._evaluate(X, y)

    # Answering

    def _check_pair_names(self, names: list[Any] | None) -> None:
        if names is None:
            return
        stored = self._fitted().columns  # They may be those of some file, so only a swap is a fault.
        if stored == names[::-1] != names or self._pair_names not in (None, names):
            raise Error(f"X has the columns {names}, but the model was fitted on {self._pair_names or stored}")

    def _joined(self, X: Column) -> Column:
        """The texts of a table that has the text columns which the model's files had, or else X."""
        listed, pair = self._fitted().columns
        if not listed or pair:
            return X
        table = table_columns(X)
        names = (table[1] or []) if table else [getattr(X, "name", None)]
        if len(columns := listed_columns(listed, names)) > 1:
            return join_columns(X, columns)
        if table and columns:
            return as_list(table[0][names.index(listed)], "X")
        if not columns and len(names) == 1 and names[0] in listed.split(","):
            warn(f"X has only the column {names[0]!r}, but the model learnt from {listed!r} joined; give it the table")
        return X

    def _inputs(self, X: Column) -> Inputs:
        inputs = as_inputs(self._joined(X))
        self._check_pair_names(inputs.names)
        return inputs

    def _in_batches(self, count: int, work: Callable[[slice], list[tuple[int, str, str]]]) -> None:
        """Calls `work` on each batch of rows, and warns of the caveats that it returns. Ctrl-C acts between them."""
        size = self._fitted().inputs_at_once
        firsts: dict[str, str] = {}
        counts: Counter[str] = Counter()
        with Narrator(self.verbose) as narrator:
            for first in range(0, count, size):
                narrator.progress("answering", "rows", first, count)
                for row, of_one, of_many in work(slice(first, min(first + size, count))):
                    firsts.setdefault(of_many, f"X[{first + row}] {of_one}")
                    counts[of_many] += 1
        for of_many, message in firsts.items():
            warn(message if counts[of_many] == 1 else f"{message} ({counts[of_many]:,} {of_many} in all)")

    def _answers(self, inputs: Inputs, **options: Any) -> list[dict[str, Any]]:
        """As from `heed predict --json`."""
        model = self._fitted()
        answers: list[dict[str, Any]] = []

        def work(rows: slice) -> list[tuple[int, str, str]]:
            batch = inputs[rows]
            found, caveats = model.answer(batch.texts, batch.pairs, options | {"first": rows.start})
            answers.extend(json.loads(found))
            return caveats

        self._in_batches(len(inputs), work)
        return answers

    def _explain(self, text: str, pair: str | None = None, **options: Any) -> Page:
        texts = [as_text(text, "text")] if pair is None else [as_text(text, "text"), as_text(pair, "pair")]
        found, page, notes = self._fitted().explain(texts, options)
        data = json.loads(found)
        offsets = [character_offsets(one) for one in texts]
        for key in ("tokens", "sentences", "ngrams", "spans"):
            for part in data.get(key, []):
                in_characters = offsets[part.get("in_pair", False)]
                part["begin"], part["end"] = in_characters(part["begin"]), in_characters(part["end"])
        return Page(page, data, notes)

    # Storing

    @classmethod
    def _around(cls: type[Self], model: _core.Model, source: Path, verbose: bool | None) -> Self:
        """With the parameters that would train its like again."""
        defaults = _core.default_settings(cls._task)[model.name]
        settings = {name: value for name, value in model.settings.items() if value != defaults[name]}
        if settings.get("epochs") == "0" and "from" in model.settings:  # It is a published model, as it came.
            settings = {"from": model.settings["from"]}
        estimator = cls()
        estimator.set_params(model=model.name, random_state=model.seed, int8=model.is_quantized, verbose=verbose)
        estimator.set_params(**as_values(settings))._adopt(model)
        return estimator

    @classmethod
    def load(cls: type[Self], path_or_name: Path, *, int8: bool = False, verbose: bool | None = None) -> Self:
        """As `heed.load`, but a model of another task is an error."""
        from ._catalog import estimator_for

        model = open_model(path_or_name, int8, verbose, as_embedder=cls._task == "embed")
        if (its_own := estimator_for(model))._task != cls._task:
            raise SettingError(f"{path_or_name} holds a {its_own.__name__}, not a {cls.__name__}; heed.load opens any")
        return cls._around(model, path_or_name, verbose)

    def save(self, folder: Path, *, overwrite: bool = False) -> None:
        """Writes a folder that `heed.load` and the command line open, in this and every later release."""
        self._fitted().save(os.path.expanduser(folder), bool(overwrite))

    def export(self, folder: Path, *, overwrite: bool = False) -> list[str]:
        """Writes a `pretrained` or `gpt` model for the transformers library, and returns notes on how to use it."""
        return self._fitted().export(os.path.expanduser(folder), bool(overwrite))

    def quantized(self: Self) -> Self:
        """A copy that keeps its weights in a quarter of the bytes, and multiplies in int8."""
        smaller = copy.copy(self)
        smaller._model = quantized_model(self._fitted())
        smaller.int8 = True
        return smaller

    def __copy__(self: Self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _settings=dict(self._settings))
        return other

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        memo[id(self._model)] = self._model  # A model never changes, so copies share it.
        vars(other).update(copy.deepcopy(vars(self), memo))
        return other

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if self._model is not None:  # It travels as the files of its folder.
            with _temporary_folder() as folder:
                self._model.save(folder, False)
                state["_model"] = {}
                for name in sorted(os.listdir(folder)):
                    with open(os.path.join(folder, name), "rb") as file:
                        state["_model"][name] = file.read()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state.get("_model") is not None:
            with _temporary_folder() as folder:
                for name, content in state["_model"].items():
                    with open(os.path.join(folder, os.path.basename(name)), "wb") as file:
                        file.write(content)
                self._model = open_model(folder, False, False)

"""scikit-learn's protocol for parameters, over a constructor's own and the settings of a task's models."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ._errors import SettingError
from ._settings import setting_names

Self = TypeVar("Self", bound="Parameterized")


@functools.cache
def _defaults_of(constructor: Callable[..., None]) -> dict[str, Any]:
    _, *parameters = inspect.signature(constructor).parameters.values()
    return {one.name: one.default for one in parameters if one.kind is not one.VAR_KEYWORD}


class Parameterized:
    _task: ClassVar[str]

    def _set_up(self, settings: dict[str, Any], **parameters: Any) -> None:
        vars(self).update(parameters, _settings={})
        self._settings: dict[str, Any]
        for name, value in settings.items():
            self._settings[self._checked(name)] = value

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return _defaults_of(cls.__init__)

    def _checked(self, name: str) -> str:
        known = setting_names(self._task) | self._defaults().keys()
        if name in known or name == "from":
            return "from_" if name == "from" else name
        import difflib

        usual = {
            "seed": ["random_state"],
            "learning_rate": ["lr"],
            "pretrained": ["from_"],
            "class_weight": ["balance"],
        }
        near = [one for one in usual.get(name, []) if one in known] or difflib.get_close_matches(name, known, 1)
        advice = f"did you mean '{near[0]}'?" if near else f"heed.models('{self._task}') lists the settings"
        if name in ("n_jobs", "threads"):
            advice = "heed.set_threads sets the threads of all models"
        raise SettingError(f"{type(self).__name__} has no parameter '{name}'; {advice}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's parameters, and the settings that were given."""
        return {name: getattr(self, name) for name in self._defaults()} | self._settings

    def set_params(self: Self, **parameters: Any) -> Self:
        """Changes parameters or settings for the next `fit`."""
        for name, value in {self._checked(name): value for name, value in parameters.items()}.items():
            (vars(self) if name in self._defaults() else self._settings)[name] = value
        return self

    if not TYPE_CHECKING:  # Settings are attributes too, but a type checker should not accept any name.

        def __getattr__(self, name: str) -> Any:
            settings = vars(self).get("_settings", {})
            return settings[name] if name in settings else super().__getattribute__(name)

        def __setattr__(self, name: str, value: Any) -> None:
            is_setting = name in setting_names(self._task) and name not in self._defaults()
            if is_setting and not hasattr(type(self), name):
                vars(self).setdefault("_settings", {})[name] = value
            else:
                super().__setattr__(name, value)

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = [f"{name}={value!r}" for name, value in self.get_params().items() if value is not defaults.get(name)]
        return f"{type(self).__name__}({', '.join(changed)})"

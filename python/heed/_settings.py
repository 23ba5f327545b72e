"""A model's settings as Python values, and as the strings that the library takes."""

import functools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core


def parameter_name(setting: str) -> str:
    return "from_" if setting == "from" else setting


@functools.cache
def setting_names(task: str) -> frozenset[str]:
    """Those of all the task's models, so that one search can vary both the model and its settings."""
    return frozenset(parameter_name(name) for settings in _core.default_settings(task).values() for name in settings)


def _spelt(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))  # A grid from np.linspace has 3.0 for 3.
    if isinstance(value, list | tuple):
        return ",".join(map(_spelt, value)) or "none"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def as_strings(settings: Mapping[str, Any]) -> dict[str, str]:
    spelt = {name.removesuffix("_"): _spelt(value) for name, value in settings.items() if value is not None}
    return {name: os.path.expanduser(text) if name == "from" else text for name, text in spelt.items()}


def _parsed(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"on": True, "off": False}.get(text, text)


def as_values(settings: Mapping[str, str]) -> dict[str, Any]:
    return {
        parameter_name(name): text if name in ("from", "prompt") else _parsed(text) for name, text in settings.items()
    }

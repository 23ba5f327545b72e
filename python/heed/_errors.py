"""Exceptions and warnings."""

import functools
import os
import sys
import warnings
from typing import Any


class Error(ValueError):
    """Data, a file or a model that heed cannot use. The message says what is wrong, and where."""


class SettingError(Error):
    """An unknown model or setting, or options that cannot work together."""


class NotFittedError(Error, AttributeError):
    """The estimator has no model yet. Where scikit-learn is in use, this is its NotFittedError too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


class DataWarning(UserWarning):
    """A doubt about the data or an answer, such as skipped rows or texts that were cut."""


for _public in (Error, SettingError, NotFittedError, DataWarning):
    _public.__module__ = "heed"  # As a traceback shows it.


@functools.cache
def _not_fitted_type(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": "heed"})


def not_fitted(message: str) -> NotFittedError:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    return (NotFittedError if theirs is None else _not_fitted_type(theirs))(message)


def warn(message: str) -> None:
    """Gives a DataWarning that points at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)

"""The thread pool, which all models in a process share."""

import os

from . import _core

__version__ = _core.version()


def threads() -> int:
    """The size of the pool: by default, the CPUs that the process may use, or `OMP_NUM_THREADS` if that is less."""
    return _core.threads()


def set_threads(count: int) -> None:
    """Sizes the pool, from 1 to 1024. Results do not depend on it."""
    _core.set_threads(count)


# This is how joblib gives each of its worker processes a share of the CPUs.
_limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
if _limit.isdecimal() and 0 < int(_limit) < threads():
    set_threads(int(_limit))

"""What a job says as it goes, in a terminal, a notebook or a log."""

import contextlib
import os
import sys
import threading
import time
from typing import Any

from ._errors import Error, warn

SECONDS_BEFORE_A_BAR = 0.5
SECONDS_BETWEEN_LINES = 20
WIDEST_BAR = 24

# The library's messages name options as C++ does, and some of them are only for files.
_IN_PYTHON = {"`settings` from=": "from_=", "set `task` to regress": "use a TextRegressor"}
_IN_MEMORY = _IN_PYTHON | {
    "examples: blank token": "examples' tokens: blank",
    "is `label_column` right?": "is y right?",
    "give `multi_label`": "give a list of labels for each text",
    "train pretrained with `pair_column`": 'use the model "pretrained"',
    "(`multi_label`)": "(a set of labels for each text)",
}


def _is_foreground() -> bool:
    """Not so in joblib's workers, whose bars would overwrite each other."""
    processes = sys.modules.get("multiprocessing")
    is_child = processes is not None and processes.current_process().name != "MainProcess"
    return not is_child and threading.current_thread() is threading.main_thread()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _in_terminal() -> bool:
    with contextlib.suppress(AttributeError, ValueError):  # There is no stream, or it is closed.
        return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return False


def _write(text: str) -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # A lost message stops no work.
        sys.stderr.write(text)
        sys.stderr.flush()


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


class _Log:
    """A plain line now and then."""

    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def show(self, stage: str, share: float, status: str) -> None:
        if time.monotonic() - self._shown_at >= SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            _write(f"{stage} {status}\n")

    def note(self, line: str) -> None:
        _write(f"{line}\n")

    def clear(self) -> None:
        pass


class _TerminalBar(_Log):
    _on_screen = False

    def show(self, stage: str, share: float, status: str) -> None:
        columns = 79  # A line that wrapped could not be redrawn.
        with contextlib.suppress(OSError, ValueError):
            columns = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        width = max(0, min(WIDEST_BAR, columns - len(stage) - len(status) - 4))
        line = f"{stage} [{('#' * int(share * width)).ljust(width, '.')}] {status}"
        self._on_screen = True
        _write(f"\r{line[:columns]}\x1b[K")

    def note(self, line: str) -> None:
        self.clear()
        super().note(line)

    def clear(self) -> None:
        if self._on_screen:
            self._on_screen = False
            _write("\r\x1b[K")


class _NotebookBar(_Log):
    """One output that is updated in place. It needs no widgets."""

    _output: Any = None

    def show(self, stage: str, share: float, status: str) -> None:
        forms = {
            "text/plain": f"{stage} {status}",
            "text/html": f'<div>{stage} <progress value="{share:.3f}"></progress> {status}</div>',
        }
        if self._output is None:
            self._output = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
        else:
            self._output.update(forms, raw=True)

    def note(self, line: str) -> None:
        print(line, flush=True)  # A notebook shows standard error in red.

    def clear(self) -> None:
        if self._output is not None:
            self._output.update({"text/plain": "", "text/html": ""}, raw=True)
            self._output = None


class Narrator:
    """Hears one job. As a context manager, it takes its bar off the screen at the end."""

    def __init__(self, verbose: bool | None, reads_files: bool = False) -> None:
        self._shows_notes = bool(verbose)
        self._rewordings = _IN_PYTHON if reads_files else _IN_MEMORY
        self._screen: _Log | None = _Log() if verbose else None
        if (verbose is None or verbose) and _is_foreground():
            self._screen = _NotebookBar() if _in_notebook() else _TerminalBar() if _in_terminal() else self._screen
        self._began = self._stage_began = time.monotonic()
        self._stage = ("", 0)
        self._done_at_first = self._done = 0

    def __enter__(self) -> "Narrator":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._clear()
        if isinstance(error, Error):
            error.args = (self._reworded(str(error)),)

    def _clear(self) -> None:
        if self._screen is not None:
            self._screen.clear()

    def _reworded(self, line: str) -> str:
        for old, new in self._rewordings.items():
            line = line.replace(old, new)
        return line

    def note(self, line: str) -> None:
        if self._shows_notes and self._screen is not None:
            self._screen.note(_printable(self._reworded(line)))

    def warn(self, line: str) -> None:
        self._clear()
        warn(_printable(self._reworded(line)))

    def progress(self, stage: str, unit: str, done: int, total: int, detail: str = "") -> None:
        """A `total` of 0 is unknown."""
        now = time.monotonic()
        if (stage, total) != self._stage or done < self._done:
            self._stage, self._stage_began, self._done_at_first = (stage, total), now, done
        self._done = done
        if self._screen is None or now - self._began < SECONDS_BEFORE_A_BAR:
            return
        share = min(1.0, done / total) if total > 0 else 0.0
        parts = [f"{100 * share:3.0f}%" if total > 0 else f"{done:,}"]
        if done > self._done_at_first and now > self._stage_began:
            rate = (done - self._done_at_first) / (now - self._stage_began)
            parts.append(f"{rate / 1e6:.1f} MB/s" if unit == "bytes" else f"{rate:.1f} {unit}/s")
            if total >= done:
                minutes, seconds = divmod(round((total - done) / rate), 60)
                parts.append(f"{minutes}m{seconds:02}s left" if minutes else f"{seconds}s left")
        self._screen.show(stage, share, "  ".join([*parts, detail]).rstrip())

"""Explanations and reports."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np


class Page:
    """An explanation or a training's report. A notebook displays it.

    Attributes:
        title: For an explanation, the answer in words.
        data: The numbers, with the keys of the command line's `--json`. Offsets count characters.
        notes: Anything that limits the answer, such as a text that was cut.
    """

    def __init__(self, page: tuple[str, str, str], data: dict[str, Any], notes: list[str]) -> None:
        self.title, self._element, self._document = page
        self.data = data
        self.notes = notes

    def to_html(self) -> str:
        """A whole document, with no script."""
        return self._document

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes that document."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(self._document)

    def _repr_html_(self) -> str:
        import html

        return self._element + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def __repr__(self) -> str:
        return f"<heed.Page {self.title!r}>"


def character_offsets(text: str) -> Callable[[int], int]:
    """From an offset in the text's UTF-8 to one in the Python string."""
    if text.isascii():
        return int
    utf8 = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    starts = np.flatnonzero((utf8 & 0xC0) != 0x80)
    return lambda byte: int(np.searchsorted(starts, byte))

"""From lists, NumPy arrays, and pandas, Polars or Arrow columns to plain lists, without importing those libraries."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import Error


class _HasArray(Protocol):
    def __array__(self) -> NDArray[Any]: ...


Column: TypeAlias = Iterable[Any] | _HasArray
"""A list, an array, or a column or table of pandas, Polars or Arrow."""

Text: TypeAlias = str | bytes

JOIN_ADVICE = "heed.join_columns(X) makes one text of several columns"


def is_missing(value: Any) -> bool:
    """None, NaN, NaT, pandas.NA or a masked element."""
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating | np.datetime64 | np.timedelta64) and bool(value != value)


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | Set) or (isinstance(value, np.ndarray) and value.ndim > 0)


def missing_error(place: str, value: object) -> Error:
    return Error(f"{place} is missing ({value!r}); drop such rows, or fill them in")


def table_columns(data: Any) -> tuple[list[Any], list[Any] | None] | None:
    """The columns of a table or a matrix, and any names of theirs. None for anything else."""
    if hasattr(data, "toarray"):  # A sparse matrix.
        data = data.toarray()
    if isinstance(data, np.ndarray):
        return (
            (list(data.view(np.ndarray).T if isinstance(data, np.matrix) else data.T), None) if data.ndim == 2 else None
        )
    if hasattr(type(data), "column_names"):  # Arrow.
        return [data[name] for name in data.column_names], list(data.column_names)
    if hasattr(type(data), "get_columns"):  # Polars.
        return data.get_columns(), data.columns
    if hasattr(type(data), "iloc") and data.ndim == 2:
        return [data.iloc[:, i] for i in range(data.shape[1])], list(data.columns)
    return None


def as_list(data: Any, name: str) -> list[Any]:
    """One column's items, in order of position. A table must have just one column."""
    if isinstance(data, str | bytes):
        raise TypeError(f"{name} must be a list or a column, not a single string; put it in a list")
    if (table := table_columns(data)) is not None:
        if len(table[0]) != 1:
            raise Error(f"{name} must be one column, but it has {len(table[0])}")
        data = table[0][0]
    if isinstance(data, Mapping | Set) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) != 1:
        shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
        raise TypeError(f"{name} must be a list or a column, not {type(data).__name__}{shape}")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(data), method):
            return list(getattr(data, method)())
    return list(data)


def as_text(item: object, place: str) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, bytes):
        try:
            return item.decode()
        except UnicodeDecodeError as error:
            raise Error(f"{place} is not UTF-8 at byte {error.start}; decode it first") from None
    if is_missing(item):
        raise missing_error(place, item)
    raise TypeError(f"{place} must be a string, not {type(item).__name__}")


def as_texts(items: list[Any], name: str) -> list[Any]:
    if set(map(type, items)) <= {str}:
        return items
    return [as_text(item, f"{name}[{row}]") for row, item in enumerate(items)]


def as_numbers(data: Column, name: str) -> list[float]:
    numbers = []
    for row, item in enumerate(as_list(data, name)):
        if is_missing(item):
            raise missing_error(f"{name}[{row}]", item)
        try:
            numbers.append(float(item))
        except (TypeError, ValueError):
            raise Error(f"{name}[{row}] must be a number, not {item!r:.40}") from None
        if not np.isfinite(numbers[-1]):
            raise Error(f"{name}[{row}] must be finite, not {item!r}")
    return numbers


def check_lengths(inputs: int, targets: int, name: str = "y") -> None:
    if inputs != targets:
        raise Error(f"X has {inputs} rows, but {name} has {targets}")


def weights_of(sample_weight: Column | None, rows: int) -> NDArray[np.float64]:
    """For a score."""
    if rows == 0:
        raise Error("a score needs rows, and there are none")
    weights = np.ones(rows) if sample_weight is None else np.array(as_numbers(sample_weight, "sample_weight"))
    check_lengths(rows, len(weights), "sample_weight")
    if weights.sum() == 0:
        raise Error("sample_weight adds up to 0")
    return weights


class JoinedTexts(list[str]):
    """Texts that know their columns, so that a model which is fitted on them can find those in a file."""

    names: tuple[Any, ...] = ()


def text_column_of(X: Any) -> str | None:
    """What `--text-column` would call the one text of each row of X, if its columns have names."""
    if isinstance(X, JoinedTexts):
        names = list(X.names)
    elif (table := table_columns(X)) is not None:
        names = table[1] if table[1] and len(table[1]) == 1 else []
    else:
        names = [getattr(X, "name", None)]
    return _as_option(names)


def label_column_of(y: Any) -> str | None:
    """What `--label-column` would call y, if its columns have names."""
    table = table_columns(y)
    return _as_option([getattr(y, "name", None)] if table is None else table[1] or [])


def _as_option(names: list[Any]) -> str | None:
    are_named = names and all(isinstance(name, str) and name and not name.isdigit() for name in names)
    return ",".join(names) if are_named else None


def join_columns(table: Any, columns: Iterable[Any] | None = None) -> list[str]:
    """One text for each row of a table, as a repeated `--text-column` makes it.

    The cells that are not blank or missing are trimmed, and joined by a blank line.

    Args:
        table: Of pandas, Polars or Arrow, or a matrix.
        columns: The names of those to join, in order. By default, all.
    """
    if (found := table_columns(table)) is None:
        raise TypeError(f"join_columns takes a table, not {type(table).__name__}")
    names = found[1] or list(range(len(found[0])))
    wanted = names if columns is None else as_list(columns, "columns")
    cells = []
    for name in wanted:
        if names.count(name) != 1:
            raise Error(f"the table must have one column {name!r}, but its columns are {names}")
        items = enumerate(as_list(found[0][names.index(name)], "table"))
        cells.append(["" if is_missing(item) else as_text(item, f"table[{name!r}][{row}]") for row, item in items])
    texts = ("\n\n".join(filter(None, map(str.strip, row))) for row in zip(*cells, strict=True))
    joined = JoinedTexts(text.replace("\r\n", "\n").replace("\r", "\n") for text in texts)
    joined.names = tuple(wanted)
    return joined


def listed_columns(listed: str, names: list[Any]) -> list[str]:
    """The items of a list such as "Subject,Body", if all are among `names`, which may have commas too."""
    if listed in names:
        return [listed]
    for name in sorted((name for name in names if isinstance(name, str)), key=len, reverse=True):
        if listed.startswith(name + ",") and (rest := listed_columns(listed[len(name) + 1 :], names)):
            return [name, *rest]
    return []


@dataclass
class Inputs:
    """Texts, or pairs of texts."""

    texts: list[Text]
    pairs: list[Text] | None = None
    names: list[Any] | None = None  # Of a table's two columns.

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.texts[rows], None if self.pairs is None else self.pairs[rows])

    def fields(self) -> dict[str, Any]:
        return {"texts": self.texts, "pairs": self.pairs}


def as_inputs(X: Any) -> Inputs:
    """From one column of texts, or from two columns or rows of two."""
    if (table := table_columns(X)) is not None:
        columns, names = [as_list(column, "X") for column in table[0]], table[1]
    else:
        items = as_list(X, "X")
        columns, names = [items], None
        if items and is_list(items[0]):
            for row, item in enumerate(items):
                if not is_list(item) or isinstance(item, Set) or not 0 < len(item) == len(items[0]) <= 2:
                    raise Error(f"X[{row}] is {item!r:.40}, but X must be all texts, or all pairs of texts")
            columns = [list(column) for column in zip(*items, strict=True)]
    if not columns and X.shape[0] == 0:  # A table that was made from no rows.
        return Inputs([])
    if len(columns) not in (1, 2):
        raise Error(f"X must have one column of texts, or two for pairs, but it has {len(columns)}; {JOIN_ADVICE}")
    if len(columns) == 1:
        return Inputs(as_texts(columns[0], "X"))
    return Inputs(as_texts(columns[0], "X[:, 0]"), as_texts(columns[1], "X[:, 1]"), names)

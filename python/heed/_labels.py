"""Between labels of any type and the names by which a model knows them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, as_list, as_text, is_list, is_missing, missing_error, table_columns
from ._errors import Error, warn

FORMAT_VERSION = 1

Form = Literal["single", "lists", "matrix"]


def name_of(label: object) -> str:
    """As a table would spell it, so that the command line's answers read well."""
    if isinstance(label, np.timedelta64):  # NumPy cannot parse its own spelling.
        label = label.astype(np.int64)
    name = as_text(label, "a label") if isinstance(label, bytes) else str(label)
    return name.encode(errors="backslashreplace").decode()


def _time_names(times: NDArray[Any]) -> list[str]:
    """As pandas writes a column of them: all in the coarsest unit that loses nothing."""
    coarser = (times.astype(f"datetime64[{unit}]") for unit in ("D", "s", "ms", "us"))
    rounded = next((one for one in coarser if np.array_equal(one, times)), times)
    return [str(time).replace("T", " ") for time in rounded]


def _whole_number(name: str) -> int:
    """pandas writes 3 as 3.0 once a column has had a missing value."""
    return int(name.removesuffix(".0"))


def _objects(items: Iterable[Any]) -> NDArray[Any]:
    return np.fromiter(items, object)


def _type_of(label: object) -> str:
    kinds: dict[str, Any] = {
        "bool": (bool, np.bool_),
        "int": (int, np.integer),
        "float": (float, np.floating),
        "str": (str, np.str_),
        "bytes": (bytes, np.bytes_),
    }
    for name, (own, numpys) in kinds.items():
        if type(label) is own or isinstance(label, numpys):  # An enum's members are objects.
            return name
    return "object"


def _sorted_classes(labels: Iterable[Any], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """The distinct labels, in the given dtype or else in their natural one."""
    distinct = list(dict.fromkeys(labels))
    types = set(map(_type_of, distinct))
    if len(types) > 1 and not types <= {"bool", "int", "float"}:
        raise Error(f"y mixes labels of the types {' and '.join(sorted(types))}; convert them to one")
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=name_of)
    if dtype is not None and dtype.kind in "biufUSMm":
        return np.array(distinct, dtype)
    if types <= {"bool", "int", "float"} and (numbers := np.array(distinct)).tolist() == distinct:
        if types != {"int"} or numbers.dtype.kind != "f":
            return numbers
    return _objects(distinct)


def _dtype_of(column: Any) -> np.dtype[Any] | None:
    if hasattr(getattr(column, "dtype", None), "numpy_dtype"):  # pandas' nullable types, which were objects until 2.2.
        return np.dtype(column.dtype.numpy_dtype) if column.dtype.kind in "biuf" else None
    return np.asarray(column).dtype if hasattr(column, "__array__") else None


def _is_matrix(rows: list[Any]) -> bool:
    """Whether lists are rows of flags, as scikit-learn would take them."""
    return len(rows[0]) > 1 and all(
        not isinstance(row, set | frozenset)
        and len(row) == len(rows[0])
        and all(_type_of(flag) in ("bool", "int", "float") and flag in (0, 1) for flag in row)
        for row in rows
    )


@dataclass
class Labels:
    """A model's classes, and the form in which its labels were given."""

    classes: NDArray[Any]
    names: list[str]
    form: Form = "single"
    flag_dtype: str = "int64"  # Of a matrix.

    @classmethod
    def of(cls, classes: NDArray[Any], form: Form = "single", flag_dtype: str = "int64") -> "Labels":
        names = _time_names(classes) if classes.dtype.kind == "M" else [name_of(label) for label in classes]
        if len(set(names)) < len(names):
            raise Error("y has different labels that are spelt alike; give each a name of its own")
        return cls(classes, names, form, flag_dtype)

    @classmethod
    def among(cls, labels: Iterable[Any]) -> "Labels":
        return cls.of(_sorted_classes(labels, None))

    def positions(self, names: Sequence[str]) -> list[int]:
        """Of each among the classes, or -1. Another spelling, such as 1.0 for 1, matches as it does in the library."""
        exact = {name: i for i, name in enumerate(self.names)}
        if all(name in exact for name in names):
            return [exact[name] for name in names]
        alike: dict[str, int] = {}
        for i, name in enumerate(self.names):
            key = _core.label_key(name)
            alike[key] = -1 if key in alike else i
        return [exact.get(name, alike.get(_core.label_key(name), -1)) for name in names]

    def by_name(self, names: Sequence[str]) -> dict[str, Any]:
        """The class of each name, as a plain Python value."""
        classes = self.classes.tolist()
        return {name: classes[i] if i >= 0 else name for name, i in zip(names, self.positions(names), strict=True)}

    def stored(self) -> str:
        """As `reading.label_types` in config.json."""
        kind = _type_of(self.classes[0]) if len(self.classes) else "str"
        fields = {"form": self.form, "type": kind, "dtype": self.classes.dtype.str, "names": self.names}
        return json.dumps({"version": FORMAT_VERSION, **fields, "flag_dtype": self.flag_dtype})

    @classmethod
    def restored(cls, stored: str, names: Sequence[str], form: Form = "single") -> "Labels":
        """Those of a saved model that has these `names`. Without stored types, they are strings.

        An update from a file may have added names. They are sorted in, or follow a matrix's columns.
        """
        if not stored:
            return cls(_objects(sorted(names)), sorted(names), form)
        fields = json.loads(stored)
        if fields.get("version") != FORMAT_VERSION:
            raise Error(f"the model's label_types have version {fields.get('version')}, and this heed reads only 1")
        parsers: dict[str, Any] = {
            "bool": {"False": False, "True": True}.__getitem__,
            "int": _whole_number,
            "float": float,
            "bytes": str.encode,
        }
        try:
            parse = parsers.get(fields["type"], str)
            values = [parse(name) for name in fields["names"]]
            labels = cls(np.array(values, fields["dtype"]), fields["names"], fields["form"], fields["flag_dtype"])
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise Error(f"the model's label_types are damaged: {error!r}") from None
        added = sorted(name for name, i in zip(names, labels.positions(names), strict=True) if i < 0)
        if not added:
            return labels
        all_names = labels.names + added
        try:
            kind = labels.classes.dtype.kind
            classes = np.array([parse(name) for name in all_names], None if kind in "iuUS" else labels.classes.dtype)
        except (KeyError, ValueError):
            warn(f"the model has gained the label {added[0]!r}, which is of another type, so all are now strings")
            classes = _objects(all_names)
        if labels.form != "matrix":
            order = np.argsort(classes)
            classes, all_names = classes[order], [all_names[i] for i in order]
        return cls(classes, all_names, labels.form, labels.flag_dtype)


def read_labels(y: Column, expects_lists: bool = False) -> tuple[Labels, list[Any]]:
    """The classes of `y`, and for each row the position of its class, or a list of positions."""
    table = table_columns(y)
    if table is not None and len(table[0]) != 1:
        return _read_flags(*table)
    column = y if table is None else table[0][0]
    rows = as_list(column, "y")
    if isinstance(y, list) and not expects_lists and all(isinstance(row, list) and len(row) == 1 for row in rows):
        rows = [row[0] for row in rows]  # A column, as scikit-learn would take it.
    has_lists = any(map(is_list, rows))
    for row, item in enumerate(rows):
        for label in item if is_list(item) else [item]:
            if is_missing(label):
                raise missing_error(f"y[{row}]", label)
        if has_lists and not is_list(item):
            raise Error(f"y[{row}] is the single label {item!r:.40}, but other rows are lists of labels")
    if has_lists and _is_matrix(rows):
        return _read_flags(list(np.array(rows).T), None)
    if has_lists:  # As in a file, a blank is no label. `"".split(",")` gives one.
        rows = [[label for label in item if not isinstance(label, str) or label.strip()] for item in rows]
    dtype = None if has_lists else _dtype_of(column)
    if dtype is not None and dtype.kind in "Mm":  # As Python's objects, times lose their unit.
        rows = list(np.asarray(column))
    all_labels = [label for item in rows for label in item] if has_lists else rows
    labels = Labels.of(_sorted_classes(all_labels, dtype), "lists" if has_lists else "single")
    position = {label: i for i, label in enumerate(labels.classes)}
    return labels, [[position[label] for label in item] if has_lists else position[item] for item in rows]


def _flags_of(column: Any, position: int) -> NDArray[Any]:
    if not isinstance(column, np.ma.MaskedArray) and (flags := np.asarray(column)).dtype.kind in "biuf":
        if flags.ndim == 1 and np.all((flags == 0) | (flags == 1)):  # The loop below is slow for many labels.
            return flags
    items = as_list(column, "y")
    for row, flag in enumerate(items):
        if is_missing(flag) or is_list(flag) or flag not in (0, 1):
            raise Error(f"y has several columns, so each must hold 0 or 1, but y[{row}, {position}] is {flag!r:.40}")
    return np.array(items, _dtype_of(column))


def _read_flags(columns: list[Any], names: list[Any] | None) -> tuple[Labels, list[Any]]:
    flags = np.column_stack([_flags_of(column, i) for i, column in enumerate(columns)])
    is_numbered = names is None or names == list(range(len(columns)))
    classes = np.arange(len(columns)) if is_numbered or names is None else _objects(map(name_of, names))
    dtype = flags.dtype.name if flags.dtype.kind in "biuf" else "int64"
    return Labels.of(classes, "matrix", dtype), [np.flatnonzero(row).tolist() for row in flags]

"""Arrays and frames as native tables, without importing pandas or Polars."""

from __future__ import annotations

import datetime
import decimal
import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Floats: TypeAlias = NDArray[np.float64]
#: A pandas or Polars frame, a mapping from names to columns, or a structured array.
Frame: TypeAlias = Any
#: A kind, the names of some columns, and their values. The kinds are "numbers", "times", "labels", and
#: "text" for labels that may spell dates.
Block: TypeAlias = tuple[str, Sequence[str], Any]

_MISSING = np.iinfo(np.uint32).max
_NATIVE_TYPES = (np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.int64))
_EPOCH, _DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")
#: Past this, different integers can be the same float.
_EXACT = 2**53


def is_frame(data: object) -> bool:
    """Whether this is a pandas or Polars frame."""
    return hasattr(type(data), "itertuples") or hasattr(type(data), "get_columns")


def columns_of(frame: Frame) -> list[Any]:
    """The columns of a pandas or Polars frame, in order."""
    if hasattr(type(frame), "get_columns"):
        return list(frame.get_columns())
    return [column for _, column in frame.items()]


def _keys(data: Frame) -> list[Any]:
    if is_frame(data):
        return list(data.columns)
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    raise TypeError(
        f"the data must be a pandas or Polars DataFrame, or a dict of columns, not {type(data).__name__}"
    )


def table_of(data: Frame, wanted: Collection[str] | None, group: str | None = None) -> _native.Table:
    """The wanted columns of a frame, or all for `None`; and the column `group` if the frame has it."""
    keys, group = _keys(data), group and group.lower()
    # The library forgives letter case, and needs every name to suggest the one that was meant.
    lowered = {name.lower() for name in wanted or ()}
    if wanted is not None and lowered <= {str(key).lower() for key in keys}:
        keys = [key for key in keys if str(key).lower() in lowered | {group}]
    if len(set(keys)) < len(keys):
        raise ValueError(f"two columns are named {max(keys, key=keys.count)!r}")
    return _native.Table([column_block(str(key), data[key], str(key).lower() == group) for key in keys])


def numbers_block(names: Sequence[str], values: NDArray[Any]) -> Block:
    """Columns of numbers side by side. The usual types go as they are, with any strides."""
    if values.dtype not in _NATIVE_TYPES or not values.flags.aligned:
        values = values.astype(np.float64)
    return "numbers", names, values


def column_block(name: str, column: Any, is_identifier: bool = False) -> Block:
    """One column of any type. Text, categories and truth values are labels, as in a CSV file."""
    if not isinstance(getattr(column, "dtype", None), np.dtype) and _holds_labels(column):
        return _series_labels(name, column)
    if hasattr(getattr(column, "dtype", None), "freq"):
        column = column.dt.to_timestamp()
    if getattr(getattr(column, "dtype", None), "tz", None) is not None:
        column = column.to_numpy(dtype=f"datetime64[{column.dtype.unit}]")
    values = np.asarray(column.to_numpy() if hasattr(type(column), "iloc") else column)
    if values.ndim != 1:
        raise ValueError(f"{name!r} must be one column, but its shape is {values.shape}")
    kind = values.dtype.kind
    if isinstance(column, np.ndarray) and hasattr(column, "mask"):
        return _objects_block(name, column.tolist())
    if kind in "iu" and is_identifier and np.any(np.abs(values) > _EXACT):
        return _labels_block(name, values.tolist())
    if kind in "fiu":
        return numbers_block([name], values[:, None])
    if kind == "M":
        return "times", [name], ((values - _EPOCH) / _DAY)[:, None]
    if kind == "m":
        return "numbers", [name], (values / _DAY)[:, None]
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name!r} must hold real numbers")
    # NumPy would turn a list of text and NaN into text throughout.
    return _objects_block(name, column if isinstance(column, list) else values.tolist())


def label_text(value: object) -> str:
    """A label as a CSV file would spell it."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def array_of(kind: str, values: Any) -> NDArray[Any]:
    """A native column as an array: floats, times to the microsecond, or text with `None` where missing."""
    if kind == "labels":
        levels, codes = values
        values = np.array([*levels, None], dtype=object)[np.minimum(codes, len(levels))]
    elif kind == "times":
        values = np.round(values * 86_400e6).astype("datetime64[us]")
    return np.asarray(values)


def _holds_labels(series: Any) -> bool:
    return str(getattr(series, "dtype", "")).lower().startswith(("categor", "enum", "str", "bool"))


def _series_labels(name: str, series: Any) -> Block:
    """pandas and Polars number their labels far faster than a loop can."""
    kind = "text" if str(series.dtype).lower().startswith("str") else "labels"
    if hasattr(series, "factorize"):
        codes, levels = series.factorize()
    elif hasattr(series, "drop_nulls"):
        if not str(series.dtype).startswith("Bool"):
            series = series.cast(str)
        codes, levels = series.rank("dense").fill_null(0).cast(int) - 1, series.drop_nulls().unique().sort()
    else:
        return _labels_block(name, list(series))
    return kind, [name], ([label_text(level) for level in levels], np.asarray(codes).astype(np.uint32))


def is_missing(cell: Any) -> bool:
    """Whether a cell is `None`, NaN, NaT or pandas' NA."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _labels_block(name: str, cells: Iterable[Any]) -> Block:
    seen: dict[Any, int] = {}
    codes = [_MISSING if is_missing(cell) else seen.setdefault(cell, len(seen)) for cell in cells]
    return "text", [name], ([label_text(level) for level in seen], np.array(codes, dtype=np.uint32))


def _objects_block(name: str, cells: list[Any]) -> Block:
    """Python objects are numbers or times if all that are present are, and otherwise labels."""
    cells = [None if is_missing(cell) else cell for cell in cells]
    types = {type(cell) for cell in cells} - {type(None)}
    if bool not in types and all(issubclass(kind, numbers.Real | decimal.Decimal) for kind in types):
        return column_block(name, np.array(cells, dtype=np.float64))
    if all(issubclass(kind, datetime.date) for kind in types):
        return column_block(name, np.array([_in_utc(cell) for cell in cells], dtype="datetime64[us]"))
    return _labels_block(name, cells)


def _in_utc(time: Any) -> Any:
    if getattr(time, "tzinfo", None) is None:
        return time
    return time.astimezone(datetime.timezone.utc).replace(tzinfo=None)

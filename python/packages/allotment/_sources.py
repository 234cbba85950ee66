"""Turns what a user passes into something that the library's readers take: a path, or the bytes of a file."""

from __future__ import annotations

import json
import math
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from . import _native
from ._errors import AllotmentWarning, InputError

if TYPE_CHECKING:
    from pandas import DataFrame

Time: TypeAlias = float | timedelta
Data: TypeAlias = "Mapping[str, Any] | str | os.PathLike[str] | bytes | IO[str] | IO[bytes] | DataFrame"


class _Warns(Protocol):
    @property
    def warnings(self) -> list[str]: ...


T = TypeVar("T")
W = TypeVar("W", bound=_Warns)


@dataclass(frozen=True)
class Source:
    """An input, and how to name the place of a fault in its own terms."""

    content: bytes | str
    locate: Callable[[str, int | None], str]
    is_file: bool = False

    def read(self, reader: Callable[[bytes | str], T]) -> T:
        try:
            return reader(self.content)
        except InputError as error:
            raise InputError(self.locate(str(error), error.line), error.line if self.is_file else None) from None

    def read_and_warn(self, reader: Callable[[bytes | str], W]) -> W:
        result = self.read(reader)
        warn(self.locate(message, None) for message in result.warnings)
        return result


def source(data: Data, seconds_per_unit: float | None = None) -> Source:
    """A `timedelta` in a mapping is counted in the mapping's own `unit`, or else in this one, or else in seconds."""
    if isinstance(data, str | os.PathLike):
        path = os.fsdecode(data)
        return Source(path, partial(_in_file, f"{path}: "), is_file=True)
    if isinstance(data, Mapping):
        if "unit" in data:
            seconds_per_unit = seconds_in(data["unit"])
        return Source(_json(data, seconds_per_unit), partial(_in_mapping, data))
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return Source(_csv(data), partial(_in_table, data))
    content = getattr(data, "read", lambda: data)()
    if isinstance(content, str | bytes):
        return Source(content.encode() if isinstance(content, str) else content, partial(_in_file, ""), is_file=True)
    raise TypeError(f"expected a dict, a path, an open file or a pandas table, not {type(data).__name__}")


def seconds_in(unit: object) -> float:
    """A unit that is none counts as a second here, and is refused by the reader."""
    return _native.seconds_in(str(unit)) or 1.0


def as_seconds(value: object) -> object:
    """For the native module: a length of time in seconds, and any other value as it is."""
    if getattr(getattr(value, "dtype", None), "kind", None) == "m":
        value = _plain(value)
    return value.total_seconds() if isinstance(value, timedelta) else value


def warn(messages: Iterable[str]) -> None:
    """Warns in the name of the nearest caller outside this package."""
    for message in messages:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, AllotmentWarning, stacklevel=level)


def _in_file(prefix: str, message: str, line: int | None) -> str:
    return f"{prefix}line {line}: {message}" if line else prefix + message


def _in_mapping(data: Mapping[str, Any], message: str, line: int | None = None) -> str:
    """Adds the name of the job or the machine to a place such as `jobs[3].work`."""
    if place := re.match(r"(job|machine)s\[(\d+)\]", message):
        entries = data[place[1] + "s"]
        entry = entries[int(place[2])] if isinstance(entries, list | tuple) else None
        if isinstance(entry, Mapping) and "name" in entry:
            return f"{place[1]} {json.dumps(str(entry['name']), ensure_ascii=False)}, at {message}"
    return message


def _in_table(table: DataFrame, message: str, line: int | None) -> str:
    return f"row {table.index[line - 2]}: {message}" if line and 2 <= line < len(table) + 2 else message


def _json(data: Mapping[str, Any], seconds_per_unit: float | None) -> bytes:
    has_times = False

    def plain(value: object) -> object:
        nonlocal has_times
        has_times |= isinstance(value, timedelta)
        return _plain(value, seconds_per_unit or 1.0)

    try:
        text = json.dumps(data, default=plain, allow_nan=False, separators=(",", ":"))
        # With the unit stated, a cluster in seconds cannot pass for one in a table's minutes.
        return (text[:-1] + ',"unit":"s"}' if has_times and not seconds_per_unit else text).encode()
    except (TypeError, ValueError) as error:
        raise InputError(_in_mapping(data, _first_fault(data, "", set()) or str(error))) from None


def _plain(value: Any, seconds_per_unit: float = 1.0) -> object:
    """The value as one that JSON has."""
    if isinstance(value, timedelta):
        return value.total_seconds() / seconds_per_unit
    if isinstance(value, Decimal | Fraction):
        return float(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, AbstractSet):
        return sorted(value)
    if hasattr(value, "tolist"):
        # NumPy would give nanoseconds as bare numbers.
        is_time = getattr(getattr(value, "dtype", None), "kind", None) == "m"
        return (value.astype("timedelta64[us]") if is_time else value).tolist()
    raise TypeError(f"cannot take a {type(value).__name__}")


def _first_fault(value: object, place: str, seen: set[int]) -> str | None:
    """Names what `json` has refused without saying where."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"{place}: expected a finite number, found {value}"
    if value is None or isinstance(value, str | int | float) or id(value) in seen:
        return None
    if isinstance(value, dict):
        parts = [(item, f"{place}.{key}".lstrip(".")) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        parts = [(item, f"{place}[{at}]") for at, item in enumerate(value)]
    else:
        try:
            parts = [(_plain(value), place)]
        except (TypeError, ValueError) as error:
            return f"{place}: {error}"
    return next(filter(None, (_first_fault(*part, seen | {id(value)}) for part in parts)), None)


def _csv(table: DataFrame) -> bytes:
    # A column of whole numbers with a gap holds floats, and `3.0` would name no job.
    table = table.convert_dtypes()
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind == "m" or dtype == "object":
            table.isetitem(at, table.iloc[:, at].map(_cell, na_action="ignore").array)
    is_named = table.index.name is not None
    has_names = is_named or table.index.inferred_type == "string"
    return table.to_csv(index=has_names, index_label=None if is_named else "job").encode()


def _cell(value: Any) -> object:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.6f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return ";".join(map(str, value))
    return value

"""Records as every format hands them over, and their values as text."""

import datetime
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.schemas import CARRIED
from transforms.sources.chunks import MAX_RAW_CHARACTERS
from transforms.sources.records.fields import ACCOUNT_NAMES

EXACT_FLOATS = 2**53
_MAX_UTF8_BYTES = 4  # of one character
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Origin:
    """Where records come from."""

    source: str
    name: str  # short, and different for every file of the input
    alone: bool = True  # the input has no other file
    header_rows: int = 0
    spreadsheet: bool = False

    @property
    def id_prefix(self) -> str:
        return "" if self.alone else f"{self.name}:"


@dataclass
class RawRecords:
    """`cells` has `position` and a column for each role in use, with times still as written.

    An id is null where a record has no such field, and empty where the field is blank.
    """

    origin: Origin
    cells: pa.Table | None = None
    rejected: list[tuple[str, int, str, str]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    raw: Callable[[int], bytes] | None = None  # the record at a position, as it was written
    names: Sequence[str] = ()  # the fields of a usable record, for messages
    stored_bytes: int = 0
    usable: NDArray[np.bool_] | None = None  # which cells `finish` made rows of, if not all

    def reject(self, position: int, reason: str, raw: str | bytes, source: str = "") -> None:
        if isinstance(raw, bytes):
            raw = raw[: _MAX_UTF8_BYTES * MAX_RAW_CHARACTERS].decode(errors="backslashreplace")
        raw = raw[:MAX_RAW_CHARACTERS].rstrip("\r\n")
        source = well_formed(source or self.origin.source)
        self.rejected.append((source, position, well_formed(reason), well_formed(raw)))


def well_formed(text: str) -> str:
    """Replace half a surrogate pair, which UTF-8 cannot hold, by U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def value_as_text(value: object) -> str | None:
    """A single value as people would write it. Lists and objects raise `TypeError`."""
    if isinstance(value, str):
        return well_formed(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_FLOATS:
        return str(int(value))
    if isinstance(
        value, int | float | Decimal | datetime.date | datetime.time | datetime.timedelta
    ):
        return str(value)
    raise TypeError(type(value).__name__)


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return ""


def carried_as_text(value: object, role: str) -> str | None:
    """`value_as_text`, but an account's object gives its name, and other containers JSON."""
    if role == "author" and isinstance(value, dict):
        value = next(filter(None, map(value.get, ACCOUNT_NAMES)), "")
    if isinstance(value, list | dict):
        return well_formed(as_json(value)) if value else ""
    try:
        return value_as_text(value.decode(errors="replace") if isinstance(value, bytes) else value)
    except TypeError:
        return well_formed(str(value))


def carried_strings(column: pa.Array | pa.ChunkedArray, role: str) -> pa.Array:
    """`carried_as_text` for a column. An empty value is null."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if _needs_python(column.type):
        return pa.array([carried_as_text(v, role) or None for v in column.to_pylist()], pa.string())
    strings = column_as_text(column)
    return pc.if_else(pc.equal(strings, ""), pa.scalar(None, pa.string()), strings)


def values_as_text(values: Sequence[object], role: str) -> pa.Array:
    """`column_as_text`, or `carried_strings` with no nulls, for Python's values."""
    kinds = set(map(type, values)) - {type(None)}
    with suppress(UnicodeError, OverflowError):
        if kinds <= {str} or kinds == {int}:
            column = pa.array(values, pa.int64() if int in kinds else pa.string())
            return column.cast(pa.string()).fill_null("")
    texts: list[object] = list(values)
    for row, value in enumerate(values):
        if type(value) is not str or not value.isascii():
            try:
                text = carried_as_text(value, role) if is_carried(role) else value_as_text(value)
                texts[row] = text or ""
            except TypeError:
                texts[row] = None
    return pa.array(texts, pa.string())


def is_carried(role: str) -> bool:
    """Whether a role's values only pass through, so that none of them can spoil a record."""
    return role in CARRIED or role.startswith("keep")


def _needs_python(kind: pa.DataType) -> bool:
    """Arrow cannot write these as text, or writes them otherwise than `value_as_text`."""
    tests = (pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary, pa.types.is_duration)
    return kind == pa.float64() or any(test(kind) for test in tests)


def column_as_text(column: pa.Array) -> pa.Array:
    """`value_as_text` for a column, with an empty string for a missing value.

    A list or an object is null.
    """
    if pa.types.is_nested(column.type):
        return pc.if_else(column.is_null(), "", pa.scalar(None, pa.string()))
    if pa.types.is_dictionary(column.type):
        return column_as_text(column.dictionary).take(column.indices).fill_null("")
    if pa.types.is_floating(column.type):
        numbers = column.to_numpy(zero_copy_only=False)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < np.float64(EXACT_FLOATS))
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        column = pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.string()))
    if isinstance(column, pa.ExtensionArray):  # such as UUIDs
        column = pa.array([None if value is None else str(value) for value in column.to_pylist()])
    strings = column.cast(pa.string())
    return strings.fill_null("") if strings.null_count else strings

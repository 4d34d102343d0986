"""Records as every format hands them over, and the one way from there to a chunk."""

import datetime
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.output.schemas import CARRIED, REJECTED, TIME
from transforms.sources.chunks import MAX_RAW_CHARACTERS, Chunk, ReadOptions
from transforms.sources.records import times
from transforms.sources.records.fields import ACCOUNT_NAMES, Fields, is_text, named_among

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

    def reject(self, position: int, reason: str, raw: str | bytes, source: str = "") -> None:
        if isinstance(raw, bytes):
            raw = raw[: _MAX_UTF8_BYTES * MAX_RAW_CHARACTERS].decode(errors="backslashreplace")
        raw = raw[:MAX_RAW_CHARACTERS].rstrip("\r\n")
        source = well_formed(source or self.origin.source)
        self.rejected.append((source, position, well_formed(reason), well_formed(raw)))


def fields_not_found(batch: RawRecords, options: ReadOptions) -> dict[str, str]:
    """The named fields that no record of the batch has, by role."""
    columns = zip(batch.cells.column_names, batch.cells.columns, strict=True) if batch.cells else ()
    found = [role for role, column in columns if column.null_count < len(column)]
    named = named_among(batch.names, options)
    return {role: name for role, name in named.items() if role not in found}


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
    strings = _strings(column)
    return pc.if_else(pc.equal(strings, ""), pa.scalar(None, pa.string()), strings)


def is_carried(role: str) -> bool:
    """Whether a role's values only pass through, so that none of them can spoil a record."""
    return role in CARRIED or role.startswith("keep")


def cells_of(
    table: pa.Table, fields: Fields, positions: Sequence[int] | NDArray[np.integer]
) -> pa.Table:
    """Take a table's columns by role. The table may lack all but the first of a role's fields."""
    cells = {"position": pa.array(positions, pa.int64())}
    for role, names in fields.items():
        columns = [table[name].combine_chunks() for name in names if name in table.column_names]
        if role == "time" and columns and pa.types.is_timestamp(columns[0].type):
            cells[role] = columns[0].cast(pa.string()) if fields["clock"] else columns[0]
        elif columns and is_carried(role):
            cells[role] = carried_strings(columns[0], role).fill_null("")
        elif columns:
            best, *others = map(_strings, columns)
            for other in others:
                best = pc.if_else(pc.equal(best, ""), other, best)
            cells[role] = best
    return pa.table(cells)


def written_times(cells: pa.Table) -> pa.Array:
    """The times, each date joined to the time of day from a column beside it."""
    dates = cells["time"].combine_chunks()
    if "clock" not in cells.column_names or cells["clock"].null_count == len(dates):
        return dates
    clocks = pc.utf8_trim_whitespace(cells["clock"].combine_chunks().fill_null(""))
    days = pc.replace_substring_regex(dates, r"[T ]\d?\d:\d\d.*|\s+$", "")
    is_clock = pc.match_substring_regex(clocks, r"^(?i)\d?\d(:\d\d|\.\d\d(\.\d\d)?$| ?[ap]m)")
    whole = pc.if_else(pc.greater_equal(pc.binary_length(clocks), len("2024-01-31")), clocks, dates)
    return pc.if_else(is_clock, pc.binary_join_element_wise(days, clocks, " "), whole)


def finish(batch: RawRecords, options: ReadOptions, date_order: Callable[[], str | None]) -> Chunk:
    """Give every record an id and a time, or set it aside."""
    cells = batch.cells
    if cells is None or not cells.num_rows:
        rows = options.schema.empty_table()
    else:
        columns = {"id": _ids(cells, batch.origin), "text": whole_texts(cells)}
        roles = {name: name for name in ("key", *CARRIED) if name in options.schema.names}
        roles |= {column: f"keep {column}" for column in options.kept.values()}
        columns |= {column: _carried(cells, role) for column, role in roles.items()}
        usable = None
        if options.timed:
            written = written_times(cells)
            parsed = times.parse_times(written, date_order, spreadsheet=batch.origin.spreadsheet)
            columns["created_at"] = pa.array(parsed.microseconds, TIME)
            if parsed.problems.any():
                usable = parsed.problems == times.FINE
                _reject_times(batch, cells.filter(~usable), parsed.problems[~usable], options)
        rows = pa.table(columns, options.schema)
        rows = rows if usable is None else rows.filter(usable)
    lines = sorted(batch.rejected)
    rejected = pa.table(
        [[line[n] for line in lines] for n in range(len(REJECTED))], schema=REJECTED
    )
    return Chunk(rows, rejected, dict(batch.skipped), batch.stored_bytes)


def whole_texts(cells: pa.Table) -> pa.ChunkedArray:
    """Each record's texts, with a line break between those that it has."""
    whole, *further = (cells[role].fill_null("") for role in cells.column_names if is_text(role))
    for text in further:
        gaps = pc.if_else(pc.or_(pc.equal(whole, ""), pc.equal(text, "")), "", "\n")
        whole = pc.binary_join_element_wise(whole, text, gaps)
    return whole


def _carried(cells: pa.Table, role: str) -> pa.Array | pa.ChunkedArray:
    """A blank is null, and so is a link that is no web address."""
    if role not in cells.column_names or cells[role].null_count == len(cells):
        return pa.nulls(len(cells), pa.string())
    values = pc.utf8_trim_whitespace(cells[role])
    if role == "link":
        is_given = pc.or_(pc.starts_with(values, "https://"), pc.starts_with(values, "http://"))
    else:
        is_given = pc.not_equal(values, "")
    return pc.if_else(is_given, values, pa.scalar(None, pa.string()))


def _needs_python(kind: pa.DataType) -> bool:
    """Arrow cannot write these as text, or writes them otherwise than `value_as_text`."""
    tests = (pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary, pa.types.is_duration)
    return kind == pa.float64() or any(test(kind) for test in tests)


def _reject_times(
    batch: RawRecords, cells: pa.Table, problems: NDArray[np.int8], options: ReadOptions
) -> None:
    cells = cells.set_column(
        cells.column_names.index("time"), "time", cells["time"].cast(pa.string())
    )
    for row, problem in zip(cells.to_pylist(), problems.tolist(), strict=True):
        position, written = row.pop("position"), row.pop("time")
        if problem == times.OTHER_ORDER and not options.date_order:
            raise UserError(
                f"{batch.origin.source} has dates with the day first and dates with the month "
                f"first, such as {written!r} in record {position:,}. Write them all as 2024-01-31, "
                "or keep one kind with --date-order."
            )
        raw = batch.raw(position) if batch.raw else as_json({"time": written, **row})
        batch.reject(position, times.PROBLEMS[problem], raw)


def _ids(cells: pa.Table, origin: Origin) -> pa.ChunkedArray:
    def from_positions(prefix: str) -> pa.ChunkedArray:
        numbers = pc.subtract(cells["position"], origin.header_rows).cast(pa.string())
        return pc.binary_join_element_wise(well_formed(prefix), numbers, "")

    if "id" not in cells.column_names:
        return from_positions(origin.id_prefix)
    ids = pc.ascii_trim_whitespace(cells["id"])
    if ids.null_count:
        ids = pc.coalesce(ids, from_positions(origin.id_prefix))
    if not pc.min(pc.binary_length(ids)).as_py():
        # A bare number could be the id of another row.
        ids = pc.if_else(pc.equal(ids, ""), from_positions(f"{origin.name}:"), ids)
    return ids


def _strings(column: pa.Array) -> pa.Array:
    """`value_as_text` for a column, with an empty string for a missing value."""
    if pa.types.is_dictionary(column.type):
        return _strings(column.dictionary).take(column.indices).fill_null("")
    if pa.types.is_floating(column.type):
        numbers = column.to_numpy(zero_copy_only=False)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < np.float64(EXACT_FLOATS))
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        column = pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.string()))
    if isinstance(column, pa.ExtensionArray):  # such as UUIDs
        column = pa.array([None if value is None else str(value) for value in column.to_pylist()])
    strings = column.cast(pa.string())
    return strings.fill_null("") if strings.null_count else strings

"""The one way from a batch of records to a chunk: each gets its id, text and time."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.output.schemas import CARRIED, REJECTED, TIME
from transforms.sources.chunks import Chunk, ReadOptions
from transforms.sources.records import texts, times
from transforms.sources.records.batches import Origin, RawRecords, as_json, well_formed
from transforms.sources.records.fields import is_text, named_among
from transforms.sources.records.paths import column_at


def fields_not_found(batch: RawRecords, options: ReadOptions) -> dict[str, str | None]:
    """The named fields that no record of the batch has, by role. A title alone is no text."""
    columns = zip(batch.cells.column_names, batch.cells.columns, strict=True) if batch.cells else ()
    found = [role for role, column in columns if column.null_count < len(column)]
    named = {"text": None} | named_among(batch.names, options)
    return {role: name for role, name in named.items() if role not in found}


def written_times(cells: pa.Table) -> pa.Array:
    """The times, each date joined to the time of day from a column beside it."""
    if (dates := column_at(cells, "time")) is None:
        return pa.nulls(len(cells), pa.string())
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
        columns = {"id": _ids(cells, batch.origin), "text": _texts(cells, options)}
        roles = {name: name for name in ("key", *CARRIED) if name in options.schema.names}
        roles |= {column: f"keep {column}" for column in options.kept.values()}
        columns |= {column: _carried(cells, role) for column, role in roles.items()}
        usable = None
        if options.timed:
            parsed = _times(cells, date_order, batch.origin)
            columns["created_at"] = pa.array(parsed.microseconds, TIME)
            if parsed.problems.any():
                usable = batch.usable = parsed.problems == times.FINE
                _reject_times(batch, cells.filter(~usable), parsed.problems[~usable], options)
        rows = pa.table(columns, options.schema)
        rows = rows if usable is None else rows.filter(usable)
    lines = sorted(batch.rejected)
    rejected = pa.table(
        [[line[n] for line in lines] for n in range(len(REJECTED))], schema=REJECTED
    )
    return Chunk(rows, rejected, dict(batch.skipped), batch.stored_bytes)


def refuse_years(batch: RawRecords, options: ReadOptions) -> None:
    """Called for an input's first posts. Among other numbers, 2019 is a count of seconds."""
    if options.timed and batch.cells and (year := times.years_alone(written_times(batch.cells))):
        raise UserError(f"In {batch.origin.source}, {times.PROBLEMS[times.YEAR]} (it is {year}).")


def _texts(cells: pa.Table, options: ReadOptions) -> pa.Array:
    roles = ["title", *sorted(filter(is_text, cells.column_names), key=lambda r: (len(r), r))]
    parts = [column for role in roles if (column := column_at(cells, role)) is not None]
    if not options.format_1:
        parts = [texts.without_placeholders(part) for part in parts]
    return texts.joined(parts or [pa.repeat("", len(cells))])


def _times(
    cells: pa.Table, date_order: Callable[[], str | None], origin: Origin
) -> times.ParsedTimes:
    parsed = times.parse_times(written_times(cells), date_order, spreadsheet=origin.spreadsheet)
    if "latest" not in cells.column_names:
        return parsed
    latest = times.parse_times(cells["latest"].combine_chunks(), date_order)
    is_better = (parsed.problems != times.FINE) | (latest.microseconds < parsed.microseconds)
    is_better &= latest.problems == times.FINE
    microseconds = np.where(is_better, latest.microseconds, parsed.microseconds)
    return times.ParsedTimes(microseconds, np.where(is_better, latest.problems, parsed.problems))


def _carried(cells: pa.Table, role: str) -> pa.Array | pa.ChunkedArray:
    """A blank is null, and so is a link that is no web address."""
    if role not in cells.column_names or cells[role].null_count == len(cells):
        return pa.nulls(len(cells), pa.string())
    values = pc.utf8_trim_whitespace(cells[role].combine_chunks())
    values = texts.without_placeholders(values) if role == "author" else values
    if role == "link":
        is_given = pc.or_(pc.starts_with(values, "https://"), pc.starts_with(values, "http://"))
    else:
        is_given = pc.not_equal(values, "")
    return pc.if_else(is_given, values, pa.scalar(None, pa.string()))


def _reject_times(
    batch: RawRecords, cells: pa.Table, problems: NDArray[np.int8], options: ReadOptions
) -> None:
    columns = {name: cells[name].cast(pa.string()) for name in cells.column_names[1:]}
    cells = pa.table({"position": cells["position"], **columns})
    for row, problem in zip(cells.to_pylist(), problems.tolist(), strict=True):
        position, written = row.pop("position"), row.pop("time", None)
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

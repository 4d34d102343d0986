"""Parquet, which is also how a DataFrame or an Arrow table arrives."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, ReadOptions
from transforms.sources.platforms.layouts import NESTED_FIELDS, unpacker_for
from transforms.sources.records.batches import Origin, RawRecords, cells_of, is_carried
from transforms.sources.records.fields import (
    Fields,
    named_fields,
    option_of,
    recognise_columns,
    usual_time,
)
from transforms.sources.records.gathering import Gatherer

_MOST_ROWS = 16_384
_BUFFER_BYTES = 1 << 20


def batches(
    file: BinaryIO, origin: Origin, options: ReadOptions, position: int, row_groups: range | None
) -> Iterator[RawRecords]:
    with _opened(file, origin.source) as parquet:
        schema = parquet.schema_arrow
        is_nested = any(pa.types.is_nested(column.type) for column in schema)
        if unpacker_for(schema.names) and (is_nested or "content" in schema.names):
            fields, wanted = None, _platform_columns(parquet, options)
        else:
            fields = _recognise(schema, options, origin.source)
            wanted = sorted({name for names in fields.values() for name in names})
        index = _range_index(schema)
        for group in range(parquet.num_row_groups) if row_groups is None else row_groups:
            about = parquet.metadata.row_group(group)
            rows = min(_MOST_ROWS, 1 + about.num_rows * BLOCK_BYTES // (1 + about.total_byte_size))
            for part in parquet.iter_batches(rows, [group], wanted, use_threads=False):
                part.validate(full=True)  # Parquet's reader does not check UTF-8
                positions = np.arange(len(part)) + position + 1
                if fields:
                    table = _flat(pa.table(part), wanted)
                    for name, start, step in index:
                        table = table.append_column(name, pa.array(start + step * (positions - 1)))
                    batch = RawRecords(
                        origin, cells_of(table, fields, positions), names=schema.names
                    )
                else:
                    batch = _gather(part, position, origin, options)
                batch.stored_bytes = _stored_bytes(about) * len(part) // about.num_rows
                position += len(part)
                yield batch


def records(file: BinaryIO, source: str) -> Iterator[dict[str, Any]]:
    with _opened(file, source) as parquet:
        for part in parquet.iter_batches(_MOST_ROWS):
            part.validate(full=True)
            yield from part.to_pylist()


def row_group_ranges(file: BinaryIO, source: str, size: int) -> Iterator[tuple[int, int, range]]:
    """Neighbouring row groups of about `size` bytes: their bytes, the rows before, the groups."""
    with _opened(file, source) as parquet:
        first = stored = before = rows = 0
        for group in range(parquet.num_row_groups):
            about = parquet.metadata.row_group(group)
            stored, rows = stored + _stored_bytes(about), rows + about.num_rows
            if stored >= size or group == parquet.num_row_groups - 1:
                yield stored, before, range(first, group + 1)
                first, stored, before = group + 1, 0, rows


@contextmanager
def _opened(file: BinaryIO, source: str) -> Iterator[pq.ParquetFile]:
    try:
        yield pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{source} cannot be read as Parquet ({cause}). Write it again.") from None


def _stored_bytes(group: pq.RowGroupMetaData) -> int:
    return sum(group.column(column).total_compressed_size for column in range(group.num_columns))


def _flat(table: pa.Table, whole: Collection[str | None]) -> pa.Table:
    """Turn structs into columns such as `user.lang`, but for those that are wanted `whole`."""
    names: list[str] = []
    columns: list[pa.ChunkedArray] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        part = pa.table({name: column})
        if pa.types.is_struct(column.type) and name not in whole:
            part = _flat(part.flatten(), whole)
        names, columns = names + part.column_names, columns + part.columns
    return pa.table(columns, names)


def _range_index(schema: pa.Schema) -> list[tuple[str, int, int]]:
    """pandas stores a named, evenly spaced index as its start and step, and not as a column."""
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    return [
        (level["name"], level["start"], level["step"])
        for level in levels
        if isinstance(level, dict) and level["name"] and level["name"] not in schema.names
    ]


def _recognise(schema: pa.Schema, options: ReadOptions, source: str) -> Fields:
    """Failing the usual names, the one timestamp column is the time and a named index the id."""
    flat = _flat(pa.Table.from_batches([], schema), [*options.keep, options.author_field]).schema
    types = dict(zip(flat.names, flat.types, strict=True))
    index = [name for name, _, _ in _range_index(schema)]
    names = [*flat.names, *index]
    stamps = [name for name, kind in types.items() if pa.types.is_timestamp(kind)]
    if len(stamps) == 1 and not options.time_field and not usual_time(names):
        options = replace(options, time_field=stamps[0])
    fields = recognise_columns(names, options, source)
    for role, chosen in fields.items():
        for name in () if is_carried(role) else chosen:
            if name in types and pa.types.is_nested(types[name]):
                raise UserError(
                    f"In {source}, the column {name!r} holds {types[name]}, not single values. "
                    f"Name another with {option_of(role)}."
                )
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    index += [name for name in levels if isinstance(name, str) and not name.startswith("__index")]
    is_id = len(index) == 1 and index[0] not in (*fields["text"], *fields["time"], *stamps)
    return fields | {"id": tuple(index)} if is_id and not fields["id"] else fields


def _platform_columns(parquet: pq.ParquetFile, options: ReadOptions) -> list[str]:
    """All plain columns, but little of the nested ones: a tweet has hundreds of fields."""
    named = named_fields(options).values()
    paths = [column.path for column in parquet.schema]
    return [
        path
        for path in paths
        if "." not in path
        or NESTED_FIELDS.intersection(path.split(".")[1:])
        or path.split(".")[0] in [name.split(".")[0] for name in named]
    ]


def _gather(
    part: pa.RecordBatch, position: int, origin: Origin, options: ReadOptions
) -> RawRecords:
    gatherer = Gatherer(origin, options)
    for number, record in enumerate(part.to_pylist(), position + 1):
        gatherer.add(number, record)
    return gatherer.finish()

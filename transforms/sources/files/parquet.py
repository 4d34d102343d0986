"""Parquet, which is also how a DataFrame or an Arrow table arrives."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, ReadOptions
from transforms.sources.platforms.platform import paths_in
from transforms.sources.records.batches import Origin, RawRecords, is_carried
from transforms.sources.records.fields import option_of, usual_time
from transforms.sources.records.gathering import Gatherer
from transforms.sources.records.layouts import Layout, platform_of, table_layout
from transforms.sources.records.paths import column_at

_MOST_ROWS = 16_384
_BUFFER_BYTES = 1 << 20
_ENVELOPES = frozenset({"data", "tweet"})  # of X's pages and archive, and of Zeeschuimer


def batches(
    file: BinaryIO, origin: Origin, options: ReadOptions, position: int, row_groups: range | None
) -> Iterator[RawRecords]:
    with _opened(file, origin.source) as parquet:
        schema = parquet.schema_arrow
        index = _range_index(schema)
        layout = _layout(schema, options, origin.source)
        wanted = _columns_for(layout, parquet) if layout else None
        for group in range(parquet.num_row_groups) if row_groups is None else row_groups:
            about = parquet.metadata.row_group(group)
            rows = min(_MOST_ROWS, 1 + about.num_rows * BLOCK_BYTES // (1 + about.total_byte_size))
            for part in parquet.iter_batches(rows, [group], wanted, use_threads=False):
                part.validate(full=True)  # Parquet's reader does not check UTF-8
                positions = np.arange(len(part)) + position + 1
                if layout:
                    table, batch = pa.table(part), RawRecords(origin, names=schema.names)
                    for name, start, step in index:
                        table = table.append_column(name, pa.array(start + step * (positions - 1)))
                    batch.cells = layout.read(table, positions, batch.skipped)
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


def _leaves(fields: Iterable[pa.Field], prefix: str = "") -> Iterator[tuple[str, pa.DataType]]:
    """The columns, with structs as columns such as `user.lang`."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from _leaves(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field.type


def _range_index(schema: pa.Schema) -> list[tuple[str, int, int]]:
    """pandas stores a named, evenly spaced index as its start and step, and not as a column."""
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    return [
        (level["name"], level["start"], level["step"])
        for level in levels
        if isinstance(level, dict) and level["name"] and level["name"] not in schema.names
    ]


def _layout(schema: pa.Schema, options: ReadOptions, source: str) -> Layout | None:
    """Failing the usual names, the one timestamp column is the time and a named index the id.

    None for records that need Python: pages of posts, and some platforms' posts.
    """
    table, leaves = pa.Table.from_batches([], schema), list(_leaves(schema))
    platform = platform_of(table)
    nested = {field.name for field in schema if pa.types.is_nested(field.type)}
    has_text = options.text_field or "text" in schema.names
    if (platform and platform.prepare) or (nested & _ENVELOPES and not has_text):
        return None
    index = [name for name, _, _ in _range_index(schema)]
    for name in index:
        table = table.append_column(name, pa.array([], pa.int64()))
    names = [*(name for name, _ in leaves), *index]
    names += sorted(nested.intersection([*options.keep, options.author_field]).difference(names))
    stamps = [name for name, kind in leaves if pa.types.is_timestamp(kind)]
    if len(stamps) == 1 and not (options.time_field or usual_time(names) or platform):
        options = replace(options, time_field=stamps[0])
    layout = table_layout(table, options, source, names)
    for role, sources in () if platform else layout.sources.items():
        for name in () if is_carried(role) else paths_in(sources):
            if (column := column_at(table, name)) is not None and pa.types.is_nested(column.type):
                raise UserError(
                    f"In {source}, the column {name!r} holds {column.type}, not single values. "
                    f"Name another with {option_of(role)}."
                )
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    index += [name for name in levels if isinstance(name, str) and not name.startswith("__index")]
    is_id = len(index) == 1 and index[0] not in (
        *layout.sources["text"],
        *layout.sources["time"],
        *stamps,
    )
    if is_id and not layout.sources["id"]:
        return replace(layout, sources=layout.sources | {"id": tuple(index)})
    return layout


def _columns_for(layout: Layout, parquet: pq.ParquetFile) -> list[str]:
    """Only what a layout reads: a tweet has hundreds of fields. A list is read whole."""
    known = {column.path for column in parquet.schema}
    known |= {path[: dot.start()] for path in known for dot in re.finditer(r"\.", path)}
    paths = (path if path in known else re.sub(r"\.\d+(\..*)?$", "", path) for path in layout.paths)
    return sorted(known.intersection(paths))


def _gather(
    part: pa.RecordBatch, position: int, origin: Origin, options: ReadOptions
) -> RawRecords:
    gatherer = Gatherer(origin, options)
    for number, record in enumerate(part.to_pylist(), position + 1):
        gatherer.add(number, record)
    return gatherer.finish()

"""The lines of JSON that Arrow can be trusted with, read without the GIL."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from transforms.sources.chunks import ReadOptions
from transforms.sources.platforms.platform import Platform, paths_in
from transforms.sources.records.batches import EXACT_FLOATS, RawRecords, is_carried
from transforms.sources.records.fields import FieldError
from transforms.sources.records.gathering import shape_of
from transforms.sources.records.layouts import Layout, layout_for, platform_of, table_columns
from transforms.sources.records.paths import Record, column_at

FEWEST_LINES = 64
_SAMPLED_LINES = 24
_DEEPEST = 6


class LineBlock:
    """Whole lines, each with its line feed."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.offsets = np.append(0, np.flatnonzero(self.bytes == ord("\n")) + 1)
        self.starts = self.offsets[:-1]

    def line(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1] - 1]

    def in_braces(self) -> NDArray[np.bool_]:
        lasts = self.offsets[1:] - 2
        lasts -= (self.bytes[lasts] == ord("\r")) & (lasts > self.starts)
        return (self.bytes[self.starts] == ord("{")) & (self.bytes[lasts] == ord("}"))

    def only(self, wanted: NDArray[np.bool_]) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        lines = pa.Array.from_buffers(pa.large_string(), len(wanted), buffers)
        return lines if wanted.all() else lines.filter(wanted)


def read_with_arrow(
    block: LineBlock, first: int, batch: RawRecords, options: ReadOptions
) -> tuple[pa.Table, NDArray[np.intp]] | None:
    """The cells of some lines, and the rows of the lines that are left for Python."""
    # Arrow lets an object run over several lines, and crashes on a bare null. With a brace at
    # both ends of each line, and as many rows as lines, every line is exactly one object.
    is_read = block.in_braces()
    rows = np.flatnonzero(is_read)
    if len(rows) < FEWEST_LINES:
        return None
    sample = []
    for row in rows[:: len(rows) // _SAMPLED_LINES].tolist():
        with suppress(orjson.JSONDecodeError):
            sample.append(orjson.loads(block.line(row)))
    names = tuple(sorted({name for record in sample for name in record}))
    layouts = (shape_of(tuple(record), options).layout_of(record) for record in sample)
    platforms = Counter(layout.platform for layout in layouts if layout and layout.platform)
    platform = max(platforms, key=platforms.__getitem__, default=None)
    try:
        layout = layout_for(names, options, platform)
        table = _parse(block.only(is_read), sample, layout)
    except (FieldError, pa.ArrowException, TypeError, UnicodeError):
        return None
    if table is None:
        return None

    columns = table_columns(table)
    kinds, cells = layout.kinds_skipped(columns, len(table)), layout.cells(columns)
    # To Arrow, a missing field is a null one. Only Python can tell whether another stands in.
    is_sure = np.ones(len(table), np.bool_)
    for role in _doubtful_roles(layout, names, options):
        lengths = pc.binary_length(cells[role]).fill_null(0) if role in cells else 0
        is_sure &= (np.asarray(lengths) > 0) | ((kinds > 0) & (role != "time"))
    if layout.platform:
        is_sure &= _is_marked(table, layout.platform)
    layout.count_skipped(kinds[is_sure], batch.skipped)
    batch.names = names
    is_read[rows], is_post = is_sure, is_sure & (kinds == 0)
    found = layout.as_table(cells, rows + first)
    return found if is_post.all() else found.filter(is_post), np.flatnonzero(~is_read)


def _parse(lines: pa.Array, sample: list[Record], layout: Layout) -> pa.Table | None:
    """A platform's records are known by their marks, so their other fields are passed over. In
    any other record, a field outside the schema is an error, as it could change the meaning."""
    if platform := layout.platform:
        if platform.prepare:
            return None
        lines.validate(full=True)  # also the UTF-8 that is passed over
        paths = layout.paths.union(*platform.mark_sets)
        schema, others = pa.schema(_type_with(sample, [p.split(".") for p in paths])), "ignore"
    else:
        schema, others = _whole_schema(sample, layout), "error"
        if platform_of(pa.Table.from_batches([], schema)):
            return None
    data = lines.buffers()[2].slice(0, pc.sum(pc.binary_length(lines)).as_py())
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(data)),
        pyarrow.json.ParseOptions(schema, False, others),
    )
    table.validate(full=True)  # an escape may stand for half a surrogate pair
    return table if len(table) == len(lines) else None


def _doubtful_roles(layout: Layout, names: Sequence[str], options: ReadOptions) -> Iterable[str]:
    for role, sources in layout.sources.items():
        if layout.platform:
            yield from [role] if role in ("id", "time") and sources else []
        elif role == "text" or (role in ("id", "time") and sources):
            yield role
        elif sources and role != "title":
            without = shape_of(tuple(name for name in names if name != sources[0]), options).plain
            if not is_carried(role) or (without and without.sources.get(role)):
                yield role


def _is_marked(table: pa.Table, platform: Platform) -> NDArray[np.bool_]:
    def has(path: str) -> NDArray[np.bool_]:
        column = column_at(table, path)
        return np.zeros(len(table), np.bool_) if column is None else np.asarray(column.is_valid())

    return reduce(np.logical_or, (reduce(np.logical_and, map(has, m)) for m in platform.mark_sets))


def _type_with(values: list[Any], paths: list[list[str]]) -> pa.DataType:
    """A type that has only these paths, with what the sampled values have at their ends."""
    if [] in paths:
        if any(paths):
            raise TypeError("a value is wanted both whole and in parts")
        return _exact_type(values)
    steps = sorted({path[0] for path in paths})
    if steps[0].isdecimal():
        items = [item for value in values if isinstance(value, list) for item in value]
        return pa.list_(_type_with(items, [path[1:] for path in paths]))
    objects = [value for value in values if isinstance(value, dict)]
    if any("." in name for value in objects for name in value):
        raise TypeError("the records were flattened")
    return pa.struct(
        {
            step: _type_with([o.get(step) for o in objects], [p[1:] for p in paths if p[0] == step])
            for step in steps
        }
    )


def _exact_type(values: list[Any]) -> pa.DataType:
    """A type in which a single value stays what it was, so that it gives Python's text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        return pa.int64()
    if float in kinds and any(abs(v) >= EXACT_FLOATS for v in values if isinstance(v, int | float)):
        raise TypeError("a number would be rounded")
    return _any_type(values, 0)


def _whole_schema(sample: list[Record], layout: Layout) -> pa.Schema:
    exact = {path: role for role, found in layout.sources.items() for path in paths_in(found)}
    accounts = [path for path, role in exact.items() if role == "author"]
    exact |= {f"{path}.{name}": "" for path in accounts for name in ("id", "uid")}

    def type_at(values: list[Any], path: str, depth: int) -> pa.DataType:
        objects = [value for value in values if isinstance(value, dict)]
        if objects and (path not in exact or path in accounts) and depth:
            names = dict.fromkeys(name for value in objects for name in value)
            return pa.struct(
                {
                    n: type_at([o.get(n) for o in objects], f"{path}.{n}".lstrip("."), depth - 1)
                    for n in names
                }
            )
        if any(isinstance(v, list) for v in values) and any(
            p.startswith(f"{path}.") for p in exact
        ):
            raise TypeError("a number in a list could be rounded")
        return _exact_type(values) if path in exact else _any_type(values, depth)

    return pa.schema(type_at(sample, "", _DEEPEST + 1))


def _any_type(values: list[Any], depth: int) -> pa.DataType:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.string()
    if kinds <= {int, float}:
        return pa.float64()
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {list} and depth:
        return pa.list_(_any_type([item for value in values for item in value or ()], depth - 1))
    if kinds == {dict} and depth:
        objects = [value for value in values if value]
        names = {name for value in objects for name in value}
        return pa.struct({n: _any_type([o.get(n) for o in objects], depth - 1) for n in names})
    raise TypeError("the values have no one type")

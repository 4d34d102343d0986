"""JSON Lines. Arrow reads the ordinary lines, without the GIL, and Python the others.

A line's result never depends on which of the two read it, nor on the lines around it.
"""

import codecs
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from transforms.feedback import log
from transforms.sources.chunks import BLANK, NOT_JSON, TOO_LONG, ReadOptions
from transforms.sources.files.content import NOT_UTF8, Lines
from transforms.sources.records.batches import (
    EXACT_FLOATS,
    Origin,
    RawRecords,
    cells_of,
    is_carried,
)
from transforms.sources.records.fields import Fields
from transforms.sources.records.gathering import Gatherer, nested_names, shape_of

MAX_DEPTH = 1024  # orjson's
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH:,} levels"

_FEWEST_FOR_ARROW = 64
_SAMPLED_LINES = 24
_DEEPEST_FOR_ARROW = 6


class NotUtf8(ValueError):
    """A record is in another encoding, which the user can name."""


class JsonLinesReader:
    """Reads consecutive blocks of one source. `position` counts the lines read so far."""

    def __init__(
        self, origin: Origin, options: ReadOptions, position: int = 0, *, texts: bool = False
    ) -> None:
        self.origin = origin
        self.options = options
        self.position = position
        self.texts = texts  # a bare string is a text
        self.warned = False

    def read(self, lines: Lines) -> RawRecords:
        first = self.position + 1
        gatherer = Gatherer(self.origin, self.options)
        if lines.too_long:
            self.position += 1
            gatherer.batch.reject(first, TOO_LONG, lines.data)
            return gatherer.batch
        block = _LineBlock(lines.data)
        self.position += len(block.starts)
        gatherer.batch.raw = lambda position: block.line(position - first)
        quick, others = _read_with_arrow(block, first, gatherer)
        if quick is None:
            self._gather(enumerate(lines.data.split(b"\n")[:-1], first), gatherer)
            return gatherer.finish()
        self._gather(((first + row, block.line(row)) for row in others.tolist()), gatherer)
        batch = gatherer.finish() if gatherer.rows else gatherer.batch
        if batch.cells is None:
            batch.cells = quick
        else:
            both = pa.concat_tables([batch.cells, quick], promote_options="default")
            batch.cells = both.sort_by("position")
        return batch

    def _gather(self, lines: Iterable[tuple[int, bytes]], gatherer: Gatherer) -> None:
        add, loads, rows = gatherer.add, orjson.loads, gatherer.rows
        for position, line in lines:
            try:
                record = loads(line)
            except orjson.JSONDecodeError:
                self._gather_unusual(position, line, gatherer)
                continue
            add(position, {"text": record} if self.texts and type(record) is str else record)
            if rows and type(rows[-1][0]) is float:
                self._restore_ids(position, line, gatherer)

    def _gather_unusual(self, position: int, line: bytes, gatherer: Gatherer) -> None:
        content = line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\0\x1a\x1e")
        if not content:
            gatherer.batch.skipped[BLANK] += 1
        elif content.startswith((b":", b"event: ")) or content.removeprefix(b"data: ").isdigit():
            gatherer.batch.skipped["stream notice"] += 1  # of server-sent events
        elif content.startswith((b"//", b"```")):
            gatherer.batch.skipped["comment"] += 1
        else:
            try:
                record = parse_leniently(_without_last_commas(content.removeprefix(b"data: ")))
            except ValueError as error:
                gatherer.batch.reject(position, str(error), line)
                if isinstance(error, NotUtf8) and not self.warned:
                    self.warned = True
                    log.warning(f"{self.origin.source}, line {position:,}: {NOT_UTF8}.")
            else:
                gatherer.add(position, record)

    def _restore_ids(self, position: int, line: bytes, gatherer: Gatherer) -> None:
        """orjson rounds a number beyond 64 bits, and an id must keep its digits."""
        if gatherer.positions[-1] == position and abs(gatherer.rows[-1][0]) >= EXACT_FLOATS:
            with suppress(ValueError):
                exact = Gatherer(self.origin, self.options)
                exact.add(position, parse_leniently(line))
                gatherer.rows[len(gatherer.rows) - len(exact.rows) :] = exact.rows


def _without_last_commas(record: bytes) -> bytes:
    """Mend `{"a": 1,}` and `{"a": 1},`."""
    record = record.removesuffix(b",")
    return record[:-1].rstrip().removesuffix(b",") + b"}" if record.endswith(b"}") else record


def parse_leniently(line: bytes) -> object:
    """Also accept NaN, half a surrogate pair and control characters. `ValueError` says why not."""
    try:
        text = codecs.utf_8_decode(line, "strict", False)[0]  # a cut may fall inside a character
    except UnicodeError:
        raise NotUtf8(NOT_UTF8) from None
    try:
        record = _LENIENT.decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError:
        raise ValueError(NOT_JSON) from None
    level = [record]
    for _ in range(MAX_DEPTH + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return record
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise ValueError(TOO_DEEP)


_LENIENT = json.JSONDecoder(
    strict=False, parse_float=lambda text: float(text) if abs(float(text)) < EXACT_FLOATS else text
)


class _LineBlock:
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

    def only(self, wanted: NDArray[np.bool_]) -> pa.Buffer:
        if wanted.all():
            return pa.py_buffer(self.data)
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        lines = pa.Array.from_buffers(pa.large_binary(), len(wanted), buffers).filter(wanted)
        return lines.buffers()[2].slice(0, int(np.diff(self.offsets)[wanted].sum()))


def _read_with_arrow(
    block: _LineBlock, first: int, gatherer: Gatherer
) -> tuple[pa.Table | None, NDArray[np.intp]]:
    """The cells of the lines that Arrow can be trusted with, and the rows of the other lines."""
    # Arrow lets an object run over several lines, and crashes on a bare null. With a brace at
    # both ends of each line, and as many rows as lines, every line is exactly one object.
    ordinary, options = block.in_braces(), gatherer.options
    rows = np.flatnonzero(ordinary)
    if len(rows) < _FEWEST_FOR_ARROW or nested_names(options):
        return None, rows
    sample = []
    for row in rows[:: len(rows) // _SAMPLED_LINES].tolist():
        with suppress(orjson.JSONDecodeError):
            sample.append(orjson.loads(block.line(row)))
    names = tuple(sorted({name for record in sample for name in record}))
    shape = shape_of(names, options)
    if shape.unpack or not shape.fields:
        return None, rows
    fields = {role: found[:1] for role, found in shape.fields.items()}
    data = block.only(ordinary)
    try:
        # A field outside the schema is an error, as it could change what a record means.
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data)),
            pyarrow.json.ParseOptions(_schema(sample, names, fields), False, "error"),
        )
        table.validate(full=True)
    except (pa.ArrowException, TypeError, UnicodeError):
        return None, rows
    if len(table) != len(rows):
        return None, rows
    gatherer.batch.names = names
    cells = cells_of(table, fields, rows + first)
    # To Arrow, a missing field is a null one. Only Python can tell whether another stands in.
    doubtful = [role for role in cells.column_names[1:] if not is_carried(role)]
    for role in filter(is_carried, cells.column_names):
        without = shape_of(tuple(name for name in names if name not in fields[role]), options)
        doubtful += [role] if without.fields and without.fields[role] else []
    lengths = [pc.binary_length(cells[role]).to_numpy() for role in doubtful]
    complete = np.minimum.reduce(lengths) > 0
    ordinary[rows] = complete
    return cells if complete.all() else cells.filter(complete), np.flatnonzero(~ordinary)


def _schema(sample: list[dict[str, Any]], names: tuple[str, ...], fields: Fields) -> pa.Schema:
    types = {}
    for name in names:
        values = [record.get(name) for record in sample]
        kinds = set(map(type, values)) - {type(None)}
        roles = [role for role, found in fields.items() if found == (name,)]
        if not roles or (roles == ["time"] and float in kinds):
            types[name] = _type_of(values, _DEEPEST_FOR_ARROW)
        elif all(map(is_carried, roles)) and kinds in ({bool}, {float}):
            types[name] = _type_of(values, 0)
        elif roles == ["author"] and kinds == {dict}:
            types[name] = _account_type([value for value in values if value])
        else:
            types[name] = pa.int64() if kinds == {int} else pa.string()
    return pa.schema(types)


def _account_type(accounts: list[dict[str, Any]]) -> pa.DataType:
    """A numeric id must keep every digit."""
    fields = {field.name: field.type for field in _type_of(accounts, _DEEPEST_FOR_ARROW)}
    return pa.struct(fields | ({"id": pa.int64()} if fields.get("id") == pa.float64() else {}))


def _type_of(values: list[Any], depth: int) -> pa.DataType:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.string()
    if kinds <= {int, float}:
        return pa.float64()
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {list} and depth:
        return pa.list_(_type_of([item for value in values for item in value or ()], depth - 1))
    if kinds == {dict} and depth:
        objects = [value for value in values if value]
        names = {name for value in objects for name in value}
        return pa.struct({n: _type_of([o.get(n) for o in objects], depth - 1) for n in names})
    raise TypeError("the values have no one type")

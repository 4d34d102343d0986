"""Records as Python objects, gathered one by one. Each is understood by its own fields alone."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa

from transforms.sources.chunks import ReadOptions
from transforms.sources.platforms.layouts import Record, Unpacker, unpacker_for, wrapped_records
from transforms.sources.records.batches import (
    Origin,
    RawRecords,
    as_json,
    carried_as_text,
    is_carried,
    value_as_text,
)
from transforms.sources.records.fields import FieldError, Fields, named_fields, recognise, roles_of

_ABSENT = object()  # the key of a record's stand-in for a field that it lacks
_MAX_WRAPPERS = 3
_WRONG_TYPE = "the {} is not a string or a number"


class RecordShape(NamedTuple):
    """What to do with any record that has a certain list of fields."""

    unpack: Unpacker | None
    fields: Fields | None
    problem: str  # why there are no `fields`
    pick: Callable[[Record], tuple[object, ...]]  # the value of each role's first field


@lru_cache(maxsize=4096)
def shape_of(names: tuple[str, ...], options: ReadOptions) -> RecordShape:
    try:
        fields = recognise(names, options)
    except FieldError as error:
        return RecordShape(unpacker_for(names), None, str(error), tuple)
    pick = itemgetter(*(names[0] if names else _ABSENT for names in fields.values()))
    return RecordShape(unpacker_for(names), fields, "", pick)


def nested_names(options: ReadOptions) -> list[str]:
    return [name for name in named_fields(options).values() if "." in name]


class Gatherer:
    """Collects records into a batch."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self.batch = RawRecords(origin)
        self.options = options
        self.roles = roles_of(options)
        self.paths = nested_names(options)
        self.shapes: dict[tuple[str, ...], RecordShape] = {}  # quicker than hashing the options too
        self.positions: list[int] = []
        self.rows: list[tuple[Any, ...]] = []

    def add(self, position: int, record: object) -> None:
        if type(record) is dict and not self.paths:
            shape = self.shapes.get(tuple(record))
            if shape and shape.fields and not shape.unpack:
                record[_ABSENT] = None
                row = shape.pick(record)
                identifier, text = row[0], row[1]
                has_id = identifier and identifier == identifier  # NaN is not itself
                if type(text) is str and text and (has_id or not shape.fields["id"]):
                    self.positions.append(position)
                    self.rows.append(row)
                    return
                del record[_ABSENT]
        posts = self._posts(record, _MAX_WRAPPERS)
        if len(posts) > 1:
            self.batch.raw = None
        for part, post in enumerate(posts, 1):
            self._add_post(position, post, part if len(posts) > 1 else None)

    def finish(self) -> RawRecords:
        columns = list(zip(*self.rows, strict=True)) or [()] * len(self.roles)
        wrong: dict[int, str] = {}
        cells = pa.table(
            {
                "position": pa.array(self.positions, pa.int64()),
                **{r: _strings(c, r, wrong) for r, c in zip(self.roles, columns, strict=True)},
            }
        )
        for index, role in wrong.items():
            row = dict(zip(self.roles, self.rows[index], strict=True))
            self._reject(self.positions[index], _WRONG_TYPE.format(role.partition(" ")[0]), row)
        kept = [index not in wrong for index in range(len(cells))] if wrong else None
        self.batch.cells = cells.filter(pa.array(kept)) if kept else cells
        return self.batch

    def _shape(self, record: Record) -> RecordShape:
        for path in self.paths:
            if path not in record and (value := _follow(record, path)) is not _ABSENT:
                record[path] = value
        names = tuple(record)
        if names not in self.shapes:
            self.shapes[names] = shape_of(names, self.options)
        return self.shapes[names]

    def _posts(self, record: object, wrappers: int) -> Sequence[object]:
        """The posts that a record holds: usually itself, but none for a notice."""
        inner = None
        if isinstance(record, dict):
            shape = self._shape(record)
            if shape.unpack:
                posts = shape.unpack(record)
                if isinstance(posts, str):
                    self.batch.skipped[posts] += 1
                    return []
                return posts
            if not shape.fields or isinstance(_first_value(record, shape.fields["text"]), dict):
                inner = wrapped_records(record, self.options)
        elif isinstance(record, list) and record and isinstance(record[0], dict):
            inner = record
        if not inner or not wrappers:
            return [record]
        return [post for item in inner for post in self._posts(item, wrappers - 1)]

    def _add_post(self, position: int, post: object, part: int | None) -> None:
        if not isinstance(post, dict):
            self._reject(position, "the record is not a JSON object", post)
            return
        shape = self._shape(post)
        if not shape.fields:
            self._reject(position, shape.problem, post)
            return
        identifier, *others = (_first_value(post, names) for names in shape.fields.values())
        if isinstance(others[0], list | dict):  # found here, it spares the column a slow pass
            self._reject(position, _WRONG_TYPE.format("text"), post)
            return
        if part and identifier in (None, ""):
            identifier = f"{self.batch.origin.id_prefix}{position}.{part}"
        self.batch.names = self.batch.names or tuple(post)
        self.positions.append(position)
        self.rows.append((identifier, *others))

    def _reject(self, position: int, reason: str, record: object) -> None:
        raw = self.batch.raw
        self.batch.reject(position, reason, raw(position) if raw else as_json(record))


def _first_value(record: Record, names: tuple[str, ...]) -> object:
    for name in names:
        value = record[name]
        if value is not None and value != "" and value == value:
            return value
    return "" if names else None


def _follow(value: object, path: str) -> object:
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return _ABSENT
    return value


def _strings(values: Sequence[object], role: str, wrong: dict[int, str]) -> pa.Array:
    """Convert a column, and note in `wrong` the rows whose value has no text form."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {str}:
            return pa.array(values, pa.string())
        if kinds == {int}:
            return pa.array(values, pa.int64()).cast(pa.string())
    except (UnicodeError, OverflowError):
        pass
    texts = list(values)
    for index, value in enumerate(values):
        if type(value) is not str or not value.isascii():
            try:
                texts[index] = (
                    carried_as_text(value, role) if is_carried(role) else value_as_text(value)
                )
            except TypeError:
                texts[index] = None
                wrong.setdefault(index, role)
    return pa.array(texts, pa.string())

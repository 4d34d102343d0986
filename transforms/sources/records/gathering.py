"""Records as Python objects, gathered one by one. Each is understood by its own fields alone."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.sources.chunks import ReadOptions
from transforms.sources.platforms.pages import EMPTY_PAGE, Contents, platform_contents
from transforms.sources.platforms.platform import Platform
from transforms.sources.platforms.table import PLATFORMS
from transforms.sources.records.batches import (
    EXACT_FLOATS,
    Origin,
    RawRecords,
    as_json,
    is_carried,
    values_as_text,
)
from transforms.sources.records.fields import FieldError, count_roles
from transforms.sources.records.layouts import Layout, layout_for
from transforms.sources.records.paths import Record, RecordColumns, value_at

_MAX_DEPTH = 100  # of pages within pages, which a thread of comments needs
_MAX_WRAPPERS = 3
_ENVELOPES = ("tweet", "post", "data", "_source", "node", "doc", "record", "message", "item")
_PAGES = ("feed", "posts", "items", "results", "messages", "statuses", "comments")
_MOST_TRIED = 10  # of a list's records, to see whether it is a list of posts


class RecordShape(NamedTuple):
    """How to read the records that have a certain list of fields."""

    candidates: list[tuple[list[str], Layout]]  # a platform's marks, and its layout
    plain: Layout | None
    problem: str  # why there is no `plain`

    def layout_of(self, record: Record) -> Layout | None:
        for marks, layout in self.candidates:
            for mark in marks:
                if record.get(mark) is None and value_at(record, mark) is None:
                    break
            else:
                return layout
        return self.plain


@lru_cache(maxsize=4096)
def shape_of(names: tuple[str, ...], options: ReadOptions) -> RecordShape:
    def attempt(platform: Platform | None) -> Layout | str:
        try:
            return layout_for(names, options, platform)
        except FieldError as error:
            return str(error)

    candidates = [
        (marks, layout)
        for platform in PLATFORMS.values()
        for marks in platform.mark_sets
        if all(mark in names or mark.partition(".")[0] in names for mark in marks)
        if isinstance(layout := attempt(platform), Layout)
    ]
    plain = attempt(None)
    if isinstance(plain, str):
        return RecordShape(candidates, None, plain)
    return RecordShape(candidates, plain, "")


def post_layout(record: object, options: ReadOptions) -> Layout | None:
    """The layout of a record that surely is a post: a platform's, or one with a text."""
    if not isinstance(record, dict):
        return None
    layout = shape_of(tuple(record), options).layout_of(record)
    return layout if layout and (layout.platform or _has_text(record, layout)) else None


def _has_text(record: Record, layout: Layout) -> bool:
    texts = layout.sources["text"]
    return bool(texts) and not isinstance(record.get(str(texts[0])), dict | list)


class Gatherer:
    """Collects records into a batch."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self.batch = RawRecords(origin)
        self.options = options
        self.rounded: set[int] = set()  # the positions of numbers that were too long for the parser
        self._shapes: dict[tuple[str, ...], RecordShape] = {}  # quicker than hashing the options
        self._positions: list[int] = []  # of each post
        self._parts: dict[int, int] = {}  # a post's number in its record, if that has several
        self._groups: dict[Layout, tuple[list[int], list[Record]]] = defaultdict(lambda: ([], []))

    def add(self, position: int, record: object) -> None:
        first = len(self._positions)
        self._add(position, record, 0, 0)
        if len(self._positions) > first + 1:
            self.batch.raw = None
            self._parts.update(zip(range(first, len(self._positions)), count(1)))

    def finish(self) -> RawRecords:
        read = [self._cells(layout, *group) for layout, group in self._groups.items()]
        if read:
            cells = pa.concat_tables([table for table, _ in read], promote_options="default")
            order = np.argsort(np.concatenate([numbers for _, numbers in read]))
            self.batch.cells = cells.take(order) if len(read) > 1 else cells
        return self.batch

    def _add(self, position: int, record: object, depth: int, wrappers: int) -> None:
        """Add the posts that a record holds: usually itself, but none for a notice."""
        contents: Sequence[object] | str | None = None
        layout, problem = None, "the record is not a JSON object"
        if isinstance(record, dict):
            shape = self._shapes.get(names := tuple(record))
            if shape is None:
                shape = self._shapes[names] = shape_of(names, self.options)
            layout, problem = shape.layout_of(record), shape.problem
            if not (layout and (layout.platform or _has_text(record, layout))):
                contents = platform_contents(record) if depth < _MAX_DEPTH else None
                if contents is None and wrappers < _MAX_WRAPPERS:
                    contents, wrappers = _wrapped(record, self.options), wrappers + 1
            if layout and contents is None:
                self.batch.names = self.batch.names or names
                numbers, records = self._groups[layout]
                numbers.append(len(self._positions))
                records.append(record)
                self._positions.append(position)
                return
        elif isinstance(record, list) and record and isinstance(record[0], dict):
            contents = record
        if contents is None:
            self._reject(position, problem, record)
        elif isinstance(contents, str):
            self.batch.skipped[contents] += 1
        else:
            for item in contents:
                self._add(position, item, depth + 1, wrappers)

    def _cells(
        self, layout: Layout, numbers: list[int], records: list[Record]
    ) -> tuple[pa.Table, np.ndarray]:
        """The cells of one layout's usable posts, and the numbers of those posts."""
        if layout.platform and layout.platform.prepare:
            for record in records:
                layout.platform.prepare(record)
        values, positions = RecordColumns(records), np.take(self._positions, numbers)

        @cache
        def columns(path: str, role: str) -> pa.Array | None:
            if (found := values.at(path)) is None:
                return None
            if role != "text" and float in set(map(type, found)):
                is_rounded = [type(v) is float and abs(v) >= EXACT_FLOATS for v in found]
                self.rounded.update(positions[is_rounded].tolist())
            return values_as_text(found, role)

        kinds = layout.kinds_skipped(columns, len(records))
        layout.count_skipped(kinds, self.batch.skipped)
        cells, kept = layout.cells(columns), kinds == 0
        for role, column in cells.items():
            if column.null_count and not is_carried(role):
                for row in np.flatnonzero(kept & np.asarray(column.is_null())).tolist():
                    reason = f"the {role.partition(' ')[0]} is not a string or a number"
                    self._reject(int(positions[row]), reason, records[row])
                    kept[row] = False
        if self._parts:
            cells["id"] = self._ids_of_parts(cells.get("id"), numbers)
        table = layout.as_table(cells, positions)
        return table if kept.all() else table.filter(kept), np.array(numbers)[kept]

    def _ids_of_parts(self, ids: pa.Array | None, numbers: list[int]) -> pa.Array:
        """Posts that share a position and have no id are told apart as 7.1, 7.2 and so on."""
        if ids and not ids.null_count and pc.min(pc.binary_length(ids)).as_py():
            return ids
        given, prefix = (
            ids.to_pylist() if ids else [None] * len(numbers),
            self.batch.origin.id_prefix,
        )
        for row, number in enumerate(numbers):
            if not given[row] and number in self._parts:
                given[row] = f"{prefix}{self._positions[number]}.{self._parts[number]}"
        return pa.array(given, pa.string())

    def _reject(self, position: int, reason: str, record: object) -> None:
        raw = self.batch.raw
        self.batch.reject(position, reason, raw(position) if raw else as_json(record))


def _wrapped(record: Record, options: ReadOptions) -> Contents | None:
    """The records in `{"posts": [...]}` or `{"post": {...}}`, or in pandas' `to_json` columns."""
    untimed = ReadOptions(text_field=options.text_field)

    def holds_posts(value: object) -> bool:
        if not isinstance(value, dict):
            return False
        return bool(post_layout(value, untimed) or isinstance(platform_contents(value), list))

    own = shape_of(tuple(record), untimed).plain
    if own and any(not isinstance(record.get(str(name)), dict) for name in own.sources["text"]):
        return None  # a post with no time, or with a list for its text
    values = list(record.values())
    lists = [v for v in values if isinstance(v, list) and any(map(holds_posts, v[:_MOST_TRIED]))]
    named = [record[name] for name in _PAGES if any(record.get(name) is v for v in lists)]
    if len(lists) == 1 or len(named) == 1:
        return (named or lists)[0]
    if any(record.get(name) == [] for name in _PAGES):
        return EMPTY_PAGE
    if len(inside := [record[name] for name in _ENVELOPES if holds_posts(record.get(name))]) == 1:
        return inside
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        labels = list(values[0])
        are_rows = len(values) > 1 or all(label.isdecimal() for label in labels)
        if are_rows and count_roles(list(record), options) and not count_roles(labels, options):
            return [
                {name: column[row] for name, column in record.items()} for row in labels
            ] or None
    return None

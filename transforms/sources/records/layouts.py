"""A layout says where a kind of record has each role, and fills those cells a column at a time.

Tables, Arrow's JSON and Python's records all come through `Layout.cells`, so all read alike.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.sources.chunks import ReadOptions
from transforms.sources.platforms.platform import Condition, Platform, Source, paths_in
from transforms.sources.platforms.table import PLATFORMS
from transforms.sources.records import texts
from transforms.sources.records.batches import carried_strings, column_as_text, is_carried
from transforms.sources.records.fields import (
    FieldError,
    is_abstract,
    matching,
    missing,
    named_among,
    recognise,
)
from transforms.sources.records.paths import column_at

# The strings at a path, for a role: empty where there is no value, null where it is no single one.
Columns = Callable[[str, str], pa.Array | None]

_NULL = pa.scalar(None, pa.string())
_WHOLE_TEXT = ("text", "full_text", "content")  # on a platform, each names the text as it is read


@dataclass(frozen=True, eq=False)
class Layout:
    """`unsure` are the roles whose named field the records may turn out not to have."""

    sources: dict[str, tuple[Source, ...]]
    platform: Platform | None
    unsure: frozenset[str]
    format_1: bool

    @property
    def paths(self) -> set[str]:
        skips = self.platform.skips if self.platform else ()
        used = (path for sources in self.sources.values() for path in paths_in(sources))
        return {*used, *(condition.path for condition, _ in skips)}

    @property
    def _may_have_copyright(self) -> bool:
        is_published = self.sources.get("title") or is_abstract(self.sources["text"])
        return bool(is_published) and not self.format_1

    def kinds_skipped(self, columns: Columns, count: int) -> NDArray[np.intp]:
        """For each record, the first of the platform's skips that it meets, from 1, or else 0."""
        kinds = np.zeros(count, np.intp)
        for number, (condition, _) in enumerate(self.platform.skips if self.platform else (), 1):
            kinds[(kinds == 0) & np.asarray(_holds(condition, columns))] = number
        return kinds

    def count_skipped(self, kinds: NDArray[np.intp], skipped: Counter[str]) -> None:
        for number, count in enumerate(np.bincount(kinds)[1:].tolist()):
            if count and self.platform:
                skipped[self.platform.skips[number][1]] += count

    def cells(self, columns: Columns) -> dict[str, pa.Array]:
        """A column for each role that has one, with values as `Columns` gives them."""
        found = {role: _first(sources, columns, role) for role, sources in self.sources.items()}
        cells = {role: column for role, column in found.items() if column is not None}
        if (originals := cells.pop("original", None)) is not None:
            cells["text"] = texts.with_originals(cells.get("text", originals), originals)
        for role, rewrite in self.platform.rewrites.items() if self.platform else ():
            if role in cells:
                cells[role] = pc.replace_substring_regex(cells[role], *rewrite)
        if "text" in cells and self.platform and self.platform.is_html:
            cells["text"] = texts.from_html(cells["text"])
        elif "text" in cells and self._may_have_copyright:
            cells["text"] = texts.without_copyright(cells["text"])
        if "clock" in cells:
            cells["time"] = cells["time"].cast(pa.string())
        return cells

    def as_table(self, cells: dict[str, pa.Array], positions: NDArray[np.integer]) -> pa.Table:
        """For `RawRecords.cells`."""
        for role in self.unsure & cells.keys():
            if pa.types.is_string(cells[role].type):
                cells[role] = pc.if_else(pc.equal(cells[role], ""), _NULL, cells[role])
        if self.platform and "text" not in self.unsure:  # a picture alone is still a post
            cells.setdefault("text", pa.repeat("", len(positions)))
        return pa.table({"position": pa.array(positions, pa.int64()), **cells})

    def read(
        self, table: pa.Table, positions: NDArray[np.integer], skipped: Counter[str]
    ) -> pa.Table:
        """The cells of a table's posts."""
        kinds = self.kinds_skipped(table_columns(table), len(positions))
        if kinds.any():
            self.count_skipped(kinds, skipped)
            table, positions = table.filter(kinds == 0), positions[kinds == 0]
        return self.as_table(self.cells(table_columns(table)), positions)


def table_columns(table: pa.Table) -> Columns:
    @cache
    def strings(path: str, role: str) -> pa.Array | None:
        column = column_at(table, path)
        if column is None or (role in ("time", "latest") and pa.types.is_timestamp(column.type)):
            return column
        if column.null_count == len(column) and path not in table.column_names:
            return None
        return (
            carried_strings(column, role).fill_null("")
            if is_carried(role)
            else column_as_text(column)
        )

    return strings


def _first(sources: Sequence[Source], columns: Columns, role: str) -> pa.Array | None:
    best = None
    for source in sources:
        if best is not None and (
            best.type != pa.string() or pc.min(pc.binary_length(best)).as_py()
        ):
            break
        other = _filled_in(source, columns, role)
        if other is not None:
            best = (
                other
                if best is None
                else pc.if_else(pc.equal(best, ""), other.cast(best.type), best)
            )
    return best


def _filled_in(source: Source, columns: Columns, role: str) -> pa.Array | None:
    if isinstance(source, str):
        return columns(source, role)
    if any(columns(condition.path, "text") is None for condition in source.conditions):
        return None
    parts = [columns(part, "text") if at % 2 else part for at, part in enumerate(source.parts)]
    holds = reduce(pc.and_, (_holds(condition, columns) for condition in source.conditions))
    return pc.if_else(holds, pc.binary_join_element_wise(*parts, ""), "")


def _holds(condition: Condition, columns: Columns) -> pa.Array | bool:
    column = columns(condition.path, "text")
    if column is None:
        return (condition.value == "") == condition.is_equal
    compare = pc.equal if condition.is_equal else pc.not_equal
    return compare(column.fill_null(""), condition.value)


@lru_cache(maxsize=1024)
def layout_for(names: tuple[str, ...], options: ReadOptions, platform: Platform | None) -> Layout:
    """The layout of records with these fields. Raises `FieldError` if they have no text or time."""
    named = named_among(names, options)
    deeper = {role: path for role, path in named.items() if not matching(names, path)}
    if platform is None:
        reached = [path for path in deeper.values() if path.partition(".")[0] in names]
        sources: dict[str, tuple[Source, ...]] = {**recognise([*names, *reached], options)}
        return _layout(tuple(sources.items()), None, frozenset(deeper), options.format_1)

    sources = dict(platform.sources)
    if options.format_1 and not platform.title_in_format_1:
        sources["title"] = ()
    if options.text_field in _WHOLE_TEXT:
        named = {role: name for role, name in named.items() if role != "text"}
    elif options.text_field:
        sources |= {"title": (), "original": ()}
    if "time" in named or not options.timed:
        sources |= {"time": (), "latest": ()}
    for role, name in named.items():
        own = platform.lang if name in ("lang", "language") else ()
        sources[role] = (*own, *(matching(names, name) or [name]), platform.inner + name)
    tops = {name.partition(".")[0] for name in names}
    if options.timed and not any(p.partition(".")[0] in tops for p in paths_in(sources["time"])):
        return layout_for(names, options, None)
    unsure = frozenset(deeper.keys() & named.keys())
    return _layout(tuple(sources.items()), platform, unsure, options.format_1)


@lru_cache(maxsize=1024)
def _layout(
    sources: tuple[tuple[str, tuple[Source, ...]], ...],
    platform: Platform | None,
    unsure: frozenset[str],
    format_1: bool,
) -> Layout:
    """One object for equal layouts, so that their records are read together."""
    return Layout(dict(sources), platform, unsure, format_1)


def platform_of(table: pa.Table) -> Platform | None:
    """The platform whose marks are among a table's columns."""
    has = cache(lambda path: column_at(table, path) is not None)
    return next((platform for platform in PLATFORMS.values() if platform.is_marked(has)), None)


def table_layout(
    table: pa.Table, options: ReadOptions, source: str, names: Sequence[str] = ()
) -> Layout:
    """The layout of a table, which may be empty. It must have a text, and every named field.

    `names` are its columns, if the fields of nested ones should count as such.
    """
    names = tuple(names or table.column_names)

    def found(sources: Sequence[Source]) -> list[str]:
        return [path for path in paths_in(sources) if column_at(table, path) is not None]

    try:
        platform = platform_of(table)
        layout = layout_for(names, options, platform)
        if platform and not found(layout.sources["text"] + layout.sources.get("title", ())):
            layout = layout_for(names, options, None)
        elif platform:  # a table's maker may have renamed these
            with suppress(FieldError):
                usual = recognise(names, options)
                lacking = [role for role in ("id", "author") if not found(layout.sources[role])]
                layout = replace(layout, sources=layout.sources | {r: usual[r] for r in lacking})
        named = named_among(names, options)
        for role in dict.fromkeys(["text", "time", *named]):
            columns = found(layout.sources[role])
            if not columns and (role in named or (role == "text" and not layout.platform)):
                raise missing(role, named.get(role), names)
            if role != "id" and columns and names.count(columns[0]) > 1:
                raise FieldError(f"two columns are called {columns[0]!r}; rename one")
    except FieldError as error:
        raise UserError(f"In {source}, {error}.") from None
    return layout

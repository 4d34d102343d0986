"""The terms in which table.py describes a platform's records."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from transforms.sources.records.paths import Record

_ROLES = ("id", "title", "text", "original", "time", "latest", "author", "link")


class Condition(NamedTuple):
    """`path=value` or `path!=value`. A missing value is an empty one."""

    path: str
    is_equal: bool
    value: str

    @classmethod
    def of(cls, written: str) -> "Condition":
        path, _, value = written.partition("=")
        return cls(path.removesuffix("!"), not path.endswith("!"), value)


class Template(NamedTuple):
    """Text with `{path}` in it, which gives nothing unless every path has a value.

    A `{path=value}` adds no text, and has to hold.
    """

    parts: tuple[str, ...]  # text and paths in turn
    conditions: tuple[Condition, ...]

    @classmethod
    def of(cls, written: str) -> "Template":
        condition = r"\{([^{}]*=[^{}]*)\}"
        parts = re.split("[{}]", re.sub(condition, "", written))
        conditions = [*re.findall(condition, written), *(f"{path}!=" for path in parts[1::2])]
        return cls(tuple(parts), tuple(map(Condition.of, conditions)))


Source = str | Template  # a field's name or path, or a template


def paths_in(sources: Sequence[Source]) -> Iterator[str]:
    for source in sources:
        yield from [source] if isinstance(source, str) else (c.path for c in source.conditions)


@dataclass(frozen=True, eq=False, kw_only=True)
class Platform:
    """One kind of record. Each role lists paths or templates, and the first with a value wins.

    Attributes:
        marks: sets of paths, with spaces between them. A record of this kind has a value at every
            path of one set, and a table of this kind a column.
        skip: for each condition in turn, what the records that meet it are counted as.
        prepare: changes a record where no path will do. Such records are read by Python, and all
            others by Arrow.
        inner: where else to look for a field that the user names.
        title: goes before the text.
        title_in_format_1: whether it did so in the runs of format 1 too.
        original: the text that a repost is a cut copy of.
        latest: a time by which the post is known to have been there.
        lang: what `--key-field lang` and `--keep lang` stand for.
        rewrites: a pattern and its replacement, for a role's value.
    """

    marks: Sequence[str]
    skip: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[Record], None] | None = None
    inner: str = ""
    id: Sequence[str] = ("id",)
    title: Sequence[str] = ()
    title_in_format_1: bool = False
    text: Sequence[str] = ("text",)
    is_html: bool = False
    original: Sequence[str] = ()
    time: Sequence[str] = ("created_at",)
    latest: Sequence[str] = ()
    author: Sequence[str] = ()
    link: Sequence[str] = ()
    lang: Sequence[str] = ()
    rewrites: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @cached_property
    def sources(self) -> dict[str, tuple[Source, ...]]:
        return {
            role: tuple(Template.of(s) if "{" in s else s for s in getattr(self, role))
            for role in _ROLES
        }

    @cached_property
    def skips(self) -> list[tuple[Condition, str]]:
        return [(Condition.of(written), kind) for written, kind in self.skip.items()]

    @cached_property
    def mark_sets(self) -> list[list[str]]:
        return [marks.split() for marks in self.marks]

    def is_marked(self, has: Callable[[str], bool]) -> bool:
        return any(all(map(has, marks)) for marks in self.mark_sets)

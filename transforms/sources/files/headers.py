"""Find a table's header among its first rows, or find that it has none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from transforms.sources.chunks import ReadOptions
from transforms.sources.platforms.table import PLATFORMS
from transforms.sources.records.fields import count_roles, named_fields

HEADER_WITHIN = 50

Row = Sequence[str]

# A date, a time, a link or a long number. Years and small numbers do name columns.
_VALUE = re.compile(r"https?://|[-+]?\d[\d.,]{4,}(?:[eE]\+\d+)?$|\d+[-/.]\d+[-/.]\d+|.*\d:\d\d")
_NUMBER = re.compile(r"[-+]?\d")
_SENTENCE_WORDS = 6
_TITLE_ROWS = 2  # above a single column, where nothing else tells a title from a text


class Header(NamedTuple):
    """With no header, `row` is 0 and the names are the columns' numbers."""

    likeness: tuple[int, bool]  # how many fields are known, and whether the row is a wide one
    row: int  # from 1
    names: list[str]


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """The first of the rows that look most like a header. A title or notes may stand above it."""
    top = [[cell.strip(" \t\r\n\ufeff\xa0") for cell in row] for row in rows[:HEADER_WITHIN]]
    filled = [sum(map(bool, row)) for row in top]
    if not any(filled):
        return Header((-1, False), 0, [])
    wide = max(2, sorted(filled)[len(filled) // 2] // 2)
    first = next(n for least in (wide, 1) for n, cells in enumerate(filled) if cells >= least)
    headers = (
        Header((_known_fields(top, number, options), filled[number] >= wide), number + 1, row)
        for number, row in enumerate(top)
        if filled[number]
    )
    best = max(headers, key=lambda header: header.likeness)
    numbers = [name for name in named_fields(options).values() if name.isdecimal()]
    if not best.likeness[0]:
        if _is_data(top, first, options, by_number=bool(numbers)):
            width = max(map(len, top), key=[len(row) for row in top if any(row)].count)
            return Header((0, width > 1), 0, [str(number + 1) for number in range(width)])
        best = Header((0, filled[first] >= wide), first + 1, top[first])
    names = list(best.names)
    for number in numbers:
        if number not in best.names and 0 < int(number) <= len(names):
            names[int(number) - 1] = number
    return best._replace(names=names)


def is_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has numbers wherever the rows below all have them, and they have some."""
    numeric = _numeric_columns(below)
    return bool(numeric) and all(at < len(row) and _NUMBER.match(row[at].strip()) for at in numeric)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    full = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1]
    columns = zip(*full, strict=False)
    return [at for at, cells in enumerate(columns) if all(_NUMBER.match(c.strip()) for c in cells)]


def _known_fields(top: Sequence[Row], number: int, options: ReadOptions) -> int:
    """How many fields a row names, if it is a header: a cell may just say "Article"."""
    row = top[number]
    names = set(row)
    if any(platform.is_marked(names.__contains__) for platform in PLATFORMS.values()):
        return max(2, count_roles(row, options))
    if not (known := count_roles(row, options)):
        return 0
    width = sum(map(bool, row))
    above = [other for other in top[:number] if sum(map(bool, other)) >= width]
    if known > 1 and not above:
        return known
    # A column's name does not come again among its values, unless the whole header does.
    others = [other for other in top if other != row]
    once = [cell for at, cell in enumerate(row) if all([cell] != o[at : at + 1] for o in others)]
    known = count_roles(once, options)
    if known != 1:
        return known
    if any(map(_VALUE.match, row)) and not _is_named(row, options):
        return 0
    is_set_apart = not above or not any(top[number - 1]) or (width == 1 and number <= _TITLE_ROWS)
    has_prose = above and any(len(cell.split()) >= _SENTENCE_WORDS for cell in row)
    return int(_is_named(row, options) or (is_set_apart and not has_prose))


def _is_named(row: Row, options: ReadOptions) -> bool:
    return any(name in row and not name.isdecimal() for name in named_fields(options).values())


def _is_data(top: Sequence[Row], number: int, options: ReadOptions, by_number: bool) -> bool:
    """Whether the first full row, which names no known field, is data."""
    row, below = top[number], top[number + 1 :]
    names = [cell for cell in row if cell]
    if names == [str(count) for count in range(len(names))]:  # as pandas numbers its columns
        return False
    if count_roles(row, options) or any(map(_VALUE.match, row)) or is_like_data(row, below):
        return True
    return by_number and not _numeric_columns(below)

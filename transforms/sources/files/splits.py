"""The input in pieces that can be read independently of each other."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.chunks import BLOCK_BYTES, Chunk, ReadOptions, nothing_usable
from transforms.sources.files import content
from transforms.sources.files.formats import Format, opened
from transforms.sources.files.listing import list_files, unpacked
from transforms.sources.files.plain_text import document_batches
from transforms.sources.files.stored import File
from transforms.sources.records import times
from transforms.sources.records.batches import RawRecords
from transforms.sources.records.fields import missing, named_fields
from transforms.sources.records.finishing import (
    fields_not_found,
    finish,
    refuse_years,
    written_times,
)
from transforms.storage import REQUESTS_AT_ONCE

SPLIT_BYTES = 32 << 20
_SPLIT_FILES = 2000
_MOST_REJECTED_AT_START = 10_000
_MAX_AMBIGUOUS_SHARE = 0.01  # of a file's dates, which are then rejected one by one


@dataclass(frozen=True)
class FileSection:
    """A file, or some lines or row groups of one, with the number of records before them."""

    file: File
    size: int
    position: int = 0
    span: range | None = None
    row_groups: range | None = None


@dataclass(frozen=True)
class Split:
    number: int
    size: int  # stored bytes
    sections: tuple[FileSection, ...]


def plan_splits(inputs: Sequence[str], options: ReadOptions) -> list[Split]:
    """Cut large files up and put small ones together. A file that cannot be used is an error."""
    return split_files(list_files(inputs, timed=options.timed), options)


def split_files(found: Sequence[File], options: ReadOptions) -> list[Split]:
    content.is_utf8(options.encoding)
    for field, column in options.kept.items():
        if column != field:
            log.info(f"The field {field} is kept as {column}, since the output has such a column.")
    parts = _data_files(found, timed=options.timed)
    groups: list[list[FileSection]] = []
    size = 0
    for sections in _sections_of_each(parts, options):
        for section in sections:
            limit = BLOCK_BYTES if section.file.is_document else SPLIT_BYTES
            if not groups or size + section.size > limit or len(groups[-1]) == _SPLIT_FILES:
                groups.append([])
                size = 0
            groups[-1].append(section)
            size += section.size
    return [
        Split(number, sum(section.size for section in sections), tuple(sections))
        for number, sections in enumerate(groups)
    ]


def read_split(split: Split, options: ReadOptions) -> Iterator[Chunk]:
    """A split's records in order, in chunks of a few megabytes that add up to its size."""
    left = split.size
    for chunk in _chunks(split, options):
        for piece in _bounded(chunk):
            stored_bytes = min(piece.stored_bytes, left)
            left -= stored_bytes
            yield replace(piece, stored_bytes=stored_bytes)
    if left:
        yield Chunk.empty(options, left)


def read_records(path: str, encoding: str | None = None) -> Iterator[dict[str, Any]]:
    """The plain records of a small side file, such as labels. A bad record is an error."""
    for file in _data_files(list_files([path], timed=True), timed=True):
        with opened(file, ReadOptions(encoding=encoding)) as source:
            yield from source.records()


def _data_files(found: Sequence[File], *, timed: bool) -> list[File]:
    return [part for file in found for part in unpacked(file, timed=timed)]


def _chunks(split: Split, options: ReadOptions) -> Iterator[Chunk]:
    for are_documents, sections in groupby(
        split.sections, lambda section: section.file.is_document
    ):
        if are_documents:
            for batch in document_batches([section.file for section in sections], options):
                yield finish(batch, options, lambda: None)
            continue
        for section in sections:
            date_order = _DateOrder(section.file, options)
            with opened(section.file, options, section.span) as source:
                for batch in source.batches(section.position, section.row_groups):
                    yield finish(batch, options, date_order)
                if source.cut:
                    log.warning(f"{source.cut}. What comes before the cut was read.")


def _bounded(chunk: Chunk) -> Iterator[Chunk]:
    """Cut up a chunk that has grown large, as a compressed column can."""
    rows = chunk.rows
    if len(rows) > 1 and rows.nbytes > 2 * BLOCK_BYTES:
        half = len(rows) // 2
        yield from _bounded(replace(chunk, rows=rows[:half]))
        yield from _bounded(Chunk(rows[half:], chunk.rejected[:0], {}, 0))
    else:
        yield chunk


class _DateOrder:
    """Whether a file's dates have the day or the month first, looked up when first asked."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.file, self.options = file, options
        self.order, self.known = options.date_order, bool(options.date_order)

    def __call__(self) -> str | None:
        if not self.known:
            self.order, self.known = self._search(), True
        return self.order

    def _search(self) -> str | None:
        """Read on until a date settles it. If none does, only a few may be set aside."""
        total, doubtful, example = 0, 0, ""
        with opened(self.file, self.options) as source:
            for batch in source.batches():
                if batch.cells:
                    written = written_times(batch.cells)
                    if order := times.order_shown(written):
                        return order
                    problems = times.parse_times(written, lambda: None).problems
                    rows = np.flatnonzero(problems == times.AMBIGUOUS)
                    total, doubtful = total + len(written), doubtful + len(rows)
                    if len(rows) and not example:
                        row = int(rows[0])
                        example = f"record {batch.cells['position'][row]}, {written[row].as_py()!r}"
        if doubtful > 1 and doubtful > _MAX_AMBIGUOUS_SHARE * total:
            raise UserError(f"{self.file.path}, {example}: {times.PROBLEMS[times.AMBIGUOUS]}.")
        return None


def _sections_of_each(found: Sequence[File], options: ReadOptions) -> list[list[FileSection]]:
    if all(files.is_local(file.path) for file in found):
        return [_sections(file, options) for file in found]
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(lambda file: _sections(file, options), found))


def _sections(file: File, options: ReadOptions) -> list[FileSection]:
    whole = [FileSection(file, file.size)]
    if file.is_document:
        return whole
    with opened(file, options) as source:
        if source.format is Format.WORKBOOK:  # to look at its first rows costs as much as all
            return whole
        _check_start(file, source.batches(), options)
    if file.size <= 2 * SPLIT_BYTES or source.compressed:
        return whole
    if source.divisible:
        return list(_line_ranges(file))
    if source.format is Format.PARQUET:
        from transforms.sources.files.parquet import row_group_ranges

        with files.open_bytes(file.path) as stored:
            ranges = list(row_group_ranges(stored, file.path, SPLIT_BYTES))
        return [
            FileSection(file, size, position, None, groups) for size, position, groups in ranges
        ]
    return whole


def _check_start(file: File, batches: Iterator[RawRecords], options: ReadOptions) -> None:
    """Read until a usable record and every named field have been seen."""
    unseen = set(({"text": None} | named_fields(options)).items())
    date_order = _DateOrder(file, options)
    rejected: list[pa.Table] = []
    names = None
    for batch in batches:
        chunk = finish(batch, options, date_order)
        if chunk.rows:
            if names is None:
                refuse_years(batch, options)
            names = names or batch.names
            unseen &= fields_not_found(batch, options).items()
            if not unseen:
                return
        elif names is None:
            rejected.append(chunk.rejected)
            if sum(map(len, rejected)) > _MOST_REJECTED_AT_START:
                break
    if names is not None:
        raise UserError(f"In {file.path}, {missing(*min(unseen, key=str), names)}.")
    if any(rejected):
        raise nothing_usable(pa.concat_tables(rejected), {})


def _line_ranges(file: File) -> Iterator[FileSection]:
    """Counting lines is far quicker than reading them, and keeps every position right."""
    start = offset = before = lines = 0
    with files.open_bytes(file.path) as stored:
        while piece := stored.read(min(BLOCK_BYTES, file.size - offset)):
            lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            end = offset + piece.rfind(b"\n") + 1
            if end > offset and end - start >= SPLIT_BYTES:
                yield FileSection(file, end - start, before, range(start, end))
                start, before = end, lines
            offset += len(piece)
    if start < offset:
        yield FileSection(file, offset - start, before, range(start, offset))

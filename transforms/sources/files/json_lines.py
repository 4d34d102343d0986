"""JSON Lines. Arrow reads the ordinary lines, without the GIL, and Python the others.

A line's result never depends on which of the two read it, nor on the lines around it.
"""

import codecs
import json
from collections.abc import Callable, Container, Iterable
from contextlib import suppress

import orjson
import pyarrow as pa

from transforms.feedback import log
from transforms.sources.chunks import BLANK, NOT_JSON, TOO_LONG, ReadOptions
from transforms.sources.files.arrow_json import LineBlock, read_with_arrow
from transforms.sources.files.content import NOT_UTF8, Lines
from transforms.sources.platforms.pages import MASTODON_NOTICES
from transforms.sources.records.batches import EXACT_FLOATS, Origin, RawRecords
from transforms.sources.records.gathering import Gatherer

MAX_DEPTH = 1024  # orjson's
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH:,} levels"

_NO_JSON_STARTS = (b"", b"d", b"e", b":")  # as server-sent events have; a failed parse is slow


class NotUtf8(ValueError):
    """A record is in another encoding, which the user can name."""


class JsonLinesReader:
    """Reads consecutive blocks of one source. `position` counts the lines read so far.

    With `texts`, a bare string is a text. `amend` sees each record before it is read.
    """

    def __init__(
        self,
        origin: Origin,
        options: ReadOptions,
        position: int = 0,
        *,
        texts: bool = False,
        amend: Callable[[object], None] | None = None,
    ) -> None:
        self.origin, self.options, self.position = origin, options, position
        self._texts, self._amend = texts, amend
        self._event = ""  # the server-sent event that the next data belongs to
        self._warned = False

    def read(self, lines: Lines) -> RawRecords:
        first, event = self.position + 1, self._event
        if lines.too_long:
            self.position += 1
            batch = RawRecords(self.origin)
            batch.reject(first, TOO_LONG, lines.data)
            return batch
        block = LineBlock(lines.data)
        self.position += len(block.starts)
        batch, rounded = self._read(block, first, ())
        if rounded:  # by orjson, beyond 64 bits, and an id must keep its digits
            self._event = event
            batch, _ = self._read(block, first, rounded)
        return batch

    def _read(
        self, block: LineBlock, first: int, exact: Container[int]
    ) -> tuple[RawRecords, set[int]]:
        gatherer = Gatherer(self.origin, self.options)
        batch = gatherer.batch
        batch.raw = lambda position: block.line(position - first)
        quick = None if self._amend else read_with_arrow(block, first, batch, self.options)
        lines: Iterable[tuple[int, bytes]]
        if quick is None:
            lines = enumerate(block.data.split(b"\n")[:-1], first)
        else:
            lines = ((first + row, block.line(row)) for row in quick[1].tolist())
        for position, line in lines:
            if position in exact or line[:1] in _NO_JSON_STARTS:
                self._gather_unusual(position, line, gatherer, is_exact=position in exact)
                continue
            try:
                self._add(position, orjson.loads(line), gatherer)
            except orjson.JSONDecodeError:
                self._gather_unusual(position, line, gatherer)
        gatherer.finish()
        if quick and batch.cells:
            both = pa.concat_tables([batch.cells, quick[0]], promote_options="default")
            batch.cells = both.sort_by("position")
        elif quick:
            batch.cells = quick[0]
        return batch, gatherer.rounded

    def _add(self, position: int, record: object, gatherer: Gatherer) -> None:
        if self._amend:
            self._amend(record)
        gatherer.add(position, {"text": record} if self._texts and type(record) is str else record)

    def _gather_unusual(
        self, position: int, line: bytes, gatherer: Gatherer, *, is_exact: bool = False
    ) -> None:
        content = line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\0\x1a\x1e")
        skipped = gatherer.batch.skipped
        if content.startswith(b"data:"):
            content, event, self._event = content.removeprefix(b"data:").strip(), self._event, ""
            if event in MASTODON_NOTICES or content.isdigit():
                skipped[MASTODON_NOTICES.get(event, "delete notice")] += 1
                return
            with suppress(orjson.JSONDecodeError):
                if not is_exact:
                    self._add(position, orjson.loads(content), gatherer)
                    return
        if not content:
            skipped[BLANK] += 1
        elif content.startswith((b":", b"event:", b"id:", b"retry:")):  # of server-sent events
            skipped["stream notice"] += 1
            if content.startswith(b"event:"):
                self._event = content.removeprefix(b"event:").strip().decode(errors="replace")
        elif content.startswith((b"//", b"```")):
            skipped["comment"] += 1
        else:
            try:
                record = parse_leniently(_without_last_commas(content))
            except ValueError as error:
                gatherer.batch.reject(position, str(error), line)
                if isinstance(error, NotUtf8) and not self._warned:
                    self._warned = True
                    log.warning(f"{self.origin.source}, line {position:,}: {NOT_UTF8}.")
            else:
                self._add(position, record, gatherer)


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
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return record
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

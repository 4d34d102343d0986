"""References with a tag at the start of each line: Web of Science's plain text, RIS and PubMed."""

import re
from collections.abc import Iterable, Iterator

from transforms.sources.chunks import TOO_LONG, ReadOptions
from transforms.sources.files import content
from transforms.sources.records.batches import Origin, RawRecords
from transforms.sources.records.gathering import Gatherer

START = re.compile(rb"\s*FN .*\nVR 1|(?:.*\n){0,6}?(?:TY  - [A-Z]+\s*\n|PMID- \d)")
_TAGGED = re.compile(r"([A-Z][A-Z0-9]{1,3})\s*-\s?(.*)|([A-Z][A-Z0-9])(?:\s(.*))?")
_FIRST_TAGS, _END_TAGS = ("PT", "TY", "PMID"), ("ER", "EF")


def batches(pieces: Iterable[bytes], origin: Origin, options: ReadOptions) -> Iterator[RawRecords]:
    """A reference's position is that of its first line."""
    record: dict[str, str] = {}
    position = start = 0
    tag = ""
    for lines in content.whole_lines(pieces):
        gatherer = Gatherer(origin, options)
        if lines.too_long:
            position += 1
            gatherer.batch.reject(position, TOO_LONG, lines.data)
        for line in () if lines.too_long else _decoded(lines.data, origin):
            position += 1
            found = _TAGGED.fullmatch(line)
            tag, value = (
                (found[1] or found[3], found[2] or found[4] or "") if found else (tag, line)
            )
            opens = found and tag in _FIRST_TAGS and (tag != "PT" or not record)
            if record and (opens or tag in _END_TAGS):
                gatherer.add(start, record)
                record = {}
            if opens:
                start = position
            if (opens or record) and value.strip():
                gap = "; " if found else " "  # a tag that comes again, or a line that goes on
                record[tag] = gap.join(filter(None, [record.get(tag), value.strip()]))
        yield gatherer.finish()
    if record:
        gatherer = Gatherer(origin, options)
        gatherer.add(start, record)
        yield gatherer.finish()


def _decoded(data: bytes, origin: Origin) -> list[str]:
    try:
        return [line.strip("\ufeff").rstrip() for line in data.decode().split("\n")[:-1]]
    except UnicodeError:
        raise content.undecodable(origin.source) from None

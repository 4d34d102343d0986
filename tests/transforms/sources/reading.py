"""Helpers that write invented inputs and read them back."""

import json
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from transforms.output.schemas import CARRIED
from transforms.sources import ReadOptions, plan_splits, read_split
from transforms.sources.files import content, formats

NOON = "2024-01-31T12:00:00Z"


class Result(NamedTuple):
    rows: list
    rejected: list
    skipped: dict

    def column(self, name):
        return [row.get(name) for row in self.rows]

    @property
    def rejected_at(self):
        return [row["position"] for row in self.rejected]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def post(number, **changes):
    return {"id": str(number), "created_at": NOON, "text": f"post {number}", **changes}


def jsonl(records):
    """A record that is already bytes is a line as it stands."""
    lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in records)
    return b"".join(line + b"\n" for line in lines)


def write(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def collect(chunks):
    """A row has `author` and `link` only if it has a value for them."""
    result = Result([], [], Counter())
    for chunk in chunks:
        for row in chunk.rows.to_pylist():
            result.rows.append({k: v for k, v in row.items() if v or k not in CARRIED})
        result.rejected.extend(chunk.rejected.to_pylist())
        result.skipped.update(chunk.skipped)
    return result


def read(*paths, timed=True, **options):
    options = ReadOptions(timed=timed, **options)
    splits = plan_splits([str(path) for path in paths], options)
    chunks = [chunk for split in splits for chunk in read_split(split, options)]
    assert all(chunk.rows.schema == options.schema for chunk in chunks)
    assert sum(chunk.stored_bytes for chunk in chunks) == sum(split.size for split in splits)
    return collect(chunks)


def use_small_blocks(monkeypatch, size):
    monkeypatch.setattr(formats, "HEAD_BYTES", 256)
    monkeypatch.setattr(formats, "BLOCK_BYTES", size)
    monkeypatch.setattr(content, "BLOCK_BYTES", size)

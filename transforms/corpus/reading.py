"""Read a command's files, and keep count of what cannot be used."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from transforms import files
from transforms.corpus.shards import POSITION
from transforms.feedback import report_progress
from transforms.output.datasets import write_part
from transforms.sources import ReadOptions, Split, read_split


class RecordCounts(NamedTuple):
    """What became of the records that were read."""

    documents: int
    rejected: int
    skipped: Counter[str]  # by kind


def count_records(scratch: str, splits: Sequence[Split]) -> RecordCounts:
    """Add up the splits, once a `SplitReader` has read them all."""
    counts = [
        RecordCounts(*json.loads(files.read_bytes(_counts_path(scratch, split))))
        for split in splits
    ]
    return RecordCounts(
        documents=sum(count.documents for count in counts),
        rejected=sum(count.rejected for count in counts),
        skipped=sum((Counter(count.skipped) for count in counts), Counter()),
    )


def has_no_documents(scratch: str, splits: Sequence[Split]) -> bool:
    """Whether every split was read to its end, and none gave a document."""
    are_read = all(files.exists(_counts_path(scratch, split)) for split in splits)
    return are_read and not count_records(scratch, splits).documents


def _counts_path(scratch: str, split: Split) -> str:
    return files.join(scratch, f"split-{split.number}.json")


@dataclass
class SplitReader:
    """Reads splits into tables of `id` and `text`, and their bad records into rejected/."""

    options: ReadOptions
    folder: str
    scratch: str
    total_bytes: int
    done_bytes: int = 0

    def tables(self, split: Split) -> Iterator[pa.Table]:
        documents, rejected, skipped = 0, 0, Counter[str]()
        for number, chunk in enumerate(read_split(split, self.options)):
            position = f"{split.number:08}-{number:08}"
            if len(chunk.rejected):
                write_part(self.folder, "rejected", position, chunk.rejected)
            documents += len(chunk.rows)
            rejected += len(chunk.rejected)
            skipped.update(chunk.skipped)
            self.done_bytes += chunk.stored_bytes
            report_progress("Reading bytes", self.done_bytes, self.total_bytes)
            yield chunk.rows.replace_schema_metadata({POSITION: position})
        counts = json.dumps(RecordCounts(documents, rejected, skipped)).encode()
        files.write_atomically(_counts_path(self.scratch, split), counts, durable=False)

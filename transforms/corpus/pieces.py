"""Cut a table of documents into the rows of shards, with only the columns that are kept."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from transforms.corpus.shards import POSITION
from transforms.errors import UserError
from transforms.output.schemas import CARRIED
from transforms.sources.records.batches import carried_strings

SHARD_BYTES, SHARD_ROWS = 4 << 20, 16_384


def shard_pieces(
    documents: pa.Table | pa.RecordBatch, kept: Mapping[str, str]
) -> Iterator[tuple[pa.Table, str]]:
    """The rows for each shard, with their position."""
    names = documents.schema.names
    require_fields(names, ["id", "text", *kept])
    columns = {name: documents[name].cast(pa.string()).fill_null("") for name in ("id", "text")}
    for name, column in carried_columns(kept).items():
        if name in names and documents[name].null_count < len(documents):
            columns[column] = carried_strings(documents[name], name)
    return cut_rows(
        pa.table(columns), (documents.schema.metadata or {}).get(POSITION, b"").decode()
    )


def cut_rows(rows: pa.Table, position: str) -> Iterator[tuple[pa.Table, str]]:
    step = min(SHARD_ROWS, len(rows) // (1 + rows.nbytes // SHARD_BYTES) + 1)
    for start in range(0, len(rows), step):
        yield rows.slice(start, step), f"{position}-{start:010}"


def carried_columns(kept: Mapping[str, str]) -> dict[str, str]:
    return {name: name for name in CARRIED} | dict(kept)


def require_fields(names: Sequence[str], needed: Sequence[str]) -> None:
    if not set(needed) <= set(names):
        raise UserError(
            f"A document has the fields {list(names)}. "
            f"Give dicts or Arrow tables with {' and '.join(needed)}."
        )

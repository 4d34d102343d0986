"""Tokenized documents wait in scratch files, so that Beam moves and holds only small handles."""

import uuid
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms import files
from transforms.corpus.documents import Documents
from transforms.strings import hash_strings
from transforms.text import TextOptions, tokenize

POSITION = b"topictide.position"  # in a table's metadata: sorts as the table stood in the input


@dataclass(frozen=True, order=True)
class Shard:
    """A handle to one batch of documents. Shards sort in the order of the input."""

    position: str
    path: str
    rows: int
    text_bytes: int

    def keys(self) -> dict[str, NDArray[np.integer]]:
        """Each row's `id_hash`, `text_hash`, `origin` and `length` in tokens."""
        return load_numbers(f"{self.path}.keys")

    def texts(self) -> dict[str, pa.Array]:
        """Each row's `id` and `text`, and whichever of `author`, `link` and kept columns it has."""
        return load_arrays(f"{self.path}.texts")

    def tokens(self) -> tuple[Documents, pa.StringArray, pa.StringArray]:
        """The rows as numbers of the shard's own words, then those words, then their terms."""
        stored = load_arrays(f"{self.path}.tokens")
        offsets = stored["offsets"].to_numpy().astype(np.int64)
        return Documents(offsets, stored["word_ids"].to_numpy()), stored["words"], stored["terms"]


def write_shard(rows: pa.Table, position: str, options: TextOptions, scratch: str) -> Shard:
    """Tokenize and store a batch. A retry writes under a new name, and only one handle survives."""
    rows = rows.combine_chunks()  # unlike a column, a table leaves a single chunk uncopied
    columns = {name: rows[name].chunk(0) for name in rows.column_names}
    ids, texts = columns["id"], columns["text"]
    tokens = tokenize(texts, options)
    path = files.join(scratch, uuid.uuid4().hex)
    save_arrays(f"{path}.texts", **columns)
    save_arrays(
        f"{path}.tokens",
        offsets=tokens.offsets,
        word_ids=tokens.word_ids,
        words=tokens.words,
        terms=tokens.terms,
    )
    save_arrays(
        f"{path}.keys",
        id_hash=hash_strings(ids),
        text_hash=hash_strings(texts),
        origin=_origins(ids, columns.get("author")),
        length=np.diff(tokens.offsets),
    )
    return Shard(position, path, len(rows), texts.nbytes)


def _origins(ids: pa.Array, authors: pa.Array | None) -> NDArray[np.int64]:
    """Rows of one id and text are duplicates if this agrees too: a hash of the author.

    An id that a spreadsheet has rounded to 5.68E+17 shows nothing, so its rows all differ.
    """
    origins = hash_strings(pa.repeat("", len(ids)) if authors is None else authors.fill_null(""))
    is_rounded = pc.match_substring_regex(ids, r"^\d([.,]\d+)?[eE]\+\d+$")
    rounded = pc.indices_nonzero(is_rounded).to_numpy()
    origins[rounded] = np.random.default_rng().integers(2**63, size=len(rounded))
    return origins


def save_arrays(path: str, /, **arrays: pa.Array | NDArray[np.integer]) -> None:
    """Store arrays of any lengths, as the lists of a one-row Arrow file."""
    batch = pa.record_batch(
        {name: pa.ListArray.from_arrays([0, len(array)], array) for name, array in arrays.items()}
    )
    with (
        files.creating(path, durable=False) as file,
        pa.ipc.new_stream(file, batch.schema) as writer,
    ):
        writer.write_batch(batch)


def load_arrays(path: str) -> dict[str, pa.Array]:
    batch = pa.ipc.open_stream(files.read_bytes(path)).read_next_batch()
    return {name: batch[name].values for name in batch.schema.names}


def load_numbers(path: str) -> dict[str, NDArray[np.integer]]:
    return {name: array.to_numpy() for name, array in load_arrays(path).items()}

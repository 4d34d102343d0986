"""Count from `assignments/` what format 1 did not store: `slots/`, `timeline/` and `words/`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.output import schemas
from transforms.output.datasets import read_parts
from transforms.report.stream.rows import RunRows, microseconds
from transforms.text import TextOptions, tokenize

_CELL = ["slot_start", "key"]


def first_counted_slot(rows: RunRows) -> int | None:
    """Where `slots/` begins, which may be never, if `topics/` has earlier slots."""
    counted, ranked = (_first_slot(rows, dataset) for dataset in ("slots", "topics"))
    return counted if ranked < counted else None


def add_recounts(rows: RunRows, text: TextOptions) -> None:
    """Give `rows` the counts of the slots from before format 2, if it has any."""
    counted = first_counted_slot(rows)
    if counted is None:
        return
    recounts: dict[str, list[pa.Table]] = {"slots": [], "timeline": [], "words": []}
    columns = ["text", "created_at", "key", "topic_id", "reason"]
    for posts in read_parts(rows.folder, "assignments", columns):
        starts = microseconds(posts["created_at"]) // rows.slot_length * rows.slot_length
        posts = posts.append_column("slot_start", pa.array(starts, schemas.TIME))
        if posts := posts.filter((starts < counted) & rows.is_in_time(starts)):
            clustered = posts.filter(posts["reason"].is_null())
            recounts["slots"].append(_slots(posts))
            recounts["timeline"].append(_counted(clustered, [*_CELL, "topic_id"]))
            recounts["words"].append(_words(clustered, text))
    rows.add_earlier(recounts, counted)


def _first_slot(rows: RunRows, dataset: str) -> int:
    starts = (microseconds(batch["slot_start"]).min() for batch in rows.batches(dataset, []))
    return int(min(starts, default=2**62))


def _counted(rows: pa.Table, by: list[str]) -> pa.Table:
    counts = rows.group_by(by, use_threads=False).aggregate([([], "count_all")])
    return counts.rename_columns({"count_all": "posts"})


def _slots(posts: pa.Table) -> pa.Table:
    counts = _counted(posts, [*_CELL, "reason"])
    outcomes = counts["reason"].fill_null("posts")
    columns = {name: counts[name] for name in _CELL}
    for name in ("posts", *schemas.LEFT_OUT):
        columns[name] = pc.if_else(pc.equal(outcomes, name), counts["posts"], 0)
    return pa.table(columns, schemas.SLOTS)


def _words(posts: pa.Table, text: TextOptions) -> pa.Table:
    tokens = tokenize(posts["text"], text)
    post = np.repeat(np.arange(len(posts)), np.diff(tokens.offsets))
    term = np.unique(tokens.term_hashes, return_inverse=True)[1][tokens.word_ids]
    first_uses = np.unique(post * len(tokens.words) + term, return_index=True)[1]

    keys = posts["key"].combine_chunks().dictionary_encode("encode")
    slot = np.unique(microseconds(posts["slot_start"]), return_inverse=True)[1]
    cells = slot * len(keys.dictionary) + keys.indices.to_numpy()
    _, firsts, row = np.unique(cells, return_index=True, return_inverse=True)
    uses = row[post[first_uses]] * len(tokens.words) + tokens.word_ids[first_uses]
    uses, counts = np.unique(uses, return_counts=True)
    row, words = np.divmod(uses, max(1, len(tokens.words)))
    offsets = np.searchsorted(row, np.arange(len(firsts) + 1))
    values = {"words": tokens.words.take(words), "terms": tokens.term_hashes[words]}
    values["posts"] = counts.astype(np.int32)
    columns = {name: pa.ListArray.from_arrays(offsets, own) for name, own in values.items()}
    return pa.table(columns | {name: posts[name].take(firsts) for name in _CELL}, schemas.WORDS)

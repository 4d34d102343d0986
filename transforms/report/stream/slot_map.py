"""Lay out a sample of one slot's posts in two dimensions, by t-SNE of their tf·idf vectors."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.datasets import read_parts
from transforms.output.manifest import Manifest
from transforms.output.merges import followed
from transforms.report.stream.data import text_options_of
from transforms.report.stream.rows import RunRows
from transforms.report.texts import KEYWORD_CHARACTERS, shown_texts
from transforms.strings import hash_strings
from transforms.text import TextOptions, tokenize

MAX_POSTS = 1000
_FEWEST_POSTS = 5
_CHARACTERS = 280
_DECIMALS = 4
_PERPLEXITY = 30  # t-SNE's usual one. It needs three times as many posts
_CORE_PERCENTILES, _MARGIN_SHARE = (5, 95), 0.25
_LEAST_SPAN = 1e-9


def map_slot(rows: RunRows, manifest: Manifest, time: datetime | None) -> dict[str, object]:
    """What static/stream/map.js reads, for the slot at `time` or else of the strongest burst."""
    retained = manifest.settings.get("retain")
    start, end = _slot(rows, time, retained)
    posts, total = _sample(rows.folder, start, end, rows.scope.key)
    if posts:
        counts = _term_counts(posts["text"], text_options_of(manifest))
        # A post that shares no word with another has no place, and would squeeze the rest.
        has_kin = np.flatnonzero(counts @ (np.bincount(counts.indices, None, counts.shape[1]) > 1))
        posts, counts = posts.take(has_kin), counts[has_kin]
    if len(posts) < _FEWEST_POSTS:
        cause = " --retain removes old posts." if retained else ""
        raise UserError(
            f"assignments/ has too few posts that share a word for a map of the slot at "
            f"{start:%Y-%m-%d %H:%M} (it has {total}).{cause} Give --map a busier or a later one."
        )
    log.info(f"Mapping {len(posts):,} posts of the slot at {start:%Y-%m-%d %H:%M} UTC.")
    places = _lay_out(counts, manifest.settings.get("seed", 0))
    return {
        "slotStart": round(start.timestamp() * 1000),
        "x": places[:, 0].round(_DECIMALS),
        "y": places[:, 1].round(_DECIMALS),
        "topic": followed(posts["topic_id"].to_numpy(), rows.merges).astype(str).tolist(),
        "key": shown_texts(posts["key"], KEYWORD_CHARACTERS),
        "text": shown_texts(posts["text"], _CHARACTERS),
    }


def _slot(
    rows: RunRows, time: datetime | None, retained: float | None
) -> tuple[datetime, datetime]:
    """With no `time`, the best of those whose posts are within the `retained` seconds."""
    length, best = timedelta(microseconds=rows.slot_length), []
    starts = (pc.max(batch["slot_start"]).as_py() for batch in rows.batches("topics", []))
    last, start = max(starts, default=None), pc.field("slot_start")
    order = [("score", "descending"), ("slot_start", "ascending")]
    for batch in rows.batches("topics", ["score"]):
        if time:
            batch = batch.filter((start <= time) & (start > time - length))
        elif retained and last:
            batch = batch.filter(start >= min(last, last + length - timedelta(seconds=retained)))
        best.append(batch.sort_by(order)[:1])
    if any(best):
        start = pa.concat_tables(best).sort_by(order)["slot_start"][0].as_py()
        return start, start + length
    when = f"at {time:%Y-%m-%d %H:%M} UTC" if time else "yet"
    raise UserError(f"The report has no slot {when} with a topic. Give --map another time.")


def _sample(folder: str, start: datetime, end: datetime, key: str | None) -> tuple[pa.Table, int]:
    """The slot's clustered posts whose ids hash lowest, and how many it has in all."""
    wanted = (pc.field("created_at") >= start) & (pc.field("created_at") < end)
    wanted &= pc.field("topic_id").is_valid()
    if key is not None:
        wanted &= pc.field("key") == key
    kept, total = pa.table({}), 0
    for part in read_parts(folder, "assignments", ["id", "text", "topic_id", "created_at", "key"]):
        if posts := part.filter(wanted):
            total += len(posts)
            kept = pa.concat_tables([kept, posts]) if kept else posts
            kept = kept.take(np.argsort(hash_strings(kept["id"]), kind="stable")[:MAX_POSTS])
    return kept, total


def _term_counts(texts: pa.ChunkedArray, options: TextOptions) -> sparse.csr_array:
    tokens = tokenize(texts, options)
    _, terms = np.unique(tokens.term_hashes[tokens.word_ids], return_inverse=True)
    rows = np.repeat(np.arange(len(texts)), np.diff(tokens.offsets))
    shape = (len(texts), terms.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(terms)), (rows, terms)), shape=shape)


def _lay_out(counts: sparse.csr_array, seed: int) -> NDArray[np.float64]:
    """A place in the unit square for each row."""
    tsne = TSNE(
        perplexity=min(_PERPLEXITY, (counts.shape[0] - 1) / 3),
        metric="cosine",
        init="random",
        random_state=seed,
    )
    with threadpool_limits(1):  # on so few posts, further threads mostly wait for each other
        places = tsne.fit_transform(TfidfTransformer().fit_transform(counts)).astype(np.float64)
    # A few posts that are like only each other fly far off.
    low, high = np.percentile(places, _CORE_PERCENTILES, axis=0)
    margin = (high - low) * _MARGIN_SHARE
    places = places.clip(low - margin, high + margin)
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), _LEAST_SPAN)

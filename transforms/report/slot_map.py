"""Lay out a sample of one slot's posts in two dimensions, by t-SNE of their tf·idf vectors."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.manifold import TSNE

from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.datasets import read_parts
from transforms.output.manifest import Manifest
from transforms.report.periods import Scope, read_topics
from transforms.report.texts import shown_texts
from transforms.strings import hash_strings
from transforms.text import TextOptions, tokenize

MAX_POSTS = 1000
_FEWEST_POSTS = 5
_CHARACTERS = 280
_DECIMALS = 4
_PERPLEXITY = 30  # t-SNE's usual one. It needs three times as many posts
_CORE_PERCENTILES, _MARGIN_SHARE = (5, 95), 0.25
_LEAST_SPAN = 1e-9


def map_slot(
    folder: str, manifest: Manifest, scope: Scope, time: datetime | None
) -> dict[str, object]:
    """What static/map.js reads, for the slot at `time` or else that of the strongest burst."""
    start, end = _slot(folder, scope, time)
    posts, total = _sample(folder, start, end, scope.key)
    if len(posts) < _FEWEST_POSTS:
        raise UserError(
            f"The slot at {start:%Y-%m-%d %H:%M} has too few posts for a map ({total}). "
            "Give --map the time of a busier one."
        )
    log.info(f"Mapping {len(posts):,} posts of the slot at {start:%Y-%m-%d %H:%M} UTC.")
    options = TextOptions.from_json(manifest.settings["text"])
    places = _lay_out(posts["text"], options, manifest.settings.get("seed", 0))
    return {
        "slotStart": round(start.timestamp() * 1000),
        "slotPosts": total,
        "posts": [
            {"x": x, "y": y, "topic": str(topic), "text": text}
            for (x, y), topic, text in zip(
                places.round(_DECIMALS).tolist(),
                posts["topic_id"].to_pylist(),
                shown_texts(posts["text"], _CHARACTERS),
                strict=True,
            )
        ],
    }


def _slot(folder: str, scope: Scope, time: datetime | None) -> tuple[datetime, datetime]:
    instant = replace(scope, since=time, until=time + timedelta(microseconds=1)) if time else scope
    order = [("score", "descending"), ("slot_start", "ascending")]
    best = [batch.sort_by(order)[:1] for batch in read_topics(folder, instant, ["score"])]
    if best:
        row = pa.concat_tables(best).sort_by(order).to_pylist()[0]
        start, end = row["slot_start"], row["slot_end"]
        if (scope.since or start) < end and start < (scope.until or end):
            return start, end
    when = f"at {time:%Y-%m-%d %H:%M} UTC" if time else "yet"
    raise UserError(f"The report has no slot {when}. Give --map a time on its timeline.")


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


def _lay_out(texts: pa.ChunkedArray, options: TextOptions, seed: int) -> NDArray[np.float64]:
    """A place in the unit square for each text."""
    tokens = tokenize(texts, options)
    _, terms = np.unique(tokens.term_hashes[tokens.word_ids], return_inverse=True)
    rows = np.repeat(np.arange(len(texts)), np.diff(tokens.offsets))
    shape = (len(texts), terms.max(initial=0) + 1)
    counts = sparse.csr_array((np.ones(len(terms)), (rows, terms)), shape=shape)
    tsne = TSNE(
        perplexity=min(_PERPLEXITY, (len(texts) - 1) / 3),
        metric="cosine",
        init="random",
        random_state=seed,
    )
    places = tsne.fit_transform(TfidfTransformer().fit_transform(counts)).astype(np.float64)
    # A post that shares no word with any other flies far off, and would squeeze the rest.
    low, high = np.percentile(places, _CORE_PERCENTILES, axis=0)
    margin = (high - low) * _MARGIN_SHARE
    places = places.clip(low - margin, high + margin)
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), _LEAST_SPAN)
